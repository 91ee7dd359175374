#include "review/diff/scope.h"

#include <string.h>

#include "base/path.h"
#include "changes/content/content.h"
#include "changes/count.h"
#include "review/columns.h"
#include "review/describe.h"
#include "review/words.h"

enum {
	NAMED_AT_MOST = 3,
	LONGEST_NAME = 200
};

static const struct {
	const char *lead, *noun, *rest;
	bool named;
} wordings[OMIT_COUNT] = {
	[OMIT_IGNORED] = {"left out:", "ignored file", "; --all adds them", false},
	[OMIT_GIT] = {"left out:", "change", " to git's internals; --commits shows the commits",
		      false},
	[OMIT_STORE] = {"left out:", "change", " to the store of a version control system", false},
	[OMIT_COMMENTED] = {"only as # comments:", "change", " that git apply would refuse", true},
	[OMIT_HUGE] = {"left out:", "file", " too large to compare", true},
	[OMIT_SPECIAL] = {"left out:", "special file", "", true},
	[OMIT_EMPTY_DIR] = {"left out:", "empty directory", "", true},
	[OMIT_MODE] = {"left out:", "mode", " that a patch cannot carry", true},
	[OMIT_ATTRS] = {"left out:", "change", " to extended attributes", true},
	[OMIT_HARD_LINK] = {"shown as separate files:", "hard link", "", true},
	[OMIT_DEEP] = {"left out:", "directory", " nested too deeply to be reviewed", true},
	[OMIT_CONFLICT] = {"compared with what the host has now:", "conflict", "", true},
	[OMIT_SPACE] = {"left out: changed white space in", "file", "", true},
	[OMIT_NAME] = {"left out:", "path", " too long for the trees", true},
};

void scope_omit(struct scope *scope, enum diff_omission omission, const struct delta *delta)
{
	struct bytes *names = &scope->omitted[omission].names;
	AUTO(bytes) struct bytes name = {0};

	if (scope->omitted[omission].count++ >= NAMED_AT_MOST || !wordings[omission].named)
		return;
	describe_name(&name, scope->all.changes, delta);
	words_comma(names);
	columns_add_elided(names, name.data, LONGEST_NAME);
}

static bool is_named(const struct change *change, size_t least_length, const struct strings *named)
{
	ARRAY_EACH(path, named)
		if (strlen(*path) >= least_length && path_below(change->path, *path))
			return true;
	return false;
}

/* All of git's history is one change; see changes/count.h. */
static void omit_internal(struct scope *scope, const struct delta *delta)
{
	if (count_is_history(scope->all.changes, delta->change))
		scope->omits_history = true;
	else
		scope_omit(scope, OMIT_GIT, delta);
}

static bool admit(struct scope *scope, const struct delta *delta, bool with_ignored,
		  const struct strings *named)
{
	const struct change *change = delta->change;

	scope->changes_history |= change->git == GIT_INDEX || change_is_in_store(change);
	if (change->sensitive)
		return true;
	if (change->conflict == CONFLICT_TOO_DEEP)
		scope_omit(scope, OMIT_DEEP, delta);
	else if (change->git != GIT_NONE && !is_named(change, strlen(change->path), named))
		omit_internal(scope, delta);
	else if (change_is_in_store(change) && !is_named(change, change->unit_length, named))
		scope_omit(scope, OMIT_STORE, delta);
	else if (change->ignored_from && !with_ignored &&
		 !is_named(change, change->ignored_from, named))
		scope_omit(scope, OMIT_IGNORED, delta);
	else
		return true;
	return false;
}

static int rank(const struct changes *changes, const struct change *change)
{
	return change->sensitive ? 0 : 2 - changes_in_workspace(changes, change);
}

void scope_build(struct scope *scope, const struct selection *selection, bool with_ignored,
		 const struct strings *named)
{
	const struct changes *changes = selection->changes;
	*scope = (struct scope){.shown.changes = changes};
	deltas_build(&scope->all, selection);
	ARRAY_EACH(repository, &changes->repositories) {
		if (!selection_has_repository(selection, repository))
			continue;
		scope->omits_history = true;
		ARRAY_EACH(ref, &repository->refs)
			scope->changes_history |= !git_move_is_note(&ref->move);
	}
	ARRAY_EACH(content, &changes->contents)
		ARRAY_EACH(path, &(*content)->paths)
			scope->only_in_git +=
				path->difference > DIFFERENCE_EARLIER &&
				selection_has_content(selection, *content, path->path);
	for (int turn = 0; turn <= 2; turn++)
		ARRAY_EACH(delta, &scope->all)
			if (rank(changes, delta->change) == turn &&
			    !delta_is_implied(&scope->all, delta) &&
			    admit(scope, delta, with_ignored, named))
				*ARRAY_PUSH(&scope->shown) = *delta;
	scope->omitted[OMIT_GIT].count += scope->omits_history;
}

void scope_explain(const struct scope *scope, struct strings *sentences)
{
	for (enum diff_omission kind = 0; kind < OMIT_COUNT; kind++) {
		size_t count = scope->omitted[kind].count;
		struct bytes text = {0};

		if (count == 0)
			continue;
		bytes_printf(&text, "%s ", wordings[kind].lead);
		words_count(&text, count, wordings[kind].noun);
		bytes_add_text(&text, wordings[kind].rest);
		if (wordings[kind].named)
			bytes_printf(&text, " (%s%s)", scope->omitted[kind].names.data,
				     count > NAMED_AT_MOST ? ", ..." : "");
		strings_take(sentences, text.data);
	}
	if (scope->only_in_git == 0)
		return;

	struct bytes text = {0};

	bytes_add_text(&text, "left out: ");
	words_count(&text, scope->only_in_git, "file");
	bytes_add_text(&text, " that git holds otherwise than shown here; see --commits");
	strings_take(sentences, text.data);
}

void scope_cleanup(struct scope *scope)
{
	for (enum diff_omission kind = 0; kind < OMIT_COUNT; kind++)
		bytes_cleanup(&scope->omitted[kind].names);
	deltas_cleanup(&scope->shown);
	deltas_cleanup(&scope->all);
}

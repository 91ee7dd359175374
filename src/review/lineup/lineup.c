#include "review/lineup/lineup.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/path.h"
#include "changes/between.h"
#include "changes/concerns.h"
#include "changes/content/content.h"
#include "review/describe.h"
#include "review/notices.h"
#include "review/words.h"

static bool is_dir(const struct change *change)
{
	return S_ISDIR(change->upper.mode ? change->upper.mode : change->host.mode);
}

static bool has_concern(const struct selection *selection, const struct concern *concern)
{
	return selection->chosen[concern->item] ||
	       path_set_covering(&selection->named, concern->path) >= 0;
}

static void collect_concerns(struct contender *contender)
{
	const struct changes *changes = contender->selection->changes;
	AUTO(concerns) struct concerns all = concerns_list(changes);
	AUTO(concerns) struct concerns sensitive = {0};

	ARRAY_EACH(concern, &all) {
		if (!has_concern(contender->selection, concern))
			continue;
		if (concern->sensitive)
			*ARRAY_PUSH(&sensitive) = *concern;
		if (concern->conflict)
			strings_take(&contender->conflicts,
				     text_format("%s %s", changes_name_of(changes, concern->path),
						 conflict_describe(concern->conflict)));
	}
	concerns_describe_sensitive(changes, &sensitive, &contender->sensitive);
}

static void collect_git_work(struct contender *contender)
{
	const struct selection *selection = contender->selection;
	struct bytes notice = {0};
	size_t only_in_git = 0;

	ARRAY_EACH(content, &selection->changes->contents) {
		ARRAY_EACH(revision, &(*content)->revisions)
			contender->commits +=
				revision->kind == REVISION_COMMIT && !revision->is_fetched;
		ARRAY_EACH(path, &(*content)->paths)
			only_in_git += path->difference > DIFFERENCE_EARLIER &&
				       selection_has_content(selection, *content, path->path);
	}
	if (only_in_git == 0)
		return;
	bytes_add_text(&notice, "git holds ");
	words_count(&notice, only_in_git, "file");
	bytes_add_text(&notice, " otherwise than the work tree; see diff --commits");
	strings_take(&contender->notices, notice.data);
}

void lineup_add(struct lineup *lineup, const struct selection *selection)
{
	const struct changes *changes = selection->changes;
	const struct session *session = changes->session;
	struct contender *contender = ARRAY_PUSH(lineup);

	*contender = (struct contender){.selection = selection, .name = describe_state(session)};
	figures_count_selected(&contender->figures, selection);
	ARRAY_EACH(change, changes)
		contender->ignored +=
			change->ignored_from && !is_dir(change) && selection_has(selection, change);
	collect_concerns(contender);
	notices_collect(selection, &contender->notices);
	collect_git_work(contender);
}

/* A directory that came or went with its entries says nothing that those do not. */
static bool is_listed(const struct selection *selection, const struct change *change)
{
	const struct changes *changes = selection->changes;
	bool has_entries = change + 1 < changes->items + changes->count &&
			   path_below(change[1].path, change->path);
	bool came_or_went = change->kind == CHANGE_ADDED || change->kind == CHANGE_DELETED;

	if (!selection_has(selection, change) || change->ignored_from || change->git != GIT_NONE ||
	    change_is_in_store(change))
		return false;
	return !(came_or_went && has_entries && is_dir(change));
}

/* Moves *next to the first change from there on that is listed. Gives that, or NULL. */
static const struct change *peek(const struct contender *contender, size_t *next)
{
	const struct changes *changes = contender->selection->changes;

	while (*next < changes->count && !is_listed(contender->selection, &changes->items[*next]))
		++*next;
	return *next < changes->count ? &changes->items[*next] : NULL;
}

static bool have_same_result(const struct lineup *lineup, const struct lineup_path *path,
			     size_t first, size_t second)
{
	return between_is_same_result(
		lineup->items[first].selection->changes, path->cells[first].change,
		lineup->items[second].selection->changes, path->cells[second].change);
}

static void number_versions(const struct lineup *lineup, struct lineup_path *path)
{
	size_t changed = 0;

	for (size_t i = 0; i < lineup->count; i++) {
		struct lineup_cell *cell = &path->cells[i];

		if (!cell->change)
			continue;
		changed++;
		for (size_t earlier = 0; earlier < i && !cell->version; earlier++)
			if (path->cells[earlier].change &&
			    have_same_result(lineup, path, earlier, i))
				cell->version = path->cells[earlier].version;
		if (!cell->version)
			cell->version = ++path->versions;
	}
	path->is_same = changed == lineup->count && path->versions == 1;
}

/* Each list of changes is in tree order, so they are merged in one pass. */
void lineup_compare(struct lineup *lineup)
{
	AUTO(mem) size_t *next = mem_zeroed(lineup->count, sizeof(size_t));

	for (;;) {
		struct lineup_path path = {0};

		for (size_t i = 0; i < lineup->count; i++) {
			const struct change *change = peek(&lineup->items[i], &next[i]);

			if (change && (!path.path || path_compare(change->path, path.path) < 0))
				path.path = change->path;
		}
		if (!path.path)
			return;
		path.cells = mem_zeroed(lineup->count, sizeof(*path.cells));
		for (size_t i = 0; i < lineup->count; i++) {
			const struct change *change = peek(&lineup->items[i], &next[i]);

			if (change && text_equal(change->path, path.path)) {
				path.cells[i].change = change;
				next[i]++;
			}
		}
		number_versions(lineup, &path);
		*ARRAY_PUSH(&lineup->paths) = path;
	}
}

void lineup_cleanup(struct lineup *lineup)
{
	ARRAY_EACH(contender, lineup) {
		free(contender->name);
		figures_cleanup(&contender->figures);
		strings_cleanup(&contender->sensitive);
		strings_cleanup(&contender->conflicts);
		strings_cleanup(&contender->notices);
	}
	ARRAY_EACH(path, &lineup->paths)
		free(path->cells);
	free(lineup->paths.items);
	free(lineup->items);
}

void check_outcome_describe(struct bytes *out, const struct check_outcome *check)
{
	int64_t tenths = check->duration / (SECOND / 10), seconds = tenths / 10;

	if (check->status == 0)
		bytes_add_text(out, "passed in ");
	else
		bytes_printf(out, "exit %d in ", check->status);
	if (seconds < 60)
		bytes_printf(out, "%" PRId64 ".%" PRId64 "s", seconds, tenths % 10);
	else
		bytes_printf(out, "%" PRId64 "m %" PRId64 "s", seconds / 60, seconds % 60);
}

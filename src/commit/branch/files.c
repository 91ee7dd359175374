/* Which of the session's files go into the last commit of a branch. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "base/zone.h"
#include "changes/git/refs.h"
#include "commit/branch/branch.h"
#include "git/history.h"
#include "git/objects.h"
#include "git/run.h"
#include "overlay/lowers.h"

int branch_read_commits(struct branch_plan *branch, struct error *err)
{
	const struct session *session = branch->changes->session;
	AUTO(bytes) struct bytes raw = {0};
	size_t at = 0;

	if (branch->parent &&
	    history_diff(session, branch->index, branch->start.tip, branch->parent, &raw, err) < 0)
		return -1;
	for (char *line, *name;
	     (line = bytes_next(&raw, &at, '\0')) && (name = bytes_next(&raw, &at, '\0'));) {
		struct bytes entry = {0};
		char mode[8], id[66];

		if (sscanf(line, ":%7s %*s %65s", mode, id) != 2)
			return error_set(err, "cannot read what git printed");
		bytes_add_field(&entry, name);
		bytes_printf(&entry, "%s %s", mode, id);
		strings_take(&branch->committed, entry.data);
	}
	strings_sort(&branch->committed);
	return 0;
}

static bool is_file(const struct entry *entry)
{
	return !entry->whiteout && (S_ISREG(entry->mode) || S_ISLNK(entry->mode));
}

/* Of its own, in the upper directory. */
static bool session_has_file(const struct session *session, const char *path)
{
	struct version own;
	AUTO(fd) int upper = lowers_find_written(session, path, &own);

	return is_file(&own.entry);
}

static bool is_wanted(const struct commit_plan *plan, const struct change *change)
{
	return selection_has(plan->selection, change) &&
	       !(change->sensitive && plan->skips_sensitive);
}

/* For a file that is no change: the host has the same by now, or an earlier commit took it. */
static bool take_unlisted(struct branch_plan *branch, const struct commit_plan *plan,
			  const char *path)
{
	bool is_whole = selection_is_everything(plan->selection) && !branch->is_by_path;
	bool has_commits =
		branch->with_history && changes_find_repository(branch->changes, branch->index);
	bool is_taken = (is_whole || has_commits) && !strings_search(&branch->taken_back, path);

	if (strings_search(&branch->on_host, path))
		strings_add(is_taken ? &branch->with_earlier : &branch->without_earlier, path);
	return is_taken;
}

/* What the commits changed and the session's files do not goes back to what it was. */
static void leave(struct branch_plan *branch, const char *name)
{
	const char *found = strings_find(&branch->committed, name);
	const char *entry = found ? found + strlen(found) + 1 : NULL;

	if (!entry)
		return;
	bytes_printf(&branch->edits.entries, "%s\t", entry);
	bytes_add_field(&branch->edits.entries, name);
}

static void consider(struct branch_plan *branch, struct commit_plan *plan, const char *name,
		     bool is_untracked)
{
	const struct changes *changes = branch->changes;
	const struct session *session = changes->session;
	AUTO(mem) char *path = path_join(session->layout.workspace, name);
	const struct change *change = changes_find(changes, path);

	/* A name that ends with a slash is another repository. */
	if (text_ends_with(name, "/") || (is_untracked && change && change->ignored_from))
		return;
	if (layout_overlay_for(&session->layout, path) < 0 ||
	    !zone_is_reviewed(&session->layout, path) || !lowers_are_written_over(session, path) ||
	    !(change ? is_wanted(plan, change) : take_unlisted(branch, plan, path))) {
		leave(branch, name);
		return;
	}
	bytes_add_field(session_has_file(session, path) ? &branch->edits.added
							: &branch->edits.removed,
			name);
	strings_add(&branch->touched, name);
	if (change)
		plan->fates[change - changes->items] = FATE_WRITE;
}

/* Git's list leaves out what is marked, and what the parent has already. */
static void consider_unlisted(struct branch_plan *branch, struct commit_plan *plan,
			      const struct tree_survey *survey)
{
	const struct changes *changes = branch->changes;

	ARRAY_EACH(change, changes) {
		const char *name = path_below(change->path, changes->session->layout.workspace);

		if (!name || change->git != GIT_NONE ||
		    !(is_file(&change->upper) || is_file(&change->host)) ||
		    strings_search(&survey->differing, name) ||
		    strings_search(&survey->untracked, name))
			continue;

		bool is_committed = strings_search(&branch->committed, name);
		bool is_as_in_parent = is_file(&change->upper)
					       ? strings_search(&survey->tracked, name)
					       : is_committed;

		if (strings_search(&survey->marked, name))
			consider(branch, plan, name, false);
		else if (is_as_in_parent && is_wanted(plan, change))
			plan->fates[change - changes->items] = FATE_WRITE;
		else if (is_as_in_parent)
			leave(branch, name);
	}
}

/* A submodule's commit is taken where the session staged it. */
static void add_staged_submodules(struct branch_plan *branch)
{
	const struct git_work *work = changes_git_work(branch->changes, branch->index);
	AUTO(strings) struct strings blobs = {0};
	AUTO(strings) struct strings staged = {0};

	strings_add_all(&blobs, (const char *const *)work->staged_ids.items);
	strings_add_all(&staged, (const char *const *)work->staged_paths.items);
	strings_sort(&blobs);
	strings_sort(&staged);
	ARRAY_EACH(version, &work->uncommitted) {
		const char *name = history_version_path(*version);
		AUTO(mem) char *id = text_copy_n(*version, strcspn(*version, " "));

		if (!strings_search(&staged, name) || strings_search(&blobs, id) ||
		    !id[strspn(id, "0")])
			continue;
		bytes_printf(&branch->edits.entries, "160000 %s\t", id);
		bytes_add_field(&branch->edits.entries, name);
	}
}

/* Git has no directories. One that came or went goes along once all that is in it does. */
static void take_directories(const struct changes *changes, uint8_t *fates)
{
	for (size_t i = changes->count; i-- > 0;) {
		const struct change *dir = &changes->items[i];
		size_t end = i + 1;

		if (S_ISDIR(dir->upper.mode) == S_ISDIR(dir->host.mode) || dir->git != GIT_NONE)
			continue;
		while (end < changes->count && fates[end] == FATE_WRITE &&
		       path_below(changes->items[end].path, dir->path))
			end++;
		if (end < changes->count && path_below(changes->items[end].path, dir->path))
			fates[i] = FATE_LEAVE;
		else if (end > i + 1 && dir->kind != CHANGE_TYPE)
			fates[i] = FATE_WRITE;
	}
}

int branch_choose_files(struct branch_plan *branch, struct commit_plan *plan, struct error *err)
{
	AUTO(tree_survey) struct tree_survey survey = {0};

	if (branch_read_earlier(branch, err) < 0 ||
	    tree_survey(&survey, branch->changes->session, branch->repository, branch->parent,
			err) < 0)
		return -1;
	ARRAY_EACH(name, &survey.differing)
		consider(branch, plan, *name, false);
	ARRAY_EACH(name, &survey.untracked)
		if (!strings_search(&survey.differing, *name))
			consider(branch, plan, *name, true);
	consider_unlisted(branch, plan, &survey);
	strings_sort(&branch->touched);
	if (branch->with_history)
		add_staged_submodules(branch);
	take_directories(branch->changes, plan->fates);
	return failure_check(err);
}

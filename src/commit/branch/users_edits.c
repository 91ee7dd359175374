/*
 * A session sees the user's uncommitted edits. They would reach its branch where it went on editing
 * such a file, or committed one. So git compares what it saw there with the commit it started at.
 */
#include <string.h>

#include "base/failure.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "baseline/baseline.h"
#include "baseline/texts.h"
#include "changes/renames/deltas.h"
#include "commit/branch/branch.h"
#include "commit/refusal.h"
#include "git/history.h"
#include "overlay/lowers.h"

#define SEEN_DIR "git/seen"

/* The host's versions that the session saw, copied to SEEN_DIR. */
struct seen_files {
	const struct branch_plan *branch;
	struct baseline baseline;
	struct texts texts;
	struct bytes names;
	bool is_strict; /* a file that was absent counts too */
};

static void seen_files_cleanup(struct seen_files *seen)
{
	best_effort(remove_tree(seen->branch->changes->session->fd, SEEN_DIR));
	baseline_cleanup(&seen->baseline);
	texts_cleanup(&seen->texts);
	bytes_cleanup(&seen->names);
}

static bool is_given(const struct session *session, const char *path)
{
	int layer = layout_overlay_for(&session->layout, path);

	if (layer < 0)
		return true;

	AUTO(lowers) struct lowers lowers = lowers_open(session, layer);

	return lowers_cover(&lowers, path_below(path, session->layout.layers.items[layer].root));
}

static int add_copy(struct seen_files *seen, const char *name, struct version version)
{
	AUTO(mem) char *path = path_join(SEEN_DIR, name);
	AUTO(mem) char *parent = path_parent(path);

	if (S_ISDIR(version.entry.mode))
		return 0;
	bytes_add_field(&seen->names, name);
	if (!version.entry.mode)
		return 0;

	AUTO(fd) int dir = fs_make_dirs(seen->branch->changes->session->fd, parent, 0700);

	if (dir < 0)
		return -1;
	if (!version.content)
		return version_copy(version, dir, path_name(path));
	return fs_create(dir, path_name(path), bytes_text(version.content), version.content->size,
			 version.entry.mode & 0777);
}

static int add_seen(struct seen_files *seen, const char *name)
{
	const struct session *session = seen->branch->changes->session;
	AUTO(mem) char *path = path_join(session->layout.workspace, name);
	AUTO(bytes) struct bytes text = {0};
	const struct baseline_row *row = baseline_find_row(&seen->baseline, path);
	struct version host;

	if (seen->is_strict && (!row || base_state(&row->base) != BASE_KNOWN))
		return add_copy(seen, name, (struct version){0});
	if (is_given(session, path) || !could_read(version_find(&host, AT_FDCWD, path), path))
		return 0;
	if (!lowers_are_written_over(session, path))
		return add_copy(seen, name, host);
	if (!row || row->origin > ORIGIN_SAVE || base_state(&row->base) != BASE_KNOWN)
		return 0;
	if (base_still_holds(&row->base, host))
		return add_copy(seen, name, host);
	if (!texts_find(&seen->texts, &row->base, &text))
		return 0;
	return add_copy(seen, name, (struct version){.entry = row->base.entry, .content = &text});
}

/* A file that git does not track can reach the branch under a new name. */
static void list_old_names(const struct branch_plan *branch, struct strings *names)
{
	const char *workspace = branch->changes->session->layout.workspace;
	AUTO(deltas) struct deltas deltas = {0};

	deltas_build_with_unshown(&deltas, branch->changes);
	ARRAY_EACH(delta, &deltas) {
		if (!delta->old || !delta->new || delta->old == delta->new)
			continue;

		const char *from = path_below(delta->old->path, workspace);
		const char *to = path_below(delta->new->path, workspace);

		if (from && to &&
		    (strings_search(&branch->touched, to) ||
		     strings_search(&branch->committed, to)))
			strings_add(names, from);
	}
}

static int copy_all(struct seen_files *seen, struct error *err)
{
	const struct branch_plan *branch = seen->branch;
	const struct session *session = branch->changes->session;
	AUTO(strings) struct strings names = {0};

	if (baseline_load(&seen->baseline, session, BASELINE_FILE, err) < 0)
		return -1;
	if (!seen->is_strict && branch_rewind_bases(&seen->baseline, session, err) < 0)
		return -1;
	if (remove_tree(session->fd, SEEN_DIR) < 0 || mkdirat(session->fd, SEEN_DIR, 0700) < 0)
		return error_errno(err, "cannot write to %s", session->path);
	list_old_names(branch, &names);
	strings_add_all(&names, (const char *const *)branch->touched.items);
	strings_add_all(&names, (const char *const *)branch->committed.items);
	strings_sort(&names);
	ARRAY_EACH(name, &names)
		if ((name == names.items || !text_equal(name[-1], *name)) &&
		    add_seen(seen, *name) < 0)
			return error_errno(err, "cannot copy %s", *name);
	return failure_check(err);
}

/* Adds what the user has committed since, on the line that the session started from. */
static int list_committed(const struct branch_plan *branch, struct strings *versions,
			  struct error *err)
{
	const struct checkout *host = &branch->host.checkout;
	const char *line = git_symbolic_target(branch->start.head);
	const char *tip = line ? git_state_ref(&branch->host, line) : host->tip;
	AUTO(strings) struct strings tips = {0};

	if (branch->start.tip)
		strings_add(&tips, branch->start.tip);
	if (git_is_object_id(tip))
		strings_add(&tips, tip);
	return history_list_recent_versions(branch->changes->session, branch->index, &tips,
					    versions, err);
}

/* Where the host is on another line by now, its own history explains a file that it has otherwise.
 */
static bool is_explained_by_switch(const struct branch_plan *branch, const char *version,
				   const struct strings *brought)
{
	return !strings_search(brought, version) &&
	       !text_equal(branch->host.checkout.tip, branch->start.tip);
}

static int judge(const struct branch_plan *branch, const struct strings *suspects,
		 const struct commit_request *request, struct error *err)
{
	const struct session *session = branch->changes->session;
	AUTO(strings) struct strings committed = {0};
	AUTO(strings) struct strings brought = {0};
	AUTO(strings) struct strings tips = {0};
	AUTO(strings) struct strings paths = {0};
	bool only_in_commits = true;

	if (branch->parent)
		strings_add(&tips, branch->parent);
	if (list_committed(branch, &committed, err) < 0 ||
	    history_list_versions(session, branch->index, &tips, &brought, err) < 0)
		return -1;
	ARRAY_EACH(version, suspects) {
		const char *name = history_version_path(*version);
		AUTO(mem) char *path = path_join(session->layout.workspace, name);
		bool is_touched = lowers_are_written_over(session, path);
		bool is_absent = (*version)[strspn(*version, "0")] == ' ';

		if (strings_search(&committed, *version) ||
		    (is_absent && !strings_search(&brought, *version)) ||
		    (!is_touched && is_explained_by_switch(branch, *version, &brought)))
			continue;
		only_in_commits &= !is_touched;
		strings_add(&paths, path);
	}
	return paths.count == 0 ? 1
				: refusal_of_users_edits(branch->changes, &paths, only_in_commits,
							 request, err);
}

int branch_check_users_edits(const struct branch_plan *branch, const struct commit_request *request,
			     struct error *err)
{
	const struct session *session = branch->changes->session;
	AUTO(mem) char *dir = path_join(session->path, SEEN_DIR);
	AUTO(seen_files) struct seen_files seen = {.branch = branch, .texts.session = session};
	AUTO(strings) struct strings suspects = {0};

	if (copy_all(&seen, err) < 0)
		return -1;
	if (seen.names.size > 0 && tree_compare(session, branch->repository, branch->start.tip, dir,
						&seen.names, &suspects, err) < 0)
		return -1;
	return suspects.count == 0 ? 0 : judge(branch, &suspects, request, err);
}

int branch_builds_on(const struct branch_plan *branch, const char *commit, struct error *err)
{
	const struct session *session = branch->changes->session;
	AUTO(mem) char *dir = path_join(session->path, SEEN_DIR);
	AUTO(seen_files)
	struct seen_files seen = {.branch = branch, .texts.session = session, .is_strict = true};
	AUTO(strings) struct strings differing = {0};
	size_t count = 0, at = 0;

	if (copy_all(&seen, err) < 0 || tree_compare(session, branch->repository, commit, dir,
						     &seen.names, &differing, err) < 0)
		return -1;
	while (bytes_next(&seen.names, &at, '\0'))
		count++;
	return differing.count == 0 && count >= branch->touched.count;
}

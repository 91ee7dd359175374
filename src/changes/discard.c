#include "changes/discard.h"

#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/progress.h"
#include "changes/git/rejections.h"
#include "changes/internal.h"
#include "changes/selection.h"
#include "changes/units/file_units.h"
#include "overlay/lowers.h"
#include "overlay/marks.h"
#include "overlay/unfold.h"

static int remove_entry(const struct session *session, int upper, int host,
			const struct lowers *lowers, const char *path)
{
	const char *slash = strchr(path, '/');
	AUTO(mem) char *name = text_copy_n(path, strcspn(path, "/"));
	struct entry entry;

	if (!slash)
		return remove_tree(upper, name);
	AUTO(lowers) struct lowers inside = lowers_enter(lowers, name);

	if (fs_stat(upper, name, &entry) < 0 ||
	    (entry.whiteout && unfold_whiteout(session, upper, host, &inside, name) < 0))
		return -1;
	if (!entry.mode)
		return 0;

	AUTO(fd) int below = fs_open_dir(upper, name);
	AUTO(fd) int hosts = fs_open_dir(host, name);

	return below < 0 ? -1 : remove_entry(session, below, hosts, &inside, slash + 1);
}

/* Only the directory's own mode or attributes changed. Its entries are changes of their own. */
static bool is_directory_on_both_sides(const struct change *change)
{
	return S_ISDIR(change->upper.mode) && S_ISDIR(change->host.mode);
}

static int discard_change(const struct changes *changes, const struct change *change)
{
	int upper = changes_root(changes, change->layer, SIDE_SESSION);
	int host = changes_root(changes, change->layer, SIDE_HOST);
	const char *path = changes_relative(changes, change);

	if (!is_directory_on_both_sides(change)) {
		AUTO(lowers) struct lowers lowers = lowers_open(changes->session, change->layer);

		return *path ? remove_entry(changes->session, upper, host, &lowers, path) : 0;
	}

	AUTO(fd) int from = fs_open_dir(host, path);
	AUTO(fd) int to = fs_open_dir(upper, path);

	return from < 0 || to < 0 ? -1 : copy_metadata(from, to, &change->host);
}

static int check_parents(const struct selection *selection, struct error *err)
{
	const struct changes *changes = selection->changes;
	const struct change *replaced = NULL;

	ARRAY_EACH(change, changes) {
		if (replaced && selection_has(selection, change) &&
		    path_below(change->path, replaced->path)) {
			(void)error_set(err, "%s cannot come back while %s is no directory",
					changes_name(changes, change),
					changes_name(changes, replaced));
			return error_hint(err, "discard %s as a whole",
					  changes_name(changes, replaced));
		}
		if (!selection_has(selection, change) && change->kind == CHANGE_TYPE &&
		    S_ISDIR(change->host.mode))
			replaced = change;
	}
	return 0;
}

/*
 * Until a run is settled, a missing entry reads as a deletion in a directory that the run made
 * again, and where the file was copied into a private layer.
 */
static int check_unsettled(const struct selection *selection, struct error *err)
{
	const struct changes *changes = selection->changes;
	const struct layout *layout = &changes->session->layout;

	ARRAY_EACH(change, changes) {
		if (!selection_has(selection, change) || !change->host.mode)
			continue;
		if (layout->layers.items[change->layer].kind == LAYER_OVERLAY &&
		    !marks_lies_in_opaque(changes_root(changes, change->layer, SIDE_SESSION),
					  changes_relative(changes, change)))
			continue;
		(void)error_set(err, "%s cannot be discarded while the state directory is full",
				changes_name(changes, change));
		return error_hint(
			err, "first discard a file that the session added, or another session");
	}
	return failure_check(err);
}

/* The name stays known, in case it lies in a directory that the session covered. */
static void forget_base(const struct changes *changes, const struct change *change,
			struct baseline *baseline, struct baseline *updates)
{
	struct baseline_row *row = baseline_find_row(baseline, change->path);
	struct version host = changes_version(changes, change, SIDE_HOST);

	if (!row || !is_directory_on_both_sides(change)) {
		*ARRAY_PUSH(updates) =
			(struct baseline_row){.base.path = change->path, .kind = ROW_NAME_ONLY};
		return;
	}
	*row = (struct baseline_row){.base = {.path = change->path, .entry = host.entry},
				     .is_covered = row->is_covered};
	base_add_hash(&row->base, host.dir, host.path);
}

static int update_baseline(const struct selection *selection, bool keeps_bases, struct error *err)
{
	const struct changes *changes = selection->changes;
	AUTO(baseline) struct baseline baseline = {0};
	AUTO(baseline) struct baseline updates = {0};
	AUTO(mem) bool *stays = mem_zeroed(changes->count, sizeof(bool));
	AUTO(strings) struct strings spent = {0};

	if (baseline_load(&baseline, changes->session, BASELINE_FILE, err) < 0)
		return -1;
	for (size_t i = 0; i < changes->count; i++)
		stays[i] = !selection->chosen[i];
	changes_find_spent_covers(&baseline, changes, stays, &spent);
	baseline_set_covered(&baseline, &spent, false);
	ARRAY_EACH(change, changes)
		if (!keeps_bases && selection_has(selection, change))
			forget_base(changes, change, &baseline, &updates);
	if (failure_check(err) < 0)
		return -1;
	return baseline_save(&baseline, &updates, changes->session, BASELINE_FILE, err);
}

int discard_selected(const struct selection *selection, bool keeps_bases, struct error *err)
{
	AUTO(progress) struct progress progress = progress_begin("discarding");
	const struct changes *changes = selection->changes;
	const char *removed = NULL;

	if (failure_check(err) < 0 || selection_check_whole(selection, err) < 0 ||
	    check_parents(selection, err) < 0)
		return -1;
	if (changes->session->is_unsettled && !keeps_bases && check_unsettled(selection, err) < 0)
		return -1;
	if (rejections_note(selection, err) < 0)
		return -1;
	ARRAY_EACH(repository, &changes->repositories)
		if (selection_has_repository(selection, repository) &&
		    git_work_discard(changes->session, repository->index, err) < 0)
			return -1;
	ARRAY_EACH(change, changes) {
		if (!selection_has(selection, change) || change->git == GIT_INDEX ||
		    (removed && path_below(change->path, removed)))
			continue;
		if (discard_change(changes, change) < 0)
			return error_errno(err, "cannot discard %s", changes_name(changes, change));
		if (!is_directory_on_both_sides(change))
			removed = change->path;
	}
	/* The bases of a run that is not settled are yet to be written. */
	return changes->session->is_unsettled ? 0 : update_baseline(selection, keeps_bases, err);
}

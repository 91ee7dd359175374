#include "changes/discard.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "changes/internal.h"
#include "changes/selection.h"
#include "changes/units/file_units.h"
#include "overlay/marks.h"

#define SPARE "spare"

/* Turns a whiteout into a directory of whiteouts, in one step, so that one of them can go. */
static int unfold(const struct session *session, int upper, int host, const char *name)
{
	AUTO(fd) int from = fs_open_dir(host, name);
	AUTO(strings) struct strings names = {0};
	struct entry entry;

	if (from < 0 || fs_stat(from, "", &entry) < 0 || fs_list(from, &names) < 0 ||
	    remove_tree(session->fd, SPARE) < 0 ||
	    copy_entry(host, name, session->fd, SPARE, &entry) < 0 ||
	    marks_clear_opaque(session->fd, SPARE) < 0)
		return -1;

	AUTO(fd) int spare = fs_open_dir(session->fd, SPARE);

	ARRAY_EACH(child, &names)
		if (marks_make_whiteout(spare, *child) < 0)
			return -1;
	if (renameat2(session->fd, SPARE, upper, name, RENAME_EXCHANGE) < 0)
		return -1;
	return remove_tree(session->fd, SPARE);
}

static int remove_entry(const struct session *session, int upper, int host, const char *path)
{
	const char *slash = strchr(path, '/');
	AUTO(mem) char *name = text_copy_n(path, strcspn(path, "/"));
	struct entry entry;

	if (!slash)
		return remove_tree(upper, name);
	if (fs_stat(upper, name, &entry) < 0 ||
	    (entry.whiteout && unfold(session, upper, host, name) < 0))
		return -1;
	if (!entry.mode)
		return 0;

	AUTO(fd) int below = fs_open_dir(upper, name);
	AUTO(fd) int hosts = fs_open_dir(host, name);

	return below < 0 ? -1 : remove_entry(session, below, hosts, slash + 1);
}

static int discard_change(const struct changes *changes, const struct change *change)
{
	int upper = changes_root(changes, change->layer, SIDE_SESSION);
	int host = changes_root(changes, change->layer, SIDE_HOST);
	const char *path = changes_relative(changes, change);

	if (!S_ISDIR(change->upper.mode) || !S_ISDIR(change->host.mode))
		return *path ? remove_entry(changes->session, upper, host, path) : 0;

	AUTO(fd) int from = fs_open_dir(host, path);
	AUTO(fd) int to = fs_open_dir(upper, path);

	return from < 0 || to < 0 ? -1 : copy_metadata(from, to, &change->host);
}

static int check_parents(const struct changes *changes, struct error *err)
{
	const struct change *replaced = NULL;

	ARRAY_EACH(change, changes) {
		if (replaced && change->selected && path_below(change->path, replaced->path)) {
			(void)error_set(err, "%s cannot come back while %s is no directory",
					changes_name(changes, change),
					changes_name(changes, replaced));
			return error_hint(err, "discard %s as a whole",
					  changes_name(changes, replaced));
		}
		if (!change->selected && change->kind == CHANGE_TYPE && S_ISDIR(change->host.mode))
			replaced = change;
	}
	return 0;
}

/*
 * Until a run is settled, a missing entry reads as a deletion in a directory that the run made
 * again, and where the file was copied into a private layer.
 */
static int check_unsettled(const struct changes *changes, struct error *err)
{
	const struct layout *layout = &changes->session->layout;

	ARRAY_EACH(change, changes) {
		if (!change->selected || !change->host.mode)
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
static int forget_bases(const struct changes *changes, bool keeps_bases, struct error *err)
{
	AUTO(baseline) struct baseline baseline = {0};
	AUTO(baseline) struct baseline updates = {0};
	AUTO(mem) bool *stays = mem_zeroed(changes->count, sizeof(bool));
	AUTO(strings) struct strings spent = {0};

	if (baseline_load(&baseline, changes->session, BASELINE_FILE, err) < 0)
		return -1;
	for (size_t i = 0; i < changes->count; i++)
		stays[i] = !changes->items[i].selected;
	changes_find_spent_covers(&baseline, changes, stays, &spent);
	baseline_set_covering(&baseline, &spent, false);
	ARRAY_EACH(change, changes) {
		struct base *stored = baseline_find(&baseline, change->path);

		if (!change->selected || change->move || keeps_bases)
			continue;
		if (!stored || !S_ISDIR(change->upper.mode) || !S_ISDIR(change->host.mode)) {
			*ARRAY_PUSH(&updates) =
				(struct base){.path = change->path, .flags = BASE_NAME_ONLY};
			continue;
		}
		stored->entry = change->host;
		stored->flags &= BASE_COVERING;
		base_add_hash(stored, changes_root(changes, change->layer, SIDE_HOST),
			      changes_relative(changes, change));
	}
	if (failure_check(err) < 0)
		return -1;
	return baseline_save(&baseline, &updates, changes->session, BASELINE_FILE, err);
}

int discard_selected(const struct changes *changes, bool keeps_bases, struct error *err)
{
	const char *removed = NULL;

	if (failure_check(err) < 0 || selection_check_whole(changes, err) < 0 ||
	    check_parents(changes, err) < 0 ||
	    (changes->session->is_unsettled && !keeps_bases && check_unsettled(changes, err) < 0))
		return -1;
	ARRAY_EACH(change, changes) {
		if (!change->selected || (removed && path_below(change->path, removed)))
			continue;
		if (change->git == GIT_REF || change->git == GIT_INDEX || change->is_pack) {
			if (git_work_discard(changes->session, (size_t)change->repository, err) < 0)
				return -1;
			continue;
		}
		if (discard_change(changes, change) < 0)
			return error_errno(err, "cannot discard %s", changes_name(changes, change));
		if (!S_ISDIR(change->upper.mode) || !S_ISDIR(change->host.mode))
			removed = change->path;
	}
	/* The bases of a run that is not settled are yet to be written. */
	return changes->session->is_unsettled ? 0 : forget_bases(changes, keeps_bases, err);
}

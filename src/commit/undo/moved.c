/*
 * An undo of a commit that moved directories; see commit/move/move.h. One that is untouched, and
 * goes back whole, is moved back. Of any other, the session first gets a copy of the host's, with
 * the user's edits, and from then on all is as if the commit had copied. Packages work only as a
 * whole, so if any entry is gone, the host keeps the rest and the session gets nothing.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/progress.h"
#include "commit/move/move.h"
#include "commit/slots.h"
#include "commit/undo/undo.h"

#define COPYING_DIR "copying" /* in the commit's directory */
#define COPIES "tree"
#define BY_INODE "links"

enum {
	NAMED_AT_MOST = 3
};

int undo_find_moved(struct undo *undo, struct error *err)
{
	struct transaction *commit = &undo->commit;
	bool is_away = false;

	ARRAY_EACH(step, &commit->steps) {
		/* An undo of some paths made the commit partial, after it had copied. */
		if ((step->flags & STEP_MOVED) && !commit->is_partial) {
			AUTO(fd) int upper = move_open_upper_parent(commit, step);
			struct entry own;

			if (upper < 0 || fs_stat(upper, path_name(step->path), &own) < 0)
				return error_errno(err, "cannot reach the session's %s",
						   step->path);
			is_away = !own.mode;
		}
		if (!is_away && (step->flags & STEP_TRAVELS))
			step->flags = (step->flags & ~(uint32_t)STEP_TRAVELS) | STEP_WAS_MOVED;
	}
	return 0;
}

/* One moved directory. In tree order, its changes lie side by side as its steps do. */
struct moved {
	struct undo *undo;
	struct step *steps;
	struct change *changes;
	size_t count;
};

static struct moved moved_at(struct undo *undo, struct step *top)
{
	return (struct moved){undo, top, changes_find(&undo->changes, top->path),
			      move_step_count(&undo->commit, top)};
}

static bool is_there(const struct moved *moved, size_t index)
{
	return entry_same_type(&moved->steps[index].new, &moved->changes[index].host);
}

static bool is_complete(const struct moved *moved)
{
	for (size_t i = 0; i < moved->count; i++)
		if (!is_there(moved, i))
			return false;
	return true;
}

static bool is_still_sessions(const struct moved *moved, size_t index)
{
	const struct entry *written = &moved->steps[index].new, *host = &moved->changes[index].host;

	return S_ISDIR(written->mode) ? S_ISDIR(host->mode) : entry_is_untouched(written, host);
}

/* by_inode has a name for each file of several that was copied so far. */
static int copy_or_link(struct version version, int to, int by_inode)
{
	char inode[SLOT_NAME_SIZE];

	if (S_ISDIR(version.entry.mode) || version.entry.links == 1)
		return version_copy(version, to, version.path);
	snprintf(inode, sizeof(inode), "%" PRIu64, version.entry.inode);
	if (linkat(by_inode, inode, to, version.path, 0) == 0)
		return 0;
	if (errno != ENOENT || version_copy(version, to, version.path) < 0)
		return -1;
	return linkat(to, version.path, by_inode, inode, 0);
}

static int copy_entries(const struct moved *moved, int copying, struct error *err)
{
	AUTO(progress) struct progress progress = progress_begin("copying");
	struct undo *undo = moved->undo;
	size_t above = (size_t)(path_name(moved->steps->path) - moved->steps->path);
	AUTO(fd) int copies = fs_make_dirs(copying, COPIES, 0700);
	AUTO(fd) int by_inode = copies < 0 ? -1 : fs_make_dirs(copying, BY_INODE, 0700);
	AUTO(cursor) struct cursor cursor = CURSOR_AT(copies);

	if (by_inode < 0)
		return error_errno(err, "cannot write to %s", undo->commit.session->path);
	for (size_t i = 0; i < moved->count; i++) {
		const struct step *step = &moved->steps[i];

		progress_count(i, moved->count);

		int from = step_open_parent(&undo->commit, step, &undo->host);
		int to = cursor_parent(&cursor, step->path + above);
		struct version version =
			version_at(from, path_name(step->path), &moved->changes[i].host);

		if (S_ISDIR(step->new.mode))
			version.entry.mode = step->new.mode;
		if (to < 0 || copy_or_link(version, to, by_inode) < 0)
			return error_errno(err, "cannot copy %s", step->path);
		if (!S_ISDIR(step->new.mode) && !version_is_current(version))
			return steps_refuse_changed(step, err);
	}
	return 0;
}

/* The copy arrives by one rename, so the session never has half of it. */
static int copy_back(const struct moved *moved, struct error *err)
{
	const struct transaction *commit = &moved->undo->commit;
	const char *name = path_name(moved->steps->path);
	int session = commit->session->fd;
	AUTO(mem) char *dir = path_join(commit->dir, COPYING_DIR);
	AUTO(mem) char *copy = path_join(COPIES, name);
	AUTO(fd) int upper = move_open_upper_parent(commit, moved->steps);
	AUTO(fd) int parent = upper < 0 ? -1 : fs_open_dir(session, commit->dir);

	if (parent < 0 || remove_tree(parent, COPYING_DIR) < 0)
		return error_errno(err, "cannot write to %s", commit->session->path);

	AUTO(fd) int copying = fs_make_dirs(session, dir, 0700);

	if (copy_entries(moved, copying, err) < 0) {
		best_effort(remove_tree(parent, COPYING_DIR)); /* else the next undo does it */
		return -1;
	}
	if (remove_tree(copying, BY_INODE) < 0 || syncfs(copying) < 0 ||
	    renameat(copying, copy, upper, name) < 0 || fsync(upper) < 0)
		return error_errno(err, "cannot write to %s", commit->session->path);
	return 0;
}

/* Names the first few entries for which is_fine does not hold. Gives whether there are any. */
static bool name_others(const struct moved *moved,
			bool (*is_fine)(const struct moved *moved, size_t index),
			struct bytes *names)
{
	size_t count = 0;

	for (size_t i = 0; i < moved->count; i++)
		if (!is_fine(moved, i) && count++ < NAMED_AT_MOST)
			bytes_printf(names, "%s%s", count > 1 ? ", " : "",
				     changes_name(&moved->undo->changes, &moved->changes[i]));
	if (count > NAMED_AT_MOST)
		bytes_printf(names, " and %zu more", count - NAMED_AT_MOST);
	return count > 0;
}

static void note_loss(const struct moved *moved, struct strings *notices)
{
	const char *name = changes_name(&moved->undo->changes, moved->changes);
	AUTO(bytes) struct bytes names = {0};
	AUTO(mem) char *outcome = NULL;

	if (!is_there(moved, 0))
		outcome = text_copy("and it is gone from here too, so the session has lost it: "
				    "build or install again");
	else if (name_others(moved, is_there, &names))
		outcome = text_format("which gets none of it back, since a part is gone: %s",
				      names.data);
	else if (name_others(moved, is_still_sessions, &names))
		outcome = text_format("which gets it back with your version of %s", names.data);
	if (outcome)
		strings_take(notices, text_format("the commit moved %s out of the session, %s",
						  name, outcome));
}

/* Gives 1 or 0. */
static int can_move_back(const struct moved *moved, const struct transaction *transaction,
			 const struct commit_plan *plan)
{
	if (transaction->is_partial || transaction->nearby[moved->steps->layer])
		return 0;
	for (size_t i = 0; i < moved->count; i++)
		if (commit_plan_fate(plan, &moved->changes[i]) != FATE_WRITE ||
		    !is_still_sessions(moved, i))
			return 0;
	return move_has_nothing_else(&moved->undo->commit, moved->steps, SIDE_HOST);
}

static bool has_change_for_each_step(const struct moved *moved)
{
	const struct changes *changes = &moved->undo->changes;

	if (!moved->changes ||
	    moved->count > changes->count - (size_t)(moved->changes - changes->items))
		return false;
	for (size_t i = 0; i < moved->count; i++)
		if (!text_equal(moved->changes[i].path, moved->steps[i].path))
			return false;
	return true;
}

static int prepare_one(struct moved *moved, const struct transaction *transaction,
		       const struct commit_plan *plan, struct error *err)
{
	const struct transaction *commit = &moved->undo->commit;

	if (!has_change_for_each_step(moved))
		return session_damaged(commit->session, commit->dir, err);

	int moves_back = can_move_back(moved, transaction, plan);

	if (moves_back != 0)
		return moves_back < 0 ? error_errno(err, "cannot check %s", moved->steps->path) : 0;
	if (is_complete(moved) && copy_back(moved, err) < 0)
		return -1;
	note_loss(moved, transaction->notices);
	for (size_t i = 0; i < moved->count; i++)
		moved->steps[i].flags &= ~(uint32_t)STEP_TRAVELS;
	return 0;
}

void undo_hold_incomplete(struct undo *undo)
{
	ARRAY_EACH(step, &undo->commit.steps) {
		if (!(step->flags & STEP_MOVED))
			continue;

		struct moved moved = moved_at(undo, step);

		if (!has_change_for_each_step(&moved) || !is_there(&moved, 0) ||
		    is_complete(&moved))
			continue;
		for (struct change *change = moved.changes; change < moved.changes + moved.count;
		     change++) {
			if (change->hold == HOLD_IGNORED_DIRECTORY)
				continue;
			change->conflict = CONFLICT_NONE;
			change->hold = HOLD_IGNORED_DIRECTORY;
			change->unit_length = (uint32_t)strlen(step->path);
			change->unit_kind = 0;
		}
	}
}

int undo_prepare_moved(struct undo *undo, struct transaction *transaction,
		       const struct commit_plan *plan, struct error *err)
{
	slots_place(transaction, false);
	ARRAY_EACH(step, &undo->commit.steps) {
		if (!(step->flags & STEP_MOVED))
			continue;

		struct moved moved = moved_at(undo, step);

		if (prepare_one(&moved, transaction, plan, err) < 0)
			return error_prefix(err, "nothing was undone");
	}
	return 0;
}

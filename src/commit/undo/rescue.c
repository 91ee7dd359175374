/*
 * An undo removes the commit's record, and keeps no record of its own. So it saves what would be
 * lost.
 */
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/path.h"
#include "commit/undo/undo.h"

static bool is_file(const struct entry *entry)
{
	return entry->mode && !S_ISDIR(entry->mode);
}

/* Gives whether one side of the change has a version of which no other copy would be left. */
static bool find_endangered(struct undo *undo, const struct change *change, enum fate fate,
			    bool is_partial, enum side *side)
{
	const struct step *step = undo_step_of(undo, change);

	if (!step || (step->flags & (STEP_IN_PLACE | STEP_NOTE)) || change->repository >= 0)
		return false;
	*side = fate == FATE_WRITE ? SIDE_HOST : SIDE_SESSION;
	if (fate == FATE_WRITE)
		return is_file(&change->host) &&
		       (change->conflict || !undo_session_has(undo, step));
	/* After a partial undo the record is still there. */
	return !is_partial && is_file(&change->upper) && change->hold != HOLD_CACHE;
}

static int rescue(const struct changes *changes, const struct change *change, enum side side,
		  int dir)
{
	const char *name = changes_name(changes, change);
	const char *relative = name + (*name == '/');
	AUTO(mem) char *parent = path_parent(relative);
	struct version version = changes_version(changes, change, side);
	AUTO(fd) int to = fs_make_dirs(dir, parent, 0700);

	/* The file as it lies there, and not the result of a merge with it. */
	if (to < 0 || version_find(&version, version.dir, version.path) < 0)
		return -1;
	return version_copy(version, to, path_name(relative));
}

int undo_rescue(struct undo *undo, const struct commit_plan *plan, bool is_partial, char **dir,
		struct error *err)
{
	const struct changes *changes = &undo->changes;
	const struct session *session = changes->session;
	AUTO(mem)
	char *name = text_format("rescued/%s-%lld", session->name, (long long)clock_now());
	AUTO(fd) int fd = -1;
	enum side side;

	ARRAY_EACH(change, changes) {
		if (!find_endangered(undo, change, commit_plan_fate(plan, change), is_partial,
				     &side))
			continue;
		if (!*dir) {
			*dir = path_join(session->store->path, name);
			fd = fs_make_dirs(session->store->fd, name, 0700);
		}
		if (fd < 0 || rescue(changes, change, side, fd) < 0)
			return error_errno(err, "nothing was undone: cannot save a copy of %s",
					   change->path);
	}
	if (fd >= 0 && syncfs(fd) < 0)
		return error_errno(err, "nothing was undone: cannot write %s to disk", *dir);
	return failure_check(err);
}

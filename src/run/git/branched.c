#include "run/git/branched.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "baseline/baseline.h"
#include "baseline/compare.h"
#include "git/pin.h"
#include "overlay/lowers.h"
#include "overlay/marks.h"

/* It may have been changed since, or lie below a directory that is pinned as deleted. */
static bool needs_pin(const struct session *session, const struct base *base, struct version own)
{
	struct entry given;
	AUTO(mem) char *place = lowers_locate(session, base->path, &given);

	if (own.entry.whiteout)
		return !base->entry.mode;
	if (!own.entry.mode || S_ISDIR(own.entry.mode))
		return false;
	if (given.mode == own.entry.mode && given.size == own.entry.size &&
	    given.mtime == own.entry.mtime)
		return false;
	return base_has_same_content(base, own);
}

static int pin(const struct session *session, const char *path, struct version own)
{
	AUTO(mem) char *parent = path_parent(path);
	AUTO(fd) int dir = lowers_make_dirs(session, LAYER_PIN, parent);

	if (dir < 0)
		return errno == ENOTDIR ? 0 : -1; /* an earlier commit took a file of that name */
	if (remove_tree(session->fd, PIN_STAGED) < 0 ||
	    (own.entry.whiteout ? marks_make_whiteout(session->fd, PIN_STAGED)
				: version_copy(own, session->fd, PIN_STAGED)) < 0 ||
	    remove_tree(dir, path_name(path)) < 0)
		return -1;
	return renameat(session->fd, PIN_STAGED, dir, path_name(path));
}

int branched_pin_files(const struct session *session, struct error *err)
{
	AUTO(baseline) struct baseline baseline = {0};

	if (baseline_load(&baseline, session, BASELINE_FILE, err) < 0)
		return -1;
	ARRAY_EACH(row, &baseline) {
		const char *path = row->base.path;

		if (row->origin != ORIGIN_BRANCH || strstr(path, "/.git/") ||
		    !path_below(path, session->layout.workspace))
			continue;

		struct version own;
		AUTO(fd) int upper = lowers_find_written(session, path, &own);

		if (needs_pin(session, &row->base, own) && pin(session, path, own) < 0)
			return error_errno(err, "cannot keep the branch's %s in the session", path);
	}
	return failure_check(err);
}

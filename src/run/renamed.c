#include "run/renamed.h"

#include <limits.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/notice.h"
#include "base/path.h"
#include "baseline/baseline.h"
#include "baseline/run_log.h"
#include "commit/commit.h"
#include "run/lifecycle.h"
#include "session/relocate.h"

/* The workspace's directory as the session's first run found it. The mode is 0 if that is unknown.
 */
static struct entry identity_of(const struct session *session)
{
	const char *workspace = session->layout.workspace;
	AUTO(baseline) struct baseline baseline = {0};
	AUTO(run_log) struct run_log log = {.session = session};
	struct error err;

	if (baseline_load(&baseline, session, BASELINE_FILE, &err) < 0)
		failure_note_fault(&err);

	const struct base *base = baseline_find(&baseline, workspace);
	const struct sighting *seen = base ? NULL : run_log_find(&log, SEEN_COPIED, workspace);

	if (base)
		return base->entry;
	return seen ? seen->base.entry : (struct entry){0};
}

static bool is_at(const struct entry *identity, int dir, const char *path)
{
	struct entry entry;

	return S_ISDIR(identity->mode) && could_read(fs_stat(dir, path, &entry), path) &&
	       S_ISDIR(entry.mode) && entry.inode == identity->inode &&
	       entry.btime == identity->btime;
}

/* Spares most sessions the reading of their baseline: a directory that replaced it is younger. */
static bool may_have_left(const struct session *session)
{
	const char *workspace = session->layout.workspace;
	struct entry entry;

	return could_read(fs_stat(AT_FDCWD, workspace, &entry), workspace) &&
	       (!S_ISDIR(entry.mode) || entry.btime > session->created);
}

static char *find_beside(const struct session *session, const struct entry *identity)
{
	AUTO(mem) char *parent = path_parent(session->layout.workspace);
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, parent);
	AUTO(strings) struct strings names = {0};

	could_read(fs_list_dirs(dir, &names), parent);
	ARRAY_EACH(name, &names)
		if (is_at(identity, dir, *name))
			return path_join(parent, *name);
	return NULL;
}

static char *find_new_place(const struct session *session, const char *here)
{
	if (!may_have_left(session))
		return NULL;

	struct entry identity = identity_of(session);

	if (is_at(&identity, AT_FDCWD, session->layout.workspace))
		return NULL;
	if (here && is_at(&identity, AT_FDCWD, here))
		return text_copy(here);
	return find_beside(session, &identity);
}

static int move_to(struct session *session, const char *path, struct error *err)
{
	if (!relocate_session(session, path))
		return 0;
	notice("session %s follows its project, which is now %s", session->name, path);
	return session_save(session, true, err);
}

int renamed_follow(struct session *session, const char *here, struct error *err)
{
	AUTO(mem) char *path = find_new_place(session, here);
	bool had_lock = session->lock >= 0;
	int result = path ? session_try_lock(session, err) : 0;

	if (result <= 0)
		return result < 0 ? -1 : failure_check(err);
	result = session_load(session, err);
	if (result == 0 && !text_equal(path, session->layout.workspace))
		result = move_to(session, path, err);
	if (!had_lock)
		session_unlock(session);
	/* A commit that was cut short has waited for its files to turn up. */
	if (result == 0 && commit_is_interrupted(session))
		return lifecycle_recover_aside(session->store, NULL, err) < 0 ? -1 : 0;
	return result;
}

int renamed_follow_open(struct session *session, int workspace, struct error *err)
{
	char link[FD_PATH_SIZE], path[PATH_MAX] = "";
	struct entry identity;

	if (workspace < 0 || readlink(fd_path(workspace, link), path, sizeof(path) - 1) < 0 ||
	    text_equal(path, session->layout.workspace))
		return 0;
	/* The link of a directory that was removed ends with "(deleted)", and leads nowhere. */
	if (fs_stat(workspace, "", &identity) < 0 || !is_at(&identity, AT_FDCWD, path))
		return 0;
	return move_to(session, path, err);
}

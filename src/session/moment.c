/* Each user of a moment has a shared flock on its file "users". */
#include "session/moment.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs/lock.h"
#include "base/fs/remove.h"
#include "base/path.h"

#define USERS_FILE "users"

/* While this is held, no moment is between being made and being used. */
static int lock_all(const struct session *running, bool makes)
{
	AUTO(fd)
	int moments = makes ? fs_make_dirs(running->fd, MOMENTS_DIR, 0700)
			    : fs_open_dir(running->fd, MOMENTS_DIR);

	if (moments < 0)
		return moments;
	return lock_wait(moments, LOCK_EX, "another command that reads the running session") < 0
		       ? -1
		       : fd_take(&moments);
}

static int open_users(int moment)
{
	return moment < 0 ? -1
			  : openat(moment, USERS_FILE, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
				   0600);
}

static int enter(struct session *session, int moments, const char *id, struct error *err)
{
	AUTO(fd) int dir = fs_open_dir(moments, id);

	if (dir == FS_ABSENT)
		return 0;

	AUTO(fd) int users = open_users(dir);

	if (users < 0 || flock(users, LOCK_SH) < 0)
		return error_errno(err, "cannot open %s/" MOMENTS_DIR, session->path);

	struct session *running = mem_zeroed(1, sizeof(*running));

	*running = *session;
	*session = SESSION_INIT;
	session->running = running;
	session->store = running->store;
	session->name = text_copy(running->name);
	session->path = text_format("%s/" MOMENTS_DIR "/%s", running->path, id);
	session->fd = fd_take(&dir);
	session->users = fd_take(&users);
	return 1;
}

int moment_create(struct session *session, struct error *err)
{
	moment_sweep(session);

	AUTO(fd) int moments = lock_all(session, true);
	AUTO(mem) char *id = text_format("%lld", (long long)clock_now());

	if (moments < 0 || mkdirat(moments, id, 0700) < 0)
		return error_errno(err, "cannot write to %s", session->path);

	int entered = enter(session, moments, id, err);

	return entered == 0 ? session_gone(session, err) : entered;
}

int moment_open(struct session *session, const char *id, struct error *err)
{
	if (!*id || id[strspn(id, "0123456789")])
		return 0;

	AUTO(fd) int moments = lock_all(session, false);

	return enter(session, moments, id, err);
}

/* An interrupted commit is finished from its moment. */
static bool may_be_needed(const struct session *running, const char *id)
{
	AUTO(mem) char *mark = path_join(PENDING_DIR, running->name);
	AUTO(mem) char *own = path_join(MOMENTS_DIR, id);
	AUTO(bytes) struct bytes target = {0};

	if (fs_read_link(running->store->fd, mark, &target) < 0)
		return errno != ENOENT;
	return path_below(bytes_text(&target), own) != NULL;
}

void moment_sweep(const struct session *running)
{
	AUTO(fd) int moments = lock_all(running, false);
	AUTO(strings) struct strings ids = {0};

	best_effort(fs_list(moments,
			    &ids)); /* the next sweep tries again, and they go with the session */
	ARRAY_EACH(id, &ids) {
		AUTO(fd) int dir = fs_open_dir(moments, *id);
		AUTO(fd) int users = open_users(dir);

		if (users >= 0 && flock(users, LOCK_EX | LOCK_NB) == 0 &&
		    !may_be_needed(running, *id))
			best_effort(remove_tree(moments, *id));
	}
}

void moment_leave(struct session *session)
{
	AUTO(mem) struct session *running = session->running;

	if (!running)
		return;
	session->running = NULL;
	fd_cleanup(&session->users);
	session_cleanup(session);
	*session = *running;
	moment_sweep(session);
}

const char *moment_id(const struct session *moment)
{
	return path_name(moment->path);
}

/*
 * A session's lock file has four locks, on bytes 0 to 3. The first belongs to whoever may change
 * the session. The second is held by its sandbox, which outlives a killed ephemeral for a moment.
 * The third is shared by the throwaway runs that lie on top of it. The fourth is that of
 * moment_lock_tables.
 */
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "base/fs/lock.h"
#include "session/moment.h"
#include "session/session.h"

enum {
	BYTE_OWNER,
	BYTE_SANDBOX,
	BYTE_LENT,
	BYTE_TABLES
};

static int open_lock_file(const struct session *session)
{
	return openat(session->fd, "lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
}

int session_gone(const struct session *session, struct error *err)
{
	error_fill(err, STATUS_FAILED, 0, "session %s is gone", session->name);
	err->code = ENOENT;
	return -1;
}

/* It may have been removed or renamed since it was opened. */
static int check_still_there(const struct session *session, struct error *err)
{
	struct entry opened, named;

	if (fs_stat(session_lasting(session)->fd, "", &opened) < 0 ||
	    fs_stat(session->store->sessions, session->name, &named) < 0)
		return error_errno(err, "cannot look at session %s", session->name);
	return opened.inode == named.inode ? 0 : session_gone(session, err);
}

static int take_lock(struct session *session, bool waits, struct error *err)
{
	AUTO(fd) int fd = open_lock_file(session);
	AUTO(mem)
	char *owner = text_format("another command that is at work on session %s", session->name);
	AUTO(mem) char *sandbox = text_format("the processes of session %s to end", session->name);

	if (fd < 0 || lock_byte(fd, F_WRLCK, BYTE_OWNER, waits ? owner : NULL) < 0)
		return errno == EAGAIN ? 0
				       : error_errno(err, "cannot lock session %s", session->name);
	if (lock_byte(fd, F_WRLCK, BYTE_SANDBOX, sandbox) < 0 ||
	    lock_byte(fd, F_UNLCK, BYTE_SANDBOX, NULL) < 0)
		return error_errno(err, "cannot lock session %s", session->name);
	if (check_still_there(session, err) < 0)
		return -1;
	session->lock = fd_take(&fd);
	return 1;
}

int session_try_lock(struct session *session, struct error *err)
{
	return session->lock >= 0 ? 1 : take_lock(session, false, err);
}

int session_lock_new(struct session *session, struct error *err)
{
	return take_lock(session, true, err) < 0 ? -1 : 0;
}

static int lock_directory(int dir, const char *path, const char *name)
{
	AUTO(fd) int fd = fs_open_dir(dir, path);
	AUTO(mem)
	char *awaited =
		text_format("the lock on %s, which another commit or undo (or flock) holds", name);

	if (fd < 0)
		return fd;
	return lock_wait(fd, LOCK_EX, awaited) < 0 ? -1 : fd_take(&fd);
}

int session_take_turn(struct session *session, struct error *err)
{
	const char *workspace = session->layout.workspace;

	if (session->turn < 0)
		session->turn = lock_directory(AT_FDCWD, workspace, workspace);

	/* Some network filesystems cannot lock a directory, and the workspace may be gone. */
	bool needs_other_lock = errno == EBADF || errno == ENOLCK || errno == ENOTSUP ||
				errno == ENOSYS || !fs_is_fault(errno);

	if (session->turn < 0 && needs_other_lock)
		session->turn = lock_directory(session->store->fd, "", session->store->path);
	return session->turn < 0 ? error_errno(err, "cannot lock %s", workspace) : 0;
}

int moment_lock_tables(struct session *running, struct error *err)
{
	if (running->tables >= 0)
		return 0;

	AUTO(fd) int fd = open_lock_file(running);
	AUTO(mem)
	char *awaited = text_format("another command that is at work on session %s", running->name);

	if (fd < 0 || lock_byte(fd, F_WRLCK, BYTE_TABLES, awaited) < 0)
		return error_errno(err, "cannot lock session %s", running->name);
	running->tables = fd_take(&fd);
	return 0;
}

void session_unlock(struct session *session)
{
	fd_cleanup(session->running ? &session->running->tables : &session->tables);
	fd_cleanup(&session->turn);
	fd_cleanup(&session->lock);
}

/* Another throwaway that is starting may hold the byte for a moment, to settle the session. */
static int lock_for_lending(int fd)
{
	const int attempts = 100;

	for (int attempt = 1; lock_byte(fd, F_RDLCK, BYTE_LENT, NULL) < 0; attempt++) {
		if (errno != EAGAIN || attempt == attempts)
			return -1;
		nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
	}
	return 0;
}

int session_lend(const struct session *session, struct error *err)
{
	AUTO(fd) int fd = open_lock_file(session);

	if (fd >= 0 && lock_for_lending(fd) == 0)
		return check_still_there(session, err) < 0 ? -1 : fd_take(&fd);
	if (errno == EAGAIN)
		return error_set(err, "session %s is still running, or being discarded",
				 session->name);
	return error_errno(err, "cannot lock session %s", session->name);
}

int session_check_not_lent(const struct session *session, struct error *err)
{
	if (lock_byte(session->lock, F_WRLCK, BYTE_LENT, NULL) == 0)
		return 0;
	if (errno != EAGAIN)
		return error_errno(err, "cannot lock session %s", session->name);
	(void)error_set(err,
			"a --throwaway command, or the shell of a review, is running on session %s",
			session->name);
	err->code = EBUSY;
	return error_hint(err, "end that first");
}

int session_mark_alive(const struct session *session, struct error *err)
{
	AUTO(fd) int fd = open_lock_file(session);

	if (fd < 0 || lock_byte(fd, F_RDLCK, BYTE_SANDBOX, NULL) < 0)
		return error_errno(err, "cannot lock session %s", session->name);
	return fd_take(&fd);
}

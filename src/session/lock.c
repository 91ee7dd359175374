/*
 * A session's lock file has two locks, on bytes 0 and 1. The first belongs to whoever may change
 * the session. The second is held by its sandbox, which outlives a killed ephemeral for a moment.
 */
#include <sys/file.h>
#include <unistd.h>

#include "base/fs.h"
#include "session/session.h"

enum {
	BYTE_OWNER,
	BYTE_SANDBOX
};

static int set_lock(int fd, int command, short type, off_t byte)
{
	struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};

	return (int)TEMP_FAILURE_RETRY(fcntl(fd, command, &range));
}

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

	if (fs_stat(session->fd, "", &opened) < 0 ||
	    fs_stat(session->store->sessions, session->name, &named) < 0)
		return error_errno(err, "cannot look at session %s", session->name);
	return opened.inode == named.inode ? 0 : session_gone(session, err);
}

static int take_lock(struct session *session, int command, struct error *err)
{
	AUTO(fd) int fd = open_lock_file(session);

	if (fd < 0 || set_lock(fd, command, F_WRLCK, BYTE_OWNER) < 0)
		return errno == EAGAIN ? 0
				       : error_errno(err, "cannot lock session %s", session->name);
	if (set_lock(fd, F_OFD_SETLKW, F_WRLCK, BYTE_SANDBOX) < 0 ||
	    set_lock(fd, F_OFD_SETLK, F_UNLCK, BYTE_SANDBOX) < 0)
		return error_errno(err, "cannot lock session %s", session->name);
	if (check_still_there(session, err) < 0)
		return -1;
	session->lock = fd_take(&fd);
	return 1;
}

int session_try_lock(struct session *session, struct error *err)
{
	return session->lock >= 0 ? 1 : take_lock(session, F_OFD_SETLK, err);
}

int session_lock_new(struct session *session, struct error *err)
{
	return take_lock(session, F_OFD_SETLKW, err) < 0 ? -1 : 0;
}

static int lock_directory(int dir, const char *path)
{
	AUTO(fd) int fd = fs_open_dir(dir, path);

	return fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) < 0 ? -1 : fd_take(&fd);
}

int session_take_turn(struct session *session, struct error *err)
{
	if (session->turn < 0)
		session->turn = lock_directory(AT_FDCWD, session->layout.workspace);
	/* Some network filesystems cannot lock a directory; the store's lock then has to do. */
	if (session->turn < 0)
		session->turn = lock_directory(session->store->fd, "");
	return session->turn < 0 ? error_errno(err, "cannot lock %s", session->layout.workspace)
				 : 0;
}

void session_unlock(struct session *session)
{
	fd_cleanup(&session->turn);
	fd_cleanup(&session->lock);
}

int session_mark_alive(const struct session *session, struct error *err)
{
	AUTO(fd) int fd = open_lock_file(session);

	if (fd < 0 || set_lock(fd, F_OFD_SETLK, F_RDLCK, BYTE_SANDBOX) < 0)
		return error_errno(err, "cannot lock session %s", session->name);
	return fd_take(&fd);
}

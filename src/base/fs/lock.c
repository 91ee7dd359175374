#include "base/fs/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/notice.h"

/* The pauses double, and add up to half a second. */
enum {
	FIRST_PAUSE_MICROSECONDS = 250,
	SILENT_ATTEMPTS = 11
};

/* Gives false once it is time to say what we wait for, and to block. */
static bool pause_silently(int attempt, const char *awaited)
{
	if (attempt < SILENT_ATTEMPTS) {
		usleep((useconds_t)FIRST_PAUSE_MICROSECONDS << attempt);
		return true;
	}
	notice("waiting for %s", awaited);
	return false;
}

int lock_wait(int fd, int operation, const char *awaited)
{
	for (int attempt = 0; flock(fd, operation | LOCK_NB) < 0; attempt++) {
		if (errno != EAGAIN || (operation & LOCK_NB))
			return -1;
		if (!pause_silently(attempt, awaited))
			return (int)TEMP_FAILURE_RETRY(flock(fd, operation));
	}
	return 0;
}

int lock_byte(int fd, short type, off_t byte, const char *awaited)
{
	struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};

	for (int attempt = 0; fcntl(fd, F_OFD_SETLK, &range) < 0; attempt++) {
		if (errno != EAGAIN || !awaited)
			return -1;
		if (!pause_silently(attempt, awaited))
			return (int)TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_SETLKW, &range));
	}
	return 0;
}

/* Descriptors: closing, whole reads and writes, and passing them over a socket. */
#pragma once

#include "base/text.h"

enum {
	FD_PATH_SIZE = 32,
	FD_MESSAGE_MAX = 4
};

/* These serve as building blocks: on failure they give -1 and set errno. */

/* Closes *fd unless it is negative, and sets it to -1. Keeps errno. */
void fd_cleanup(int *fd);
/* Moves the descriptor out of an AUTO(fd) variable. */
int fd_take(int *fd);
MUST_CHECK int fd_write(int fd, const void *data, size_t size);
/* Writes to a file opened with O_APPEND; what was written of a failed write is cut off again. */
MUST_CHECK int fd_append_whole(int fd, const void *data, size_t size);
/* Fills data, unless the file ends first. Gives the number of bytes read. */
MUST_CHECK long fd_read(int fd, void *data, size_t size);
/* Adds the rest of the file to out; fails with EFBIG beyond limit bytes. */
MUST_CHECK int fd_read_all(int fd, size_t limit, struct bytes *out);
/* An unnamed file in memory that holds data, positioned at its start. */
MUST_CHECK int fd_from_memory(const void *data, size_t size);
/* "/proc/self/fd/N", written to buffer. */
const char *fd_path(int fd, char buffer[FD_PATH_SIZE]);
/* Points descriptors 0 to 2 at /dev/null, so that no reader of ours waits for this process. */
void fd_silence_standard(void);
/* Closes every descriptor above 2 but those in keep, where negative ones are passed over. */
void fd_close_others(const int *keep, size_t count);

/* One message on a SOCK_SEQPACKET socket, with up to FD_MESSAGE_MAX descriptors. */
int fd_send(int socket, const void *data, size_t size, const int *fds, size_t count);
/* Gives the message's size, 0 once the peer is gone. Unused places in fds become -1. */
long fd_receive(int socket, void *data, size_t size, int *fds, size_t count);

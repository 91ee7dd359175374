#include "cli/ui/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/fd.h"

/* A stream remembers that a write failed, but not why. */
static int failure;

static ssize_t write_out(void *unused, const char *data, size_t size)
{
	(void)unused;
	if (!failure && fd_write(STDOUT_FILENO, data, size) < 0)
		failure = errno;
	return failure ? 0 : (ssize_t)size;
}

/*
 * Otherwise the first file that we open would take the place of a closed one. A write to standard
 * output must still fail, so that one is opened for reading.
 */
static void fill_standard_descriptors(void)
{
	for (int fd = 0; fd < 3; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", fd == STDOUT_FILENO ? O_RDONLY : O_RDWR) < 0)
			_exit(STATUS_FAILED);
}

void output_begin(void)
{
	fill_standard_descriptors();
	stdout = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_out});
	if (!stdout)
		mem_exhausted();
	if (isatty(STDOUT_FILENO))
		setlinebuf(stdout);
}

int output_flush(struct error *err)
{
	fflush(stdout);
	errno = failure;
	return failure ? error_errno(err, "cannot write to standard output") : 0;
}

#include "base/failure.h"

#include <errno.h>

#include "base/fs/fs.h"

static struct error first; /* its status is 0 while there is none */

void failure_note(const struct error *err)
{
	if (first.status == 0)
		first = *err;
}

void failure_note_fault(const struct error *err)
{
	if (fs_is_fault(err->code))
		failure_note(err);
}

void failure_note_read(const char *name)
{
	int code = errno;

	if (first.status == 0)
		(void)error_errno(&first, "cannot read %s", *name ? name : "a directory");
	errno = code;
}

bool could_read(long result, const char *name)
{
	if (result < 0 && fs_is_fault(errno))
		failure_note_read(name);
	return result >= 0;
}

bool could_read_own(long result, const char *name)
{
	if (result < 0 && errno == EACCES)
		failure_note_read(name);
	return could_read(result, name);
}

bool failure_is_noted(void)
{
	return first.status != 0;
}

int failure_check(struct error *err)
{
	if (first.status == 0)
		return 0;
	*err = first;
	first.status = 0;
	return -1;
}

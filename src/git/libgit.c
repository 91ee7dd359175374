#include "git/libgit.h"

void libgit_start(void)
{
	static bool started;

	if (!started && git_libgit2_init() < 0)
		libgit_check_memory();
	started = true;
}

void libgit_check_memory(void)
{
	const git_error *last = git_error_last();

	if (last && last->klass == GIT_ERROR_NOMEMORY)
		mem_exhausted();
}

int libgit_error(struct error *err, const char *action)
{
	const git_error *last = git_error_last();

	libgit_check_memory();
	return error_set(err, "cannot %s: %s", action, last ? last->message : "libgit2 failed");
}

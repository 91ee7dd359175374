#include "git/libgit.h"

void libgit_start(void)
{
	static bool started;

	if (!started)
		git_libgit2_init();
	started = true;
}

int libgit_error(struct error *err, const char *action)
{
	const git_error *last = git_error_last();

	return error_set(err, "cannot %s: %s", action, last ? last->message : "libgit2 failed");
}

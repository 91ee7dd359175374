#include "cli/ui/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

static int64_t next_due;
static bool is_shown;

void progress_show(const char *phase, size_t done, size_t total)
{
	int64_t now = clock_monotonic();

	if (next_due == 0)
		next_due = isatty(STDERR_FILENO) ? now + SECOND / 2 : INT64_MAX;
	if (now < next_due)
		return;
	next_due = now + SECOND / 10;
	is_shown = true;
	if (total > 0)
		fprintf(stderr, "\r%s: %zu of %zu\033[K", phase, done, total);
	else
		fprintf(stderr, "\r%s: %zu\033[K", phase, done);
}

void progress_end(void)
{
	if (is_shown)
		fputs("\r\033[K", stderr);
	is_shown = false;
	next_due = 0;
}

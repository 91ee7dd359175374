/* The file of --report. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct report {
	const char *path; /* NULL if none was asked for; then these functions do nothing */
	int fd;
	bool is_shared; /* it was open when ephemeral started, as a log is, and is only added to */
	struct bytes text;
};

#define REPORT_INIT ((struct report){.fd = -1})

/* Before the command runs: a mistake in the path should not show only when it has ended. */
MUST_CHECK int report_check(const char *path, struct error *err);
/* Before any commit, which could put a link of the agent's in its place. */
MUST_CHECK int report_open(struct report *report, const char *path, struct error *err);
MUST_CHECK int report_write(struct report *report, struct error *err);
void report_cleanup(struct report *report);

/* What went wrong, filled in where it happened and printed once, by src/cli. */
#pragma once

#include <errno.h>

#include "base/mem.h"

/* Exit statuses of ephemeral's own. */
enum {
	STATUS_REFUSED = 123,
	STATUS_LIMIT = 124,
	STATUS_FAILED = 125,
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
};

/* Of fixed size and under PIPE_BUF, so that a child can send it in one write. */
struct error {
	int status;
	int code;	    /* errno, or 0 */
	char message[1536]; /* one line; may hold raw names, and is escaped when printed */
	char hint[1536];    /* what to do about it: lines that each end with a newline */
};

void error_fill(struct error *err, int status, int code, const char *format, ...) PRINTF(4);
void error_add_hint(struct error *err, const char *format, ...) PRINTF(2);
void error_add_prefix(struct error *err, const char *format, ...) PRINTF(2);

/* Whether a disk or a quota had no room. */
static inline bool error_is_full(const struct error *err)
{
	return err->code == ENOSPC || err->code == EDQUOT;
}

static inline int error_result(void)
{
	return -1;
}

/* Each of these gives -1. They are macros so that the static analyser can see that. */
#define error_set(err, ...) (error_fill(err, STATUS_FAILED, 0, __VA_ARGS__), error_result())
/* Appends ": " and the text of errno. */
#define error_errno(err, ...) (error_fill(err, STATUS_FAILED, errno, __VA_ARGS__), error_result())
/* A refusal: all is as it was. */
#define error_refuse(err, ...) (error_fill(err, STATUS_REFUSED, 0, __VA_ARGS__), error_result())
/* Adds a line of advice to an error that is filled. One that does not fit is left out whole. */
#define error_hint(err, ...) (error_add_hint(err, __VA_ARGS__), error_result())
/* Puts "CONTEXT: " before the message of an error that is filled. */
#define error_prefix(err, ...) (error_add_prefix(err, __VA_ARGS__), error_result())

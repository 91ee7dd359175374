/*
 * Failures beneath a question that is answered only yes or no, such as "are these files equal?".
 * The answer is then void. As with ferror() on a stream, the first failure is remembered, and
 * whoever acts on answers calls failure_check first. Only the main thread may use these.
 */
#pragma once

#include "base/error.h"

void failure_note(const struct error *err);
/* Only if its code is a fault: see fs_is_fault. */
void failure_note_fault(const struct error *err);
/* Notes that name could not be read, for the reason in errno. */
void failure_note_read(const char *name);
/*
 * Whether result, of a call that sets errno, is a success. A failure is noted, unless errno is an
 * answer about the file: see fs_is_fault.
 */
bool could_read(long result, const char *name);
/* The same for a file of the session's. None of those is closed to us, so that is a fault too. */
bool could_read_own(long result, const char *name);
bool failure_is_noted(void);
/* Fails if a failure was noted since the last check. */
MUST_CHECK int failure_check(struct error *err);

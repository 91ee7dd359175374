/*
 * Lookups of absolute paths on the host. While a memo is open, the kernel is asked once for each
 * path, and not at all below one that is absent. Faults are noted as by could_read, and are never
 * remembered. Only the main thread may use these.
 */
#pragma once

#include <sys/types.h>

#include "base/text.h"

struct memo {
	struct memo_entry **slots;
};

/* For a short step that changes no file and waits for nobody. One is open at a time. */
void memo_open(struct memo *memo);
void memo_cleanup(struct memo *memo);

/* The mode that lstat gives; or 0, with errno set. */
mode_t memo_lstat(const char *path);
/* The same for stat. */
mode_t memo_stat(const char *path);
/* Fills the empty names with those in the directory that path leads to, sorted. */
void memo_list(const char *path, struct strings *names);

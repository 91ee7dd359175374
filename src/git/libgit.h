/* libgit2, which is used on buffers only: it never opens a repository. */
#pragma once

#include <git2.h>

#include "base/error.h"

/* Must precede any call. It costs 10 ms the first time, so it is put off until there is work. */
void libgit_start(void);
/*
 * Must follow each call that allocates. Short of memory, libgit2 can report success with a part of
 * the result.
 */
void libgit_check_memory(void);
/* Fills err with libgit2's last complaint. Gives -1. */
int libgit_error(struct error *err, const char *action);

/* libgit2, which is used on buffers only: it never opens a repository. */
#pragma once

#include <git2.h>

#include "base/error.h"

/* Must precede any call. It costs 10 ms the first time, so it is put off until there is work. */
void libgit_start(void);
/* Fills err with libgit2's last complaint. Gives -1. */
int libgit_error(struct error *err, const char *action);

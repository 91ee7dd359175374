/* Reads a file of NAME=VALUE lines. Any part of it may be a secret, so no message quotes it. */
#pragma once

#include "config/settings.h"

/* Adds an "env" setting for each variable of text; file names it in origins and messages. */
MUST_CHECK int envfile_parse(const char *file, const char *text, size_t size,
			     struct setting_list *list, struct error *err);
/* Without may_wait, only a regular file will do. Gives 1 for such a one, 0 for a pipe, or -1. */
MUST_CHECK int envfile_read(const char *path, bool may_wait, struct setting_list *list,
			    struct error *err);

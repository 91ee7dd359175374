/* Some agents say inside a file, and not by its place, which project it belongs to. */
#pragma once

#include "base/text.h"

/* Gemini CLI's mark on a project's folder. It holds the project's path. */
#define TRANSCRIPT_MARKER ".project_root"

/* Whether a file of this name is of such a kind. */
bool transcript_names_owner(const char *name);
/* The directory that it names, or NULL. The file's offset stays. */
char *transcript_owner(int fd, const char *name);
/* False if a look at its start shows that its owner is not in dir. That is much cheaper. */
bool transcript_may_lie_in(int fd, const char *dir);

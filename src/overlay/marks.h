/* Overlayfs's marks on the entries of an upper directory. The setters give -1 and set errno. */
#pragma once

#include "base/mem.h"

#include <stdbool.h>

/* A failure of these five is noted; see base/failure.h. */
bool marks_is_opaque(int dir);
/* Whether any directory above path is opaque. */
bool marks_lies_in_opaque(int upper, const char *path);
/* Whether upper has an entry at path, or one above it that hides what lies below. */
bool marks_is_touched(int upper, const char *path);
/* Whether name began as a copy of something of the host's. */
bool marks_is_copy(int dir, const char *name);
/* The same for a file or a directory that is open. */
bool marks_has_origin(int fd);
MUST_CHECK int marks_set_origin(int fd);
MUST_CHECK int marks_set_opaque(int dir, const char *name);
/* Leaves the directory ready to hold whiteouts. */
MUST_CHECK int marks_clear_opaque(int dir, const char *name);
/* For a directory that hides nothing and holds no whiteout. */
MUST_CHECK int marks_remove_all(int dir, const char *name);
MUST_CHECK int marks_make_whiteout(int dir, const char *name);

/* Gives the copy of a file or a directory the marks that its original has. */
MUST_CHECK int marks_copy(int from_dir, const char *from_name, int to_dir, const char *to_name);

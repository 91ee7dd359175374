/* Overlayfs's marks on the entries of an upper directory. The setters give -1 and set errno. */
#pragma once

#include <stdbool.h>

bool marks_is_opaque(int dir);
/* Whether name began as a copy of something of the host's. */
bool marks_is_copy(int dir, const char *name);
int marks_set_opaque(int dir, const char *name);
/* Leaves the directory ready to hold whiteouts. */
int marks_clear_opaque(int dir, const char *name);
int marks_make_whiteout(int dir, const char *name);

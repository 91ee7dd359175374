/*
 * The extended attributes that belong to a file: user.* and POSIX ACLs. Overlayfs's own marks
 * (user.overlay.*), security labels and file capabilities are never among them.
 * On failure these give -1 and set errno.
 */
#pragma once

#include "base/text.h"

/* Adds them to out, sorted by name: each is its name, a NUL, a 32-bit size and its value. */
MUST_CHECK int attrs_read(int fd, struct bytes *out);
/* Whether a single name in dir surely has none. Only a new kernel can tell without opening it. */
bool attrs_are_absent(int dir, const char *name);
/* Whether a single name in dir has one of overlayfs's marks, or capabilities. Gives 1 or 0. */
MUST_CHECK int attrs_has_foreign(int dir, const char *name);
/*
 * Makes fd's attributes exactly those of a list from attrs_read. Gives 1 if it had to leave an ACL
 * as it is, because that names users or groups which our user namespace does not know.
 */
MUST_CHECK int attrs_write(int fd, const struct bytes *attrs);

/* What an archive may ask for, whether its manifest or a tar header says it. */
#pragma once

#include "base/error.h"
#include "snapshot/item.h"

#define check_malformed(err) error_refuse(err, "its manifest is malformed")

/* Refuses a name that is absolute, or not in its simplest form. */
MUST_CHECK int check_path(const char *path, struct error *err);
/* Refuses an extended attribute that no change may have. */
MUST_CHECK int check_attr(const char *path, const char *name, struct error *err);
/* Checks a list's last change, in itself and against those before it. */
MUST_CHECK int check_last_change(const struct snapshot_items *list, struct error *err);

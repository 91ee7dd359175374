/*
 * SQLite, for a database that an agent wrote. The library is loaded when it is first needed: linked
 * in, it would add 0.4 ms to every start.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct database {
	struct sqlite3 *handle;
};

/* Creates the file if need be. No symlink is followed, and no trigger or view of the file's runs.
 */
MUST_CHECK int database_open(struct database *database, const char *path, struct error *err);
/* Runs statements. Unless values is NULL, it gets each column of each row; NULL as "". */
MUST_CHECK int database_run(const struct database *database, struct strings *values,
			    struct error *err, const char *format, ...) PRINTF(4);
MUST_CHECK int database_attach(const struct database *database, const char *path, const char *name,
			       struct error *err);
/* Replaces all of to, in one transaction. */
MUST_CHECK int database_copy(const struct database *from, const struct database *to,
			     struct error *err);
void database_cleanup(struct database *database);

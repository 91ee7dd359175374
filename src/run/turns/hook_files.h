/* The files that make an agent run our hooks. The sandbox shows them as mounts. */
#pragma once

#include "run/helpers.h"

/* Adds them, and their variables, to what the sandbox gets. */
MUST_CHECK int hook_files_show(struct helpers *helpers, const struct launch *launch,
			       struct error *err);
/*
 * After the run: removes their mount points from the session's private directories. A later run
 * without hooks would take those for empty settings.
 */
void hook_files_clear(const struct turn_hook_files *files, const struct session *session);

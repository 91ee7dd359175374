/* The values that a profile can name as ${name}, besides the environment's. */
#pragma once

#include "base/layout.h"

/* The name that Claude Code gives a directory's folder under "projects". */
char *placeholder_dashed(const char *path) __attribute__((returns_nonnull));
/* Adds NAME=VALUE for each. common_dir is the repository's, or NULL. */
void placeholders_make(struct strings *locals, const struct layout *layout, const char *cwd,
		       const char *common_dir, const struct strings *profiles);
/* Adds only workspace_id. */
void placeholders_add_id(struct strings *locals, const char *workspace);

/*
 * Outside a sandbox, ephemeral runs nothing that a session can write: an activated virtual
 * environment puts the workspace first on PATH. Each function notes a fault; see base/failure.h.
 */
#pragma once

#include "base/layout.h"
#include "base/text.h"

/* Where programs are sought if PATH says nothing. */
#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin"

/* From now on, nothing at or below path is run. */
void programs_distrust(const char *path);
/* The same for the workspace, and for all that a commit or the command itself writes for real. */
void programs_distrust_layout(const struct layout *layout);
const struct strings *programs_distrusted(void);
/* Whether the way to an absolute path leads through such a place of this layout's, at any hop. */
bool programs_is_writable(const struct layout *layout, const char *path);

/* Adds the changes, as struct process takes them, that take those places out of PATH and its like.
 */
void programs_clean_environment(struct strings *changes);
/* The path of the program that the cleaned PATH has for name, or NULL. */
char *programs_find(const char *name);
/* The first word of a shell command that names a file in those places, or NULL. */
char *programs_find_distrusted(const char *command);
/* PATH for a sandbox of ephemeral's own: what a session can write to inside comes last. */
char *programs_path_for_view(const struct layout *layout);

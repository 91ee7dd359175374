/* Shows, read-only, what it takes to start the user's programs where no other rule does. */
#pragma once

#include "policy/draft.h"

/* search_path is the PATH that the command will have. Runs after all other rules were added. */
void program_paths_add_rules(struct draft *draft, const char *search_path, const char *program,
			     const char *cwd);

/* For a program that is called by path and lies at target: its environment, or its own directory.
 */
void program_paths_add_installation(struct draft *draft, const char *path, const char *target);
/* For a program that is shown: the libraries beside a binary, or a script's interpreter. */
void program_paths_add_needs(struct draft *draft, const char *path, bool is_binary);
/* The symlinks on the way to a file that is shown. */
void program_paths_add_links(struct draft *draft, const struct route *route);
/* Whether a directory holds too much to be shown unasked. */
bool program_paths_is_too_wide(const struct draft *draft, const char *path);

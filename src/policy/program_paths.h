/* Shows, read-only, what it takes to start the user's programs where no other rule does. */
#pragma once

#include "policy/draft.h"

/* search_path is the PATH that the command will have. Runs after all other rules were added. */
void program_paths_add_rules(struct draft *draft, const char *search_path, const char *program,
			     const char *cwd);

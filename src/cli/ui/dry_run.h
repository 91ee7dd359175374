/* Prints a commit's plan on standard output, a path a line. */
#pragma once

#include "cli/ui/ignored_files.h"
#include "commit/branch/branch.h"

void dry_run_print(const struct commit_plan *plan, const struct ignored_files *ignored);
void dry_run_print_branch(const struct commit_plan *plan, const struct branch_plan *branch,
			  const struct ignored_files *ignored);

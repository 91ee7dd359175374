/* What a session did to git, in the lines that stand in for the files of git directories. */
#pragma once

#include "review/summary/grid.h"

/* Adds a GRID_REF line for each moved ref and index, and one for each repository's other files. */
void git_summary_describe(struct grid *grid, const struct selection *selection,
			  const struct deltas *deltas);
/* The same for each store of another version control system. */
void git_summary_add_stores(struct grid *grid, const struct selection *selection);
/* An entry for each selected ref that conflicts, and one for each that is sensitive. */
void git_summary_list_concerns(struct grid *conflicts, struct grid *sensitive,
			       const struct selection *selection);

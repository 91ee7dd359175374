/* The paths of git's content that the summary names, because its changes do not say all about them.
 */
#pragma once

#include "changes/content/content.h"
#include "changes/selection.h"
#include "review/summary/fold.h"
#include "review/summary/grid.h"

struct content_rows {
	struct rows *named;
	struct grid *sensitive; /* gets an entry for each such path */
	struct grid
		*mentions; /* gets a line for those that are usual: earlier and fetched versions */
	bool is_unfolded;  /* then those are named too */
};

void content_rows_collect(const struct content_rows *out, const struct selection *selection);
/* Adds the entry of a row that stands for one path. */
struct grid_line *content_rows_add_line(struct grid *grid, const struct changes *changes,
					const struct row *row);

/* The paths in which the contenders differ, with a column for each contender. */
#pragma once

#include "review/lineup/aligned.h"
#include "review/lineup/lineup.h"

/*
 * Fills the table with at most room rows below its heading, folded by directory; room is 3 or more.
 * With is_numbered, the columns are headed "#1", "#2" in place of the names.
 */
void differences_tabulate(struct aligned *table, const struct lineup *lineup, size_t room,
			  bool is_numbered);

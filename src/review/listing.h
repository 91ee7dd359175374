/* The table of ephemeral list. */
#pragma once

#include <stdio.h>

#include "review/figures.h"

enum listing_column {
	LISTING_SESSION,
	LISTING_STATE,
	LISTING_SINCE,
	LISTING_COMMAND,
	LISTING_BRANCH,
	LISTING_CHANGES,
	LISTING_SIZE,
	LISTING_PORTS,
	LISTING_WORKSPACE,
	LISTING_TASK,
	LISTING_COLUMN_COUNT
};

struct listing {
	struct strings cells[LISTING_COLUMN_COUNT]; /* escaped */
};

/* Without a task, the command stands in for it. */
void listing_add(struct listing *listing, const struct session *session,
		 const struct figures *figures, const char *task);
/* Columns are cut, or left out, to fit width unless that is 0. */
void listing_print(const struct listing *listing, size_t width, FILE *out);
void listing_cleanup(struct listing *listing);

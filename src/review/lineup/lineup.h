/* Several states of one workspace side by side: the figures of each, and where they differ. */
#pragma once

#include "changes/selection.h"
#include "review/figures.h"

/* How the command of --check ended. */
struct check_outcome {
	bool has_run;
	int status;
	int64_t duration;
};

struct contender {
	const struct selection *selection; /* borrowed */
	char *name;			   /* "brisk-otter", or "brisk-otter@3" */
	struct figures figures;
	size_t commits, ignored;
	/* A line for each thing that the summary would flag. They are not escaped. */
	struct strings sensitive, conflicts, notices;
	struct check_outcome check;
};

/* What one contender did to a path. */
struct lineup_cell {
	const struct change *change; /* NULL if it left the path alone */
	size_t version;		     /* from 1; equal results have the same */
};

struct lineup_path {
	const char *path;
	struct lineup_cell *cells; /* for each contender */
	size_t versions;
	bool is_same; /* all of them changed it, with one result */
};

struct lineup {
	struct contender *items;
	size_t count, capacity;
	struct {
		struct lineup_path *items; /* in tree order; none of git's own or ignored ones */
		size_t count, capacity;
	} paths;
};

void lineup_add(struct lineup *lineup, const struct selection *selection);
/* Finds the paths, once all contenders are there. A fault is noted. */
void lineup_compare(struct lineup *lineup);
void lineup_cleanup(struct lineup *lineup);

/* "passed in 1.2s", "exit 1 in 2m 5s" */
void check_outcome_describe(struct bytes *out, const struct check_outcome *check);

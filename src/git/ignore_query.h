/* Asks the host's git about one path after another whether it ignores that, with one process. */
#pragma once

#include "git/dialogue.h"

struct ignore_query {
	/*
	 * With the index, a path is not ignored if something at or below it is tracked. That costs
	 * a reading of the index, and a pass over it for each question.
	 */
	bool with_index;
	char *work_tree;
	struct dialogue dialogue;
};

#define IGNORE_QUERY_INIT ((struct ignore_query){0})

/* name is relative to work_tree, and need not exist. What git cannot answer is not ignored. */
bool ignore_query_ask(struct ignore_query *query, const char *work_tree, const char *name,
		      bool is_dir);
void ignore_query_cleanup(struct ignore_query *query);

/* The selected changes on one screen, most important first. Bulk is folded and counted. */
#pragma once

#include <stdio.h>

#include "changes/selection.h"

struct summary_style {
	size_t width, height; /* 0: not a terminal */
	bool color;
	bool unfolded;		      /* a line for every change, however many there are */
	const struct path_set *named; /* absolute paths that the user asked for, which are opened */
};

void summary_print(const struct selection *selection, const struct summary_style *style, FILE *out);

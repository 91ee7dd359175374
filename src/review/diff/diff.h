/* The forms of "ephemeral diff". */
#pragma once

#include <stdio.h>

#include "review/diff/scope.h"
#include "review/diff/word_diff.h"

enum diff_form {
	DIFF_EXACT,    /* a patch for git apply. What that would refuse is in it as comments */
	DIFF_READABLE, /* for a terminal: escaped, and with modes, sizes and reasons in place */
	DIFF_STAT,     /* a line for each file, never folded, and the totals */
};

struct diff_output {
	FILE *out;
	enum diff_form form;
	bool color;
	struct hunk_rules rules;
	enum word_form words;
};

/* It notes in the scope what it leaves out, and stops if the stream fails. */
MUST_CHECK int diff_write(struct scope *scope, const struct diff_output *output, struct error *err);

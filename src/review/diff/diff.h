/*
 * The forms of "ephemeral diff". Each notes in the scope what it leaves out, and stops if out
 * fails.
 */
#pragma once

#include <stdio.h>

#include "review/diff/scope.h"

/* A patch for git apply. What that would refuse is in it as comments, to be read. */
MUST_CHECK int diff_write_exact(struct scope *scope, FILE *out, struct error *err);
/* For a terminal: escaped, and with modes, sizes and reasons in place. */
void diff_write_readable(struct scope *scope, FILE *out, bool color);
/* A line for each file, never folded, and the totals. */
void diff_write_stat(const struct scope *scope, FILE *out, bool color);

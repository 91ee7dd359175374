/* The object that status --json prints for several sessions. */
#pragma once

#include <stdio.h>

#include "review/lineup/lineup.h"

void lineup_json_print(const struct lineup *lineup, const char *check_command, FILE *stream);
/* Adds the member "check", if one has run. */
void lineup_json_add_check(struct bytes *out, const struct check_outcome *check,
			   const char *command);

/* The object that status --json prints, hooks read and --report writes. */
#pragma once

#include <stdio.h>

#include "review/lineup/lineup.h"

/* Adds the object and a newline. It names state as the session's. with_exit adds exit_status. */
MUST_CHECK int json_describe(const struct selection *selection, enum session_state state,
			     bool with_exit, struct bytes *out, struct error *err);
/* Writes it without holding it whole, with the result of a check if that has run. */
void json_print(const struct selection *selection, const struct check_outcome *check,
		const char *check_command, FILE *stream);
/* The object of diff --json. old is NULL where the old side is the host's. */
void json_print_diff(const struct selection *selection, const struct session *old, FILE *stream);

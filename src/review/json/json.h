/* The object that status --json prints, hooks read and --report writes. */
#pragma once

#include <stdio.h>

#include "changes/selection.h"

/* Adds the object and a newline. It names state as the session's. with_exit adds exit_status. */
MUST_CHECK int json_describe(const struct selection *selection, enum session_state state,
			     bool with_exit, struct bytes *out, struct error *err);
/* Writes it without holding it whole. */
void json_print(const struct selection *selection, FILE *stream);

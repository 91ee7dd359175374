/* The object that status --json prints, hooks read and --report writes. */
#pragma once

#include <stdio.h>

#include "changes/changes.h"

/* Adds the object, with the selected changes, and a newline. With_exit adds exit_status. */
MUST_CHECK int json_describe(const struct changes *changes, bool with_exit, struct bytes *out,
			     struct error *err);
/* Writes it without holding it whole. */
void json_print(const struct changes *changes, FILE *stream);

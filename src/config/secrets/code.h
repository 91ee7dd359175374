/*
 * The secrets in a script or in prose. Only a plain literal counts, since a guard is full of
 * patterns for secrets, and "token=token" in a call must go on working.
 */
#pragma once

#include "base/text.h"

struct literal {
	const char *start, *end;
};

/* Whether the word, which lies in text, is a token by itself. */
bool code_is_token(const char *text, const char *word, size_t size);
/* Finds a secret that is assigned to the name which ends at after. */
bool code_find_value(const char *name, const char *after, struct literal *value);

/* Where a value ends, in a text that ends with a NUL. Each gives the place after it. */
#pragma once

#include <string.h>

#include "base/text.h"

#define SPACES " \t"
#define QUOTES "\"'"

enum {
	VALUE_LIMIT = 16 << 10 /* of one that goes on over several lines, as a private key does */
};

static inline bool is_one_of(char letter, const char *letters)
{
	return letter && strchr(letters, letter);
}

/* One word of the shell's. Within outer quotes, as in an alias, it also ends with those. */
const char *extent_of_shell_word(const char *at, char outer_quote);
/* What follows KEY = in a file of settings. */
const char *extent_of_value(const char *at, bool is_gits);

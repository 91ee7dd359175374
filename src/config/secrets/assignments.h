/* Finds the secrets that are given to a name: a variable, a key, an option or a header. */
#pragma once

#include "config/secrets/scan.h"

/* If word is the name of a secret, notes that and gives its end; otherwise NULL. */
const char *assignments_take(struct scan *scan, const char *word, const char *word_end);

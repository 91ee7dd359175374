/* What a variable holds inside in place of a secret. */
#pragma once

#include "base/text.h"

/*
 * It has the value's length, well-known prefix, punctuation and kind of alphabet, since programs
 * check those. All else comes from the name alone, so it is the same in every run.
 */
char *placeholder_make(const char *name, const char *value) __attribute__((returns_nonnull));

/* What the attributes of a work tree on the host say of its files. */
#pragma once

#include "base/text.h"

/*
 * Adds an entry to found for each of the attributes that is set for one of names: the name, then
 * a NUL and the value. Each of names ends with a NUL, and attributes with NULL.
 */
void attributes_find(const char *tree, const struct bytes *names, const char *const *attributes,
		     struct strings *found);
const char *attributes_value(const char *entry);

#define ATTRIBUTES(...) ((const char *const[]){__VA_ARGS__, NULL})

/*
 * Adds the members of a JSON object to its text, which so far ends with "{" or with a member. It is
 * all ASCII, so that it is as safe on a terminal as in a pipe.
 */
#pragma once

#include "base/text.h"

void field_key(struct bytes *out, const char *key);
void field_text(struct bytes *out, const char *key, const char *text);
void field_flag(struct bytes *out, const char *key, bool flag);
void field_number(struct bytes *out, const char *key, uint64_t number);
void field_list(struct bytes *out, const char *key, const struct strings *list);
void field_base64(struct bytes *out, const char *key, const char *data, size_t size);
/* With KEY_base64 beside it where it is not UTF-8. */
void field_path(struct bytes *out, const char *key, const char *path);

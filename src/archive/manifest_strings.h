/* Decodes the strings of an untrusted manifest. Each gives false for one that is malformed. */
#pragma once

#include "snapshot/item.h"

/* Undoes the %XX escapes. */
bool decode_bytes(const char *text, struct bytes *out);
/* The same, for what may hold no NUL. */
bool decode_text(const char *text, char **out);
bool decode_octal(const char *text, uint32_t *number);
bool decode_is_hash(const char *text);
/* Sets a version's size and hash; hash may be NULL, which is malformed. */
bool decode_content(int64_t size, const char *hash, struct fingerprint *fingerprint);

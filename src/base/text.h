/* Byte strings: C strings on the heap, a growable buffer, and a list of strings. */
#pragma once

#include "base/mem.h"

char *text_copy(const char *text) __attribute__((returns_nonnull));
/* NULL stays NULL. */
char *text_copy_optional(const char *text);
char *text_copy_n(const char *text, size_t length) __attribute__((returns_nonnull));
char *text_format(const char *format, ...) PRINTF(1) __attribute__((returns_nonnull));
/* Two null pointers are equal. */
bool text_equal(const char *a, const char *b);
/* What follows prefix in text, or NULL if text does not start with it. */
const char *text_after(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* Writes new over each old in data. The two are equally long, and not empty. Gives whether there
 * was one. */
bool text_overwrite(char *data, size_t size, const char *old, const char *new);

/* Zero-initialised is empty. Once anything was added, a NUL follows the data. */
struct bytes {
	char *data;
	size_t size, capacity;
};

void bytes_add(struct bytes *bytes, const void *data, size_t size);
void bytes_add_text(struct bytes *bytes, const char *text);
/* Adds text with its NUL, as one field of a NUL-separated list. */
void bytes_add_field(struct bytes *bytes, const char *text);
void bytes_printf(struct bytes *bytes, const char *format, ...) PRINTF(2);
void bytes_truncate(struct bytes *bytes, size_t size);
/* The data as a C string; never NULL. */
const char *bytes_text(const struct bytes *bytes);
bool bytes_equal(const struct bytes *a, const struct bytes *b);
/* The field at *offset, cut off in place at separator; NULL at the end. Advances *offset. */
char *bytes_next(struct bytes *bytes, size_t *offset, char separator);
void bytes_cleanup(struct bytes *bytes);

/* Owns its strings. Once anything was added, items ends with NULL and can serve as an argv. */
struct strings {
	char **items;
	size_t count, capacity;
};

void strings_add(struct strings *strings, const char *text);
/* Like strings_add, but takes over text. */
void strings_take(struct strings *strings, char *text);
/* Likewise, unless the list has it already. */
void strings_take_once(struct strings *strings, char *text);
void strings_add_all(struct strings *strings, const char *const *list);
bool strings_contain(const struct strings *strings, const char *text);
void strings_sort(struct strings *strings);
/* In a sorted list, the item that equals text; or NULL. */
const char *strings_find(const struct strings *strings, const char *text);
/* In a sorted list, how many items come before text. */
size_t strings_rank(const struct strings *strings, const char *text);
/* strings_contain for a sorted list. */
bool strings_search(const struct strings *strings, const char *text);
void strings_cleanup(struct strings *strings);

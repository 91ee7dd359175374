#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

char *text_copy(const char *text)
{
	return text_copy_n(text, strlen(text));
}

char *text_copy_optional(const char *text)
{
	return text ? text_copy(text) : NULL;
}

char *text_copy_n(const char *text, size_t length)
{
	char *copy = mem_resize(NULL, length + 1, 1);

	memcpy(copy, text, length);
	copy[length] = '\0';
	return copy;
}

char *text_format(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		mem_exhausted();
	va_end(args);
	return text;
}

bool text_equal(const char *a, const char *b)
{
	return a && b ? *a == *b && strcmp(a, b) == 0 : a == b;
}

const char *text_after(const char *text, const char *prefix)
{
	/* The usual answer, and parsers ask at every byte. */
	if (*prefix && *text != *prefix)
		return NULL;

	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);

	return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool text_overwrite(char *data, size_t size, const char *old, const char *new)
{
	size_t length = strlen(old);
	bool had_one = false;

	for (char *found; size > 0 && (found = memmem(data, size, old, length)); had_one = true) {
		memcpy(found, new, length); // NOLINT(bugprone-not-null-terminated-result)
		size -= (size_t)(found - data) + length;
		data = found + length;
	}
	return had_one;
}

void bytes_add(struct bytes *bytes, const void *data, size_t size)
{
	if (!bytes->data || bytes->size + size >= bytes->capacity) {
		bytes->capacity = bytes->size + bytes->size / 2 + size + 64;
		bytes->data = mem_resize(bytes->data, bytes->capacity, 1);
	}
	if (size > 0)
		memcpy(bytes->data + bytes->size, data, size);
	bytes->size += size;
	bytes->data[bytes->size] = '\0';
}

void bytes_add_text(struct bytes *bytes, const char *text)
{
	bytes_add(bytes, text, strlen(text));
}

void bytes_add_field(struct bytes *bytes, const char *text)
{
	bytes_add(bytes, text, strlen(text) + 1);
}

void bytes_printf(struct bytes *bytes, const char *format, ...)
{
	va_list args;
	char usual[256];
	AUTO(mem) char *longer = NULL;

	va_start(args, format);
	int length = vsnprintf(usual, sizeof(usual), format, args);
	va_end(args);
	if (length >= (int)sizeof(usual)) {
		va_start(args, format);
		length = vasprintf(&longer, format, args);
		va_end(args);
	}
	if (length < 0)
		mem_exhausted();
	bytes_add(bytes, longer ? longer : usual, (size_t)length);
}

void bytes_truncate(struct bytes *bytes, size_t size)
{
	if (size < bytes->size) {
		bytes->size = size;
		bytes->data[size] = '\0';
	}
}

const char *bytes_text(const struct bytes *bytes)
{
	return bytes->data ? bytes->data : "";
}

bool bytes_equal(const struct bytes *a, const struct bytes *b)
{
	return a->size == b->size && memcmp(bytes_text(a), bytes_text(b), a->size) == 0;
}

char *bytes_next(struct bytes *bytes, size_t *offset, char separator)
{
	if (*offset >= bytes->size)
		return NULL;

	char *field = bytes->data + *offset;
	char *end = memchr(field, separator, bytes->size - *offset);

	if (end)
		*end = '\0';
	*offset = end ? (size_t)(end - bytes->data) + 1 : bytes->size;
	return field;
}

void bytes_cleanup(struct bytes *bytes)
{
	free(bytes->data);
	*bytes = (struct bytes){0};
}

void strings_take(struct strings *strings, char *text)
{
	*ARRAY_PUSH(strings) = text;
	*ARRAY_PUSH(strings) = NULL;
	strings->count--;
}

void strings_add(struct strings *strings, const char *text)
{
	strings_take(strings, text_copy(text));
}

void strings_take_once(struct strings *strings, char *text)
{
	if (strings_contain(strings, text))
		free(text);
	else
		strings_take(strings, text);
}

void strings_add_all(struct strings *strings, const char *const *list)
{
	for (; list && *list; list++)
		strings_add(strings, *list);
}

bool strings_contain(const struct strings *strings, const char *text)
{
	ARRAY_EACH(item, strings)
		if (strcmp(*item, text) == 0)
			return true;
	return false;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(struct strings *strings)
{
	mem_sort(strings->items, strings->count, sizeof(char *), compare_strings);
}

const char *strings_find(const struct strings *strings, const char *text)
{
	char *const *found = strings->count == 0 ? NULL
						 : bsearch(&text, strings->items, strings->count,
							   sizeof(char *), compare_strings);

	return found ? *found : NULL;
}

size_t strings_rank(const struct strings *strings, const char *text)
{
	size_t low = 0, high = strings->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(strings->items[middle], text) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool strings_search(const struct strings *strings, const char *text)
{
	return strings_find(strings, text) != NULL;
}

void strings_cleanup(struct strings *strings)
{
	ARRAY_EACH(item, strings)
		free(*item);
	free(strings->items);
	*strings = (struct strings){0};
}

#include "review/json/fields.h"

#include <inttypes.h>
#include <nettle/base64.h>
#include <string.h>

#include "base/escape.h"

enum {
	REPLACEMENT_CHARACTER = 0xfffd
};

static void add_point(struct bytes *out, uint32_t point)
{
	if (point == '"' || point == '\\')
		bytes_printf(out, "\\%c", (int)point);
	else if (point < 0x10000)
		bytes_printf(out, "\\u%04x", point);
	else
		bytes_printf(out, "\\u%04x\\u%04x", 0xd7c0 + (point >> 10),
			     0xdc00 + (point & 0x3ff));
}

/* Gives false if a byte that is not UTF-8 had to be replaced. */
static bool add_string(struct bytes *out, const char *text)
{
	bool is_exact = true;

	if (!text) {
		bytes_add_text(out, "null");
		return true;
	}
	bytes_add_text(out, "\"");
	for (;;) {
		size_t length = 0;
		uint32_t point;

		while (text[length] >= ' ' && text[length] <= '~' && text[length] != '"' &&
		       text[length] != '\\')
			length++;
		bytes_add(out, text, length);
		text += length;
		if (!*text)
			break;
		length = utf8_decode(text, strnlen(text, 4), &point);
		add_point(out, length ? point : REPLACEMENT_CHARACTER);
		is_exact &= length > 0;
		text += length ? length : 1;
	}
	bytes_add_text(out, "\"");
	return is_exact;
}

void field_key(struct bytes *out, const char *key)
{
	bytes_add_text(out, out->data[out->size - 1] == '{' ? "\"" : ", \"");
	bytes_add_text(out, key);
	bytes_add_text(out, "\": ");
}

void field_text(struct bytes *out, const char *key, const char *text)
{
	field_key(out, key);
	add_string(out, text);
}

void field_flag(struct bytes *out, const char *key, bool flag)
{
	field_key(out, key);
	bytes_add_text(out, flag ? "true" : "false");
}

void field_number(struct bytes *out, const char *key, uint64_t number)
{
	field_key(out, key);
	bytes_printf(out, "%" PRIu64, number);
}

void field_list(struct bytes *out, const char *key, const struct strings *list)
{
	field_key(out, key);
	bytes_add_text(out, "[");
	ARRAY_EACH(item, list) {
		bytes_add_text(out, item == list->items ? "" : ", ");
		add_string(out, *item);
	}
	bytes_add_text(out, "]");
}

void field_base64(struct bytes *out, const char *key, const char *data, size_t size)
{
	AUTO(mem) char *full_key = text_format("%s_base64", key);
	AUTO(mem) char *encoded = mem_zeroed(BASE64_ENCODE_RAW_LENGTH(size) + 1, 1);

	base64_encode_raw(encoded, size, (const uint8_t *)data);
	field_text(out, full_key, encoded);
}

void field_path(struct bytes *out, const char *key, const char *path)
{
	field_key(out, key);
	if (!add_string(out, path))
		field_base64(out, key, path, strlen(path));
}

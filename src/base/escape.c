#include "base/escape.h"

#include <stdlib.h>
#include <string.h>

#include "base/path.h"

size_t utf8_decode(const char *data, size_t size, uint32_t *point)
{
	static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
	const unsigned char *byte = (const unsigned char *)data;

	if (size == 0)
		return 0;
	*point = byte[0];
	if (byte[0] < 0x80)
		return 1;
	if (byte[0] < 0xc0 || byte[0] >= 0xf8)
		return 0;

	size_t length = 2 + (byte[0] >= 0xe0) + (byte[0] >= 0xf0);

	if (length > size)
		return 0;
	*point &= 0xffU >> (length + 1);
	for (size_t i = 1; i < length; i++) {
		if ((byte[i] & 0xc0) != 0x80)
			return 0;
		*point = *point << 6 | (byte[i] & 0x3f);
	}
	if (*point < least[length] || *point > 0x10ffff || (*point >= 0xd800 && *point <= 0xdfff))
		return 0;
	return length;
}

bool utf8_is_valid(const char *text)
{
	uint32_t point;

	for (size_t left = strlen(text), length; left > 0; text += length, left -= length) {
		length = utf8_decode(text, left, &point);
		if (length == 0)
			return false;
	}
	return true;
}

static bool is_unsafe(uint32_t point)
{
	static const uint32_t ranges[][2] = {
		{0x00, 0x1f},	    /* C0 controls */
		{0x7f, 0x9f},	    /* DEL and C1 controls */
		{0xad, 0xad},	    /* soft hyphen */
		{0x61c, 0x61c},	    /* Arabic letter mark */
		{0x200b, 0x200f},   /* zero widths, direction marks */
		{0x2028, 0x202e},   /* line separators, bidi embeddings and overrides */
		{0x2060, 0x206f},   /* invisible operators, bidi isolates */
		{0xfeff, 0xfeff},   /* byte order mark */
		{0xfff9, 0xfffb},   /* annotations */
		{0xe0000, 0xe007f}, /* tags, which can spell out hidden text */
	};

	for (size_t i = 0; i < LENGTH(ranges) && point >= ranges[i][0]; i++)
		if (point <= ranges[i][1])
			return true;
	return false;
}

void escape_add(struct bytes *out, const char *data, size_t size)
{
	bytes_add(out, "", 0);
	while (size > 0) {
		uint32_t point;
		size_t length = utf8_decode(data, size, &point);

		if (length > 0 && !is_unsafe(point))
			bytes_add(out, data, length);
		else if (length > 1)
			bytes_printf(out, "\\u{%04X}", point);
		else if (*data == '\n')
			bytes_add_text(out, "\\n");
		else if (*data == '\t')
			bytes_add_text(out, "\\t");
		else if (*data == '\r')
			bytes_add_text(out, "\\r");
		else
			bytes_printf(out, "\\x%02x", (unsigned char)*data);
		length += length == 0;
		data += length;
		size -= length;
	}
}

char *escape_text(const char *text)
{
	struct bytes out = {0};

	escape_add(&out, text, strlen(text));
	return out.data;
}

static void add_utf8(struct bytes *out, unsigned point)
{
	static const unsigned char leads[] = {0xc0, 0xe0, 0xf0};
	int more = (point >= 0x800) + (point >= 0x10000);

	bytes_add(out, &(char){(char)(leads[more] | point >> 6 * (more + 1))}, 1);
	for (; more >= 0; more--)
		bytes_add(out, &(char){(char)(0x80 | (point >> 6 * more & 0x3f))}, 1);
}

/* Gives how many bytes spell prefix, that many hex digits and suffix there; 0 if they do not. */
static size_t read_hex(const char *text, const char *prefix, size_t digits, const char *suffix,
		       unsigned *value)
{
	const char *number = text_after(text, prefix);

	if (!number || strspn(number, "0123456789abcdefABCDEF") < digits ||
	    !text_after(number + digits, suffix))
		return 0;

	AUTO(mem) char *alone = text_copy_n(number, digits);

	*value = (unsigned)strtoul(alone, NULL, 16);
	return strlen(prefix) + digits + strlen(suffix);
}

/* Adds the first character that shown stands for. Gives how many bytes that took. */
static size_t undo_one(struct bytes *out, const char *shown)
{
	static const char *const letters[][2] = {{"\\n", "\n"}, {"\\t", "\t"}, {"\\r", "\r"}};
	unsigned value = 0;
	size_t length = read_hex(shown, "\\x", 2, "", &value);

	if (value > 0) {
		bytes_add(out, &(char){(char)value}, 1);
		return length;
	}
	for (size_t digits = 4; digits <= 5; digits++) {
		length = read_hex(shown, "\\u{", digits, "}", &value);
		if (length > 0 && value >= 0x80) {
			add_utf8(out, value);
			return length;
		}
	}
	for (size_t i = 0; i < LENGTH(letters); i++) {
		if (text_after(shown, letters[i][0])) {
			bytes_add_text(out, letters[i][1]);
			return 2;
		}
	}
	bytes_add(out, shown, 1);
	return 1;
}

char *escape_undo(const char *shown)
{
	struct bytes out = {0};

	bytes_add(&out, "", 0);
	while (*shown)
		shown += undo_one(&out, shown);
	return out.data;
}

char *escape_shell(const char *text)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-./+=:,@%";
	struct bytes out = {0};

	if (*text && text[strspn(text, plain)] == '\0')
		return text_copy(text);
	bytes_add_text(&out, "'");
	for (; *text; text++) {
		if (*text == '\'')
			bytes_add_text(&out, "'\\''");
		else
			bytes_add(&out, text, 1);
	}
	bytes_add_text(&out, "'");
	return out.data;
}

char *escape_path(const char *home, const char *path)
{
	const char *in_home = path_below(path, home);
	AUTO(mem) char *name = text_format("%s%s", in_home ? "~/" : "", in_home ? in_home : path);

	return escape_text(name);
}

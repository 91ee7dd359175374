#include "review/columns.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

#include "base/escape.h"

enum {
	TAB_STOP = 8
};

/* The text is UTF-8 whatever the user's locale is, so that is what it must be measured in. */
static size_t point_width(uint32_t point)
{
	static locale_t utf8;

	if (point < 0x80)
		return 1;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	if (!utf8)
		utf8 = LC_GLOBAL_LOCALE;

	locale_t usual = uselocale(utf8);
	int width = wcwidth((wchar_t)point);

	uselocale(usual);
	return width < 0 ? 1 : (size_t)width;
}

/* Moves *text past one character, and gives its width. */
static size_t advance(const char **text)
{
	uint32_t point;
	size_t length = utf8_decode(*text, strnlen(*text, 4), &point);

	*text += length ? length : 1;
	return length ? point_width(point) : 1;
}

size_t columns_width(const char *text)
{
	size_t width = 0;

	while (*text)
		width += advance(&text);
	return width;
}

size_t columns_fit(const char *text, size_t width)
{
	const char *end = text;

	for (size_t used = 0; *end;) {
		const char *next = end;

		used += advance(&next);
		if (used > width)
			break;
		end = next;
	}
	return (size_t)(end - text);
}

void columns_add_elided(struct bytes *out, const char *text, size_t width)
{
	size_t left = columns_width(text);

	if (left <= width || width < 4) {
		bytes_add(out, text, columns_fit(text, width));
		return;
	}

	/* The end of a path says more than its start. */
	size_t head = (width - 3) / 3;

	bytes_add(out, text, columns_fit(text, head));
	bytes_add_text(out, "...");
	while (left > width - 3 - head)
		left -= advance(&text);
	bytes_add_text(out, text);
}

void columns_add_content(struct bytes *out, const char *data, size_t size)
{
	for (;;) {
		const char *tab = memchr(data, '\t', size);
		size_t length = tab ? (size_t)(tab - data) : size, start = out->size;

		escape_add(out, data, length);
		if (!tab)
			return;
		bytes_add(out, "        ", TAB_STOP - columns_width(out->data + start) % TAB_STOP);
		data += length + 1;
		size -= length + 1;
	}
}

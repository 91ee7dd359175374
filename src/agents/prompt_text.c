#include "agents/prompt_text.h"

#include <string.h>

#include "base/escape.h"

#define BLANKS " \t\n"
#define REPLACEMENT "\xef\xbf\xbd"

static bool is_control(uint32_t point)
{
	return (point < ' ' && point != '\n' && point != '\t') || (point >= 0x7f && point < 0xa0);
}

int prompt_text_clean(const char *text, struct bytes *out, struct error *err)
{
	AUTO(bytes) struct bytes clean = {0};

	for (const char *end = text + strlen(text); text < end;) {
		uint32_t point = 0;
		size_t length = utf8_decode(text, (size_t)(end - text), &point);

		if (length == 0)
			bytes_add_text(&clean, REPLACEMENT);
		else if (!is_control(point))
			bytes_add(&clean, text, length);
		text += length > 0 ? length : 1;
	}
	if (clean.size > PROMPT_LIMIT)
		return error_set(err, "the prompt is too long: over %d bytes", PROMPT_LIMIT);

	const char *start = bytes_text(&clean) + strspn(bytes_text(&clean), BLANKS);

	if (!*start)
		return error_set(err, "the prompt is empty");
	if (*start == '/' || *start == '!')
		bytes_add_text(out, "Message: ");
	bytes_add_text(out, clean.data);
	return 0;
}

char *prompt_text_shorten(const char *text)
{
	if (!text)
		return NULL;
	text += strspn(text, BLANKS);

	size_t length = strnlen(text, TASK_LIMIT);

	while (length > 0 && (text[length] & 0xc0) == 0x80)
		length--;
	return text_copy_n(text, length);
}

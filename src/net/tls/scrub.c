#include "net/tls/scrub.h"

#include <ctype.h>
#include <nettle/base64.h>
#include <string.h>

enum spelling_form {
	FORM_AS_IT_IS,
	FORM_JSON,
	FORM_JSON_WITH_SLASHES,
	FORM_URL,
	/* Base64 works in groups of three bytes, and the secret may start at any of them. */
	FORM_BASE64,
	FORM_BASE64_AFTER_ONE,
	FORM_BASE64_AFTER_TWO,
	FORM_COUNT
};

/* Only the digits whose six bits all come from the text. */
static void spell_in_base64(const char *text, size_t before, struct bytes *out)
{
	AUTO(mem) char *padded = text_format("%*s%s", (int)before, "", text);
	size_t size = strlen(padded), first = (before * 8 + 5) / 6, end = size * 8 / 6;
	AUTO(mem) char *digits = mem_zeroed(BASE64_ENCODE_RAW_LENGTH(size), 1);

	base64_encode_raw(digits, size, (const uint8_t *)padded);
	bytes_add(out, digits + first, end - first);
}

static void spell(const char *text, enum spelling_form form, struct bytes *out)
{
	if (form >= FORM_BASE64) {
		spell_in_base64(text, form - FORM_BASE64, out);
		return;
	}
	for (; *text; text++) {
		bool is_json = form == FORM_JSON || form == FORM_JSON_WITH_SLASHES;

		if ((is_json && strchr("\"\\", *text)) ||
		    (form == FORM_JSON_WITH_SLASHES && *text == '/'))
			bytes_add_text(out, "\\");
		if (form == FORM_URL && !isalnum((unsigned char)*text) && !strchr("-._~", *text))
			bytes_printf(out, "%%%02X", (unsigned char)*text);
		else
			bytes_add(out, text, 1);
	}
}

static void spelling_cleanup(struct spelling *spelling)
{
	bytes_cleanup(&spelling->secret);
	bytes_cleanup(&spelling->placeholder);
}

static bool is_known(const struct spellings *spellings, const struct bytes *secret)
{
	ARRAY_EACH(spelling, spellings)
		if (bytes_equal(&spelling->secret, secret))
			return true;
	return false;
}

void spellings_add(struct spellings *spellings, const struct proxied_secret *secret)
{
	for (enum spelling_form form = 0; form < FORM_COUNT; form++) {
		struct spelling spelling = {0};

		spell(secret->value, form, &spelling.secret);
		spell(secret->placeholder, form, &spelling.placeholder);
		if (spelling.secret.size == spelling.placeholder.size &&
		    !is_known(spellings, &spelling.secret))
			*ARRAY_PUSH(spellings) = spelling;
		else
			spelling_cleanup(&spelling);
	}
}

void spellings_replace(const struct spellings *spellings, char *data, size_t size)
{
	ARRAY_EACH(spelling, spellings)
		text_overwrite(data, size, spelling->secret.data, spelling->placeholder.data);
}

void spellings_cleanup(struct spellings *spellings)
{
	ARRAY_EACH(spelling, spellings)
		spelling_cleanup(spelling);
	free(spellings->items);
}

/* Where the window ends with a start of the secret; or the window's size. */
static size_t find_start(const struct bytes *window, const struct bytes *secret)
{
	size_t at = window->size < secret->size ? 0 : window->size - secret->size + 1;

	while (at < window->size &&
	       (window->data[at] != secret->data[0] ||
		memcmp(window->data + at, secret->data, window->size - at) != 0))
		at++;
	return at;
}

/* A prefix such as "sk-ant-" is in the placeholder too, and need not wait. */
static size_t common_length(const struct spelling *spelling)
{
	size_t length = 0;

	while (length < spelling->secret.size &&
	       spelling->secret.data[length] == spelling->placeholder.data[length])
		length++;
	return length;
}

struct bytes scrubber_feed(struct scrubber *scrubber, const char *data, size_t size, bool is_last)
{
	struct bytes *window = &scrubber->window;
	size_t from = scrubber->given - scrubber->kept;

	if (scrubber->kept > 0) {
		memmove(window->data, window->data + scrubber->kept, window->size - scrubber->kept);
		bytes_truncate(window, window->size - scrubber->kept);
	}
	bytes_add(window, data, size);
	spellings_replace(scrubber->spellings, window->data, window->size);

	size_t kept = window->size, until = window->size;

	ARRAY_EACH(spelling, scrubber->spellings) {
		size_t start = find_start(window, &spelling->secret);
		size_t waits = start + common_length(spelling);

		if (start < kept)
			kept = start;
		if (waits < until && !is_last)
			until = waits;
	}
	scrubber->kept = kept;
	scrubber->given = until > from ? until : from;
	return (struct bytes){.data = window->data + from, .size = scrubber->given - from};
}

void scrubber_cleanup(struct scrubber *scrubber)
{
	bytes_cleanup(&scrubber->window);
	scrubber->kept = scrubber->given = 0;
}

#include "archive/manifest_strings.h"

#include <nettle/base16.h>
#include <string.h>

#define HEX_DIGITS "0123456789abcdef"

static bool read_hex(const char *text, size_t size, uint8_t *out)
{
	struct base16_decode_ctx decoder;
	size_t decoded = size; /* since Nettle 4, this also says how much room there is */

	base16_decode_init(&decoder);
	return strnlen(text, 2 * size) == 2 * size &&
	       base16_decode_update(&decoder, &decoded, out, 2 * size, text) && decoded == size;
}

bool decode_bytes(const char *text, struct bytes *out)
{
	while (*text) {
		size_t plain = strcspn(text, "%");
		uint8_t byte;

		bytes_add(out, text, plain);
		text += plain;
		if (!*text)
			break;
		if (!read_hex(text + 1, 1, &byte))
			return false;
		bytes_add(out, &byte, 1);
		text += 3;
	}
	return true;
}

bool decode_text(const char *text, char **out)
{
	AUTO(bytes) struct bytes raw = {0};

	if (!decode_bytes(text, &raw) || strlen(bytes_text(&raw)) != raw.size)
		return false;
	*out = text_copy(bytes_text(&raw));
	return true;
}

bool decode_octal(const char *text, uint32_t *number)
{
	size_t length = strspn(text, "01234567");

	*number = (uint32_t)strtoul(text, NULL, 8);
	return length > 0 && length <= 6 && !text[length];
}

bool decode_is_hash(const char *text)
{
	return strspn(text, HEX_DIGITS) == HASH_TEXT_SIZE - 1 && !text[HASH_TEXT_SIZE - 1];
}

bool decode_content(int64_t size, const char *hash, struct fingerprint *fingerprint)
{
	fingerprint->is_known = true;
	fingerprint->size = (uint64_t)size;
	return size >= 0 && hash && decode_is_hash(hash) &&
	       read_hex(hash, HASH_SIZE, fingerprint->hash);
}

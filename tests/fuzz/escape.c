/* Any bytes become valid UTF-8 without a control character. */
#include "base/escape.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(bytes) struct bytes out = {0};
	uint32_t point = 0;

	escape_add(&out, (const char *)data, size);
	for (size_t at = 0, length; at < out.size; at += length) {
		length = utf8_decode(out.data + at, out.size - at, &point);
		assert(length > 0 && point >= ' ' && (point < 0x7f || point > 0x9f));
	}
	return 0;
}

/* RFC 6455, section 5.2. Frames keep their sizes, so nothing waits past the end of one. */
#include "net/tls/frames.h"

enum {
	SHORTEST_HEADER = 2,
	EXTENSION_BITS = 0x70,
	MASK_BIT = 0x80,
	LENGTH_IN_TWO_BYTES = 126,
	LENGTH_IN_EIGHT_BYTES = 127
};

static size_t whole_size(const uint8_t *header)
{
	if (header[1] == LENGTH_IN_EIGHT_BYTES)
		return SHORTEST_HEADER + 8;
	return header[1] == LENGTH_IN_TWO_BYTES ? SHORTEST_HEADER + 2 : SHORTEST_HEADER;
}

static bool take_header_byte(struct frames *frames, uint8_t byte, struct bytes *out)
{
	const uint8_t *header = frames->header;

	frames->header[frames->header_size++] = byte;
	if (frames->header_size < SHORTEST_HEADER)
		return true;
	if (header[0] & EXTENSION_BITS || header[1] & MASK_BIT)
		return false;
	if (frames->header_size < whole_size(header))
		return true;
	frames->left = frames->header_size == SHORTEST_HEADER ? header[1] : 0;
	for (size_t i = SHORTEST_HEADER; i < frames->header_size; i++)
		frames->left = frames->left << 8 | header[i];
	bytes_add(out, header, frames->header_size);
	frames->header_size = 0;
	return true;
}

bool frames_feed(struct frames *frames, struct scrubber *scrubber, const char *data, size_t size,
		 struct bytes *out)
{
	for (size_t at = 0; at < size;) {
		if (frames->left == 0) {
			if (!take_header_byte(frames, (uint8_t)data[at++], out))
				return false;
			continue;
		}

		size_t part = frames->left < size - at ? (size_t)frames->left : size - at;
		struct bytes clean = scrubber_feed(scrubber, data + at, part, part == frames->left);

		bytes_add(out, clean.data, clean.size);
		frames->left -= part;
		at += part;
	}
	return true;
}

/* Times, sizes and counts neither overflow nor turn negative. */
#include "config/values.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(mem) char *text = fuzz_text(data, size);
	int64_t time = 0;
	uint64_t bytes = 0, count = 0;

	value_duration(text, &time);
	value_size(text, &bytes);
	if (value_count(text, &count))
		assert(count == bytes);
	assert(time >= 0 && bytes <= INT64_MAX);
	value_boolean(text, &(bool){false});
	assert(!value_is_hostname(text) || fuzz_is_printable(text));
	assert(!value_is_variable(text) || *text != '=');
	assert(value_distance(text, "allow-host") == value_distance("allow-host", text));
	return 0;
}

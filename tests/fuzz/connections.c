/* Whatever is in the log, what is shown of it is plain ASCII, and its JSON is JSON. */
#include <jansson.h>

#include "fuzz.h"
#include "review/traffic.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(session) struct session session = fuzz_session();
	AUTO(strings) struct strings lines = {0};
	AUTO(bytes) struct bytes text = {0};

	fuzz_write("connections", data, size);
	traffic_describe(&session, 2, &lines);
	ARRAY_EACH(line, &lines)
		assert(fuzz_is_printable(*line));
	bytes_add_text(&text, "{");
	traffic_add_json(&text, &session);
	bytes_add_text(&text, "}");

	json_auto_t *json = json_loads(text.data, JSON_DECODE_INT_AS_REAL, NULL);

	assert(json);
	return 0;
}

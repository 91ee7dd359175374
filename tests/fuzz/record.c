/* A record that loads has rules whose layers exist, and loads again once it is saved. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(session) struct session session = fuzz_session();
	struct error err;

	fuzz_write("record.json", data, size);
	if (session_load(&session, &err) < 0)
		return 0;
	ARRAY_EACH(rule, &session.layout.rules)
		assert(*rule->path == '/' && rule->layer < (int)session.layout.layers.count);
	if (session_save(&session, false, &err) < 0 || session_load(&session, &err) < 0)
		abort();
	return 0;
}

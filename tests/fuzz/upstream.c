/* The input is one NAME=VALUE a line. Whatever a password holds, it adds one header field. */
#include "net/upstream.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(mem) char *text = fuzz_text(data, size);
	AUTO(upstreams) struct upstreams upstreams = {0};
	AUTO(strings) struct strings env = {0};
	struct error err;

	for (char *rest = text; rest;)
		strings_add(&env, strsep(&rest, "\n"));
	if (upstreams_read(&upstreams, &env, &err) < 0)
		return 0;
	for (int is_tunnel = 0; is_tunnel < 2; is_tunnel++) {
		const struct upstream *upstream = upstreams_choose(
			&upstreams, &(struct host){.name = "a.example", .port = 443}, is_tunnel);

		if (upstream && *upstream->fields)
			assert(text_equal(strpbrk(upstream->fields, "\r\n"), "\r\n"));
	}
	return 0;
}

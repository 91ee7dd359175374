/* A request that is passed on is one head, and means to the next reader what it meant to us. */
#include "net/http.h"

#include "fuzz.h"

static void check_passed_on(const struct http_request *request)
{
	AUTO(http_request) struct http_request again = {0};
	AUTO(bytes) struct bytes head = {0};

	http_add_request(&head, request, "");

	const char *problem = http_parse_request(head.data, head.size, &again);

	assert(http_head_size(head.data, head.size) == head.size);
	assert(!problem && again.body_size == request->body_size &&
	       again.is_chunked == request->is_chunked);
	assert(text_equal(again.host.name, request->host.name) &&
	       again.host.port == request->host.port);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *head = (const char *)data;
	AUTO(http_request) struct http_request request = {0};
	AUTO(bytes) struct bytes response = {0};

	if ((size = http_head_size(head, size)) == 0)
		return 0;
	if (!http_parse_request(head, size, &request)) {
		assert(request.host.port && fuzz_is_printable(request.host.name));
		if (!request.is_tunnel)
			check_passed_on(&request);
	}
	if (http_status(head, size)) {
		http_add_last_response(&response, head, size);
		assert(http_status(response.data, response.size) == http_status(head, size));
	}
	return 0;
}

/* Whatever the command asks, the reply is to that question and fits into a datagram. */
#include "net/dns.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct bytes query = {.data = (char *)data, .size = size};
	AUTO(bytes) struct bytes reply = {0};
	struct dns_question question;

	if (!dns_read_question(&query, &question))
		return 0;
	assert(fuzz_is_printable(question.host.name));
	dns_begin_reply(&reply, &query, &question, 0);
	for (int i = 0; i < 16; i++)
		dns_add_address(&reply, &(struct address){0});
	dns_fit_datagram(&reply, &question);
	assert(reply.size <= 512 && memcmp(reply.data + 12, data + 12, question.size - 12) == 0);
	return 0;
}

#include "net/dns.h"

#include <arpa/nameser.h>
#include <resolv.h>
#include <string.h>

/* Places and bits in the header. */
enum {
	AT_FLAGS = 2,
	AT_CODE = 3,
	AT_QUESTIONS = 4,
	AT_ANSWERS = 6,
	FLAG_REPLY = 0x80,
	FLAG_OPCODE = 0x78,
	FLAG_TRUNCATED = 0x02,
	FLAG_WANTS_RECURSION = 0x01,
	CODE_HAS_RECURSION = 0x80,
};

enum {
	LIFETIME_SECONDS = 30
};

static uint16_t number_at(const uint8_t *at)
{
	return (uint16_t)(at[0] << 8 | at[1]);
}

bool dns_read_question(const struct bytes *query, struct dns_question *question)
{
	const uint8_t *start = (const uint8_t *)query->data;
	char name[NS_MAXDNAME];

	if (query->size < NS_HFIXEDSZ || (start[AT_FLAGS] & (FLAG_REPLY | FLAG_OPCODE)) ||
	    number_at(start + AT_QUESTIONS) != 1)
		return false;

	int length = dn_expand(start, start + query->size, start + NS_HFIXEDSZ, name, sizeof(name));

	question->size = NS_HFIXEDSZ + (size_t)length + NS_QFIXEDSZ;
	if (length < 0 || question->size > query->size)
		return false;

	const uint8_t *fields = start + NS_HFIXEDSZ + length;
	struct host *host = &question->host;

	question->type = number_at(fields);
	if (!host_parse(name, host) || host->is_address || host->port)
		*host = (struct host){0};
	return number_at(fields + 2) == ns_c_in;
}

static void drop_records(struct bytes *reply, const struct dns_question *question)
{
	bytes_truncate(reply, question->size);
	memset(reply->data + AT_ANSWERS, 0, NS_HFIXEDSZ - AT_ANSWERS);
}

void dns_begin_reply(struct bytes *reply, const struct bytes *query,
		     const struct dns_question *question, int code)
{
	bytes_add(reply, query->data, question->size);
	drop_records(reply, question);
	reply->data[AT_FLAGS] = (char)(FLAG_REPLY | (query->data[AT_FLAGS] & FLAG_WANTS_RECURSION));
	reply->data[AT_CODE] = (char)(CODE_HAS_RECURSION | code);
}

void dns_add_address(struct bytes *reply, const struct address *address)
{
	bool is_v4 = address_is_v4(address);
	uint16_t size = is_v4 ? NS_INADDRSZ : NS_IN6ADDRSZ;
	uint16_t name_of_question = NS_CMPRSFLGS << 8 | NS_HFIXEDSZ;
	const uint16_t fields[] = {htons(name_of_question), htons(is_v4 ? ns_t_a : ns_t_aaaa),
				   htons(ns_c_in),	    0,
				   htons(LIFETIME_SECONDS), htons(size)};

	bytes_add(reply, fields, sizeof(fields));
	bytes_add(reply, address->bytes + sizeof(*address) - size, size);
	reply->data[AT_ANSWERS + 1]++;
}

void dns_fit_datagram(struct bytes *reply, const struct dns_question *question)
{
	if (reply->size <= NS_PACKETSZ)
		return;
	drop_records(reply, question);
	reply->data[AT_FLAGS] |= FLAG_TRUNCATED;
}

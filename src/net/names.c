#include "net/names.h"

#include <pthread.h>
#include <string.h>
#include <sys/queue.h>

enum {
	STAND_IN_BITS = 15,
	STAND_IN_LIMIT = 1 << STAND_IN_BITS,
	BUCKET_COUNT = 1024,
	ANSWERS_IN_BUCKET = 64, /* the oldest is forgotten */
};

struct given_answer {
	TAILQ_ENTRY(given_answer) link;
	struct address address;
	char *name;
};

static const struct address first_stand_in = {{[10] = 0xff, 0xff, 198, 19, 128, 0}};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct strings stand_ins;				/* by the number in their address */
static TAILQ_HEAD(answers, given_answer) buckets[BUCKET_COUNT]; /* the latest first */

static struct answers *bucket_of(const struct address *address)
{
	size_t sum = 0;

	for (size_t i = 0; i < sizeof(address->bytes); i++)
		sum = sum * 31 + address->bytes[i];

	struct answers *bucket = &buckets[sum % BUCKET_COUNT];

	if (TAILQ_EMPTY(bucket))
		TAILQ_INIT(bucket);
	return bucket;
}

void names_remember(const char *name, const struct address *address)
{
	struct given_answer *latest = mem_zeroed(1, sizeof(*latest)), *answer;
	size_t count = 0;

	*latest = (struct given_answer){.address = *address, .name = text_copy(name)};
	pthread_mutex_lock(&lock);

	struct answers *bucket = bucket_of(address);

	TAILQ_FOREACH(answer, bucket, link)
	{
		bool is_same =
			address_equal(&answer->address, address) && text_equal(answer->name, name);

		if (is_same || ++count == ANSWERS_IN_BUCKET)
			break;
	}
	TAILQ_INSERT_HEAD(bucket, latest, link);
	if (answer) {
		TAILQ_REMOVE(bucket, answer, link);
		free(answer->name);
		free(answer);
	}
	pthread_mutex_unlock(&lock);
}

bool names_has_answered(const char *name, const struct address *address)
{
	const struct given_answer *answer;

	pthread_mutex_lock(&lock);
	TAILQ_FOREACH(answer, bucket_of(address), link)
	{
		if (address_equal(&answer->address, address) && text_equal(answer->name, name))
			break;
	}
	pthread_mutex_unlock(&lock);
	return answer != NULL;
}

bool names_make_stand_in(const char *name, struct address *address)
{
	size_t number = 0;

	pthread_mutex_lock(&lock);
	while (number < stand_ins.count && !text_equal(stand_ins.items[number], name))
		number++;
	if (number == stand_ins.count && number < STAND_IN_LIMIT)
		strings_add(&stand_ins, name);
	pthread_mutex_unlock(&lock);
	*address = first_stand_in;
	address->bytes[14] |= (uint8_t)(number >> 8);
	address->bytes[15] = (uint8_t)number;
	return number < STAND_IN_LIMIT;
}

bool names_is_in_stand_in_range(const struct address *address)
{
	return address_within(address, &first_stand_in, ADDRESS_BITS - STAND_IN_BITS);
}

static bool make_host(const char *name, uint16_t port, struct host *host)
{
	bool is_valid = host_parse(name, host);

	host->port = port;
	return is_valid;
}

static const char *find_answered(const struct address *address, uint16_t port,
				 const struct host_rules *rules)
{
	const struct given_answer *answer;
	const char *latest = NULL;
	struct host host;

	TAILQ_FOREACH(answer, bucket_of(address), link)
	{
		if (!address_equal(&answer->address, address))
			continue;
		if (make_host(answer->name, port, &host) && host_rules_admit(rules, &host, false))
			return answer->name;
		if (!latest)
			latest = answer->name;
	}
	return latest;
}

bool names_find(const struct address *address, uint16_t port, const struct host_rules *rules,
		struct host *host)
{
	size_t number = (size_t)(address->bytes[14] << 8 | address->bytes[15]) % STAND_IN_LIMIT;
	const char *name = NULL;

	pthread_mutex_lock(&lock);
	if (!names_is_in_stand_in_range(address))
		name = find_answered(address, port, rules);
	else if (number < stand_ins.count)
		name = stand_ins.items[number];

	bool found = name && make_host(name, port, host);

	pthread_mutex_unlock(&lock);
	return found;
}

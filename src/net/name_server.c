#include "net/name_server.h"

#include <arpa/nameser.h>
#include <netdb.h>
#include <resolv.h>
#include <stdatomic.h>
#include <string.h>

#include "base/fd.h"
#include "net/dial.h"
#include "net/dns.h"
#include "net/inside.h"
#include "net/interfaces.h"
#include "net/names.h"
#include "net/threads.h"

enum {
	THREAD_LIMIT = 256, /* a further query is dropped, and its client asks again */
	STREAM_PATIENCE_SECONDS = 10,
};

struct lookup {
	const struct name_server *server;
	struct ways_out ways_out;
	int stream; /* or -1, and then the query came in a datagram from: */
	union socket_address client;
	struct bytes query;
};

static atomic_int threads;

int name_server_open(struct name_server *server, struct error *err)
{
	union socket_address at;
	socklen_t size = address_to_socket(&interfaces_own_v4, NS_DEFAULTPORT, &at);

	if ((server->datagrams = inside_socket(AF_INET, SOCK_DGRAM, 0)) < 0 ||
	    bind(server->datagrams, &at.any, size) < 0 ||
	    (server->streams =
		     dial_listen(&interfaces_own_v4, NS_DEFAULTPORT, inside_stream_socket)) < 0)
		return error_errno(err, "cannot start the sandbox's name server");
	return 0;
}

static bool may_look_up(const struct network *network, const struct host *host)
{
	return network->mode == NETWORK_PUBLIC || host_rules_cover(&network->hosts, host);
}

/* Such an address would not bring the command's SYN to the proxy with the right name. */
static bool is_misleading(const struct network *network, const struct host *host,
			  const struct address *address)
{
	return names_is_in_stand_in_range(address) ||
	       (address_is_loopback(address) && host_rules_follow(&network->hosts, host));
}

static int give_stand_in(const struct host *host, struct address_list *list)
{
	list->count = names_make_stand_in(host->name, &list->items[0]);
	return list->count ? ns_r_noerror : ns_r_servfail;
}

/*
 * A name that is not admitted gets a stand-in, so that its connection is denied with its name and
 * port, and works once it is admitted. So does a name that only the user's proxy may know.
 */
static int find_addresses(const struct ways_out *ways_out, const struct host *host,
			  struct address_list *list)
{
	bool is_passed_on = upstreams_choose(ways_out->upstreams, host, true) ||
			    upstreams_choose(ways_out->upstreams, host, false);

	bool is_localhost =
		text_equal(host->name, "localhost") || text_ends_with(host->name, ".localhost");

	if (!is_localhost && !may_look_up(ways_out->network, host))
		return give_stand_in(host, list);

	int code = is_passed_on ? dial_resolve_if_quick(host, list) : dial_resolve(host, list);

	if (code != 0 && is_passed_on)
		return give_stand_in(host, list);
	if (code != 0)
		return code == EAI_NONAME || code == EAI_NODATA ? ns_r_nxdomain : ns_r_servfail;
	for (size_t i = 0; i < list->count; i++)
		if (is_misleading(ways_out->network, host, &list->items[i]))
			return give_stand_in(host, list);
	for (size_t i = 0; i < list->count; i++)
		names_remember(host->name, &list->items[i]);
	return ns_r_noerror;
}

/* For the other types, such as SRV and TXT. Only the question is passed on, in a query of ours. */
static bool pass_on(const struct bytes *query, const struct dns_question *question,
		    struct bytes *reply)
{
	AUTO(mem) uint8_t *answer = mem_zeroed(NS_MAXMSG, 1);
	int size = res_query(question->host.name, ns_c_in, question->type, answer, NS_MAXMSG);

	if (size < (int)question->size || size > NS_MAXMSG)
		return false;
	/* The client knows the reply by its own id, and by its own spelling of the name. */
	memcpy(answer, query->data, sizeof(uint16_t));
	memcpy(answer + NS_HFIXEDSZ, query->data + NS_HFIXEDSZ, question->size - NS_HFIXEDSZ);
	bytes_add(reply, answer, (size_t)size);
	return true;
}

static void answer(const struct lookup *lookup, const struct dns_question *question,
		   struct bytes *reply)
{
	const struct host *host = &question->host;
	bool wants_v4 = question->type == ns_t_a, wants_v6 = question->type == ns_t_aaaa;
	struct address_list list = {0};
	int code = ns_r_noerror;

	if (!*host->name)
		code = ns_r_nxdomain;
	else if (wants_v4 || (wants_v6 && lookup->server->has_v6))
		code = find_addresses(&lookup->ways_out, host, &list);
	else if (!wants_v6 && may_look_up(lookup->ways_out.network, host) &&
		 pass_on(&lookup->query, question, reply))
		return;
	dns_begin_reply(reply, &lookup->query, question, code);
	for (size_t i = 0; i < list.count; i++)
		if (address_is_v4(&list.items[i]) == wants_v4)
			dns_add_address(reply, &list.items[i]);
}

static void answer_datagram(const struct lookup *lookup)
{
	AUTO(bytes) struct bytes reply = {0};
	struct dns_question question;

	if (!dns_read_question(&lookup->query, &question))
		return;
	answer(lookup, &question, &reply);
	dns_fit_datagram(&reply, &question);
	sendto(lookup->server->datagrams, reply.data, reply.size, 0, &lookup->client.any,
	       sizeof(lookup->client.v4));
}

/* On a stream, each message follows its size. Gives false at the end. */
static bool answer_next_on_stream(struct lookup *lookup)
{
	AUTO(bytes) struct bytes reply = {0};
	struct dns_question question;
	char data[NS_PACKETSZ];
	uint16_t size;

	if (fd_read(lookup->stream, &size, sizeof(size)) != sizeof(size))
		return false;
	size = ntohs(size);
	if (size > sizeof(data) || fd_read(lookup->stream, data, size) != size)
		return false;
	bytes_truncate(&lookup->query, 0);
	bytes_add(&lookup->query, data, size);
	if (!dns_read_question(&lookup->query, &question))
		return false;
	answer(lookup, &question, &reply);
	size = htons((uint16_t)reply.size);
	return send(lookup->stream, &size, sizeof(size), MSG_MORE) == sizeof(size) &&
	       fd_write(lookup->stream, reply.data, reply.size) == 0;
}

static void end_lookup(struct lookup *lookup)
{
	fd_cleanup(&lookup->stream);
	bytes_cleanup(&lookup->query);
	free(lookup);
	threads--;
}

static void *serve(void *context)
{
	const struct timeval patience = {.tv_sec = STREAM_PATIENCE_SECONDS};
	struct lookup *lookup = context;

	if (lookup->stream < 0) {
		answer_datagram(lookup);
	} else {
		setsockopt(lookup->stream, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
		while (answer_next_on_stream(lookup))
			continue;
	}
	end_lookup(lookup);
	return NULL;
}

static bool receive(struct lookup *lookup, int fd)
{
	char data[NS_PACKETSZ];

	if (fd == lookup->server->streams) {
		lookup->stream = accept4(fd, NULL, NULL, SOCK_CLOEXEC);
		return lookup->stream >= 0;
	}

	ssize_t size = recvfrom(fd, data, sizeof(data), 0, &lookup->client.any,
				&(socklen_t){sizeof(lookup->client)});

	if (size > 0)
		bytes_add(&lookup->query, data, (size_t)size);
	return size > 0;
}

void name_server_attend(const struct name_server *server, int fd, struct ways_out ways_out)
{
	struct lookup *lookup = mem_zeroed(1, sizeof(*lookup));
	bool has_room = threads++ < THREAD_LIMIT;

	*lookup = (struct lookup){.server = server, .ways_out = ways_out, .stream = -1};
	if (!receive(lookup, fd) || !has_room || !threads_start(serve, lookup))
		end_lookup(lookup);
}

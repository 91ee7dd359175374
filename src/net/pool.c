#include "net/pool.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/fd.h"
#include "net/dial.h"
#include "net/relay.h"
#include "net/threads.h"

#define SOCKET_EVENTS (EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET)

enum {
	CONNECTION_LIMIT = 4096,
	/* Threads; further connections wait for one. A dead host cannot take them all. */
	DIAL_LIMIT = 256,
	DIALS_PER_LANE = 64,
	SPARE_DESCRIPTORS = 64,
	KEEPALIVE_SECONDS = 60,
};

struct connection {
	TAILQ_ENTRY(connection) link;
	struct pool *pool;
	enum stage stage;
	enum way way;
	bool has_flow; /* it came as a SYN, and has no client until it is joined */
	struct flow flow;
	LIST_ENTRY(connection) flow_link;
	int client, server;
	struct attempt *attempt; /* while it is queued or dialling */
	uint8_t *lane;
	struct relay up, down;
	struct tls_job *job; /* unless NULL, it is to be handed over */
	struct host host;    /* of such a one */
};

static size_t raise_limit(void)
{
	struct rlimit files = {0};

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	if (files.rlim_max >= 2 * CONNECTION_LIMIT + SPARE_DESCRIPTORS)
		return CONNECTION_LIMIT;
	return files.rlim_max > 2 * (rlim_t)SPARE_DESCRIPTORS
		       ? (files.rlim_max - SPARE_DESCRIPTORS) / 2
		       : files.rlim_max / 4;
}

int pool_open(struct pool *pool, const struct proxy *proxy)
{
	*pool = (struct pool){.proxy = proxy,
			      .ways_out = {proxy->network, proxy->upstreams},
			      .packets = {{-1, -1, -1}},
			      .limit = raise_limit()};
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		TAILQ_INIT(&pool->stages[stage]);
	pool->epoll = epoll_create1(EPOLL_CLOEXEC);
	return pool->epoll < 0 ? -1 : pipe2(pool->dialled, O_CLOEXEC);
}

int pool_watch(const struct pool *pool, int operation, int fd, uint32_t events, uintptr_t about)
{
	return epoll_ctl(pool->epoll, operation, fd,
			 &(struct epoll_event){.events = events, .data.u64 = about});
}

static int adopt_socket(struct connection *connection, int fd)
{
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	setsockopt(fd, SOL_SOCKET, SO_OOBINLINE, &(int){1}, sizeof(int));
	setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
	setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_SECONDS}, sizeof(int));
	return pool_watch(connection->pool, EPOLL_CTL_ADD, fd, SOCKET_EVENTS,
			  (uintptr_t)connection);
}

static void look_again(struct connection *connection)
{
	pool_watch(connection->pool, EPOLL_CTL_MOD, connection->client, SOCKET_EVENTS,
		   (uintptr_t)connection);
}

static void enter(struct connection *connection, enum stage stage)
{
	TAILQ_REMOVE(&connection->pool->stages[connection->stage], connection, link);
	TAILQ_INSERT_TAIL(&connection->pool->stages[stage], connection, link);
	connection->stage = stage;
}

static void drop_attempt(struct connection *connection)
{
	if (connection->attempt)
		attempt_cleanup(connection->attempt);
	free(connection->attempt);
	connection->attempt = NULL;
}

/* Init may still hold a socket that it made. Then a close alone would not end the events. */
static void drop_socket(const struct pool *pool, int *fd)
{
	if (*fd >= 0)
		pool_watch(pool, EPOLL_CTL_DEL, *fd, 0, 0);
	fd_cleanup(fd);
}

static void close_connection(struct connection *connection)
{
	TAILQ_REMOVE(&connection->pool->stages[connection->stage], connection, link);
	if (connection->has_flow)
		LIST_REMOVE(connection, flow_link);
	connection->pool->count--;
	drop_attempt(connection);
	free(connection->job);
	relay_cleanup(&connection->up);
	relay_cleanup(&connection->down);
	drop_socket(connection->pool, &connection->client);
	drop_socket(connection->pool, &connection->server);
	free(connection);
}

/* A plain close would pass for the end of the data. */
static void reset_connection(struct connection *connection)
{
	const struct linger at_once = {.l_onoff = 1};

	setsockopt(connection->client, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
	setsockopt(connection->server, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
	close_connection(connection);
}

static bool awaits_join(const struct connection *connection)
{
	return connection->has_flow && connection->client < 0;
}

/* What the client still sends is read and dropped, or a reset could overtake the answer. */
static void refuse(struct connection *connection, const char *status, const char *text)
{
	if (awaits_join(connection))
		packets_refuse(&connection->pool->packets, &connection->flow);
	if (connection->way != WAY_PROXY) {
		reset_connection(connection);
		return;
	}
	http_add_refusal(&connection->down.first, status, text);
	drop_attempt(connection);
	enter(connection, STAGE_REFUSED);
	look_again(connection);
}

static void refuse_attempt(struct connection *connection)
{
	const struct attempt *attempt = connection->attempt;
	AUTO(mem) char *target = host_format(&attempt->request.host);
	AUTO(mem) char *text = NULL;

	if (attempt->verdict == VERDICT_DENIED)
		text = text_format("%s is denied (%s); outside the sandbox, \"ephemeral allow %s\" "
				   "would admit it",
				   target, attempt->reason, target);
	else
		text = text_format("cannot reach %s: %s", target, attempt->reason);
	refuse(connection,
	       attempt->verdict == VERDICT_DENIED ? "403 Denied by ephemeral" : "502 Bad Gateway",
	       text);
}

static void note_helpers_failure(const struct connection *connection, const char *problem)
{
	const struct proxy *proxy = connection->pool->proxy;
	AUTO(mem) char *reason = text_format("for a secret: %s", problem);
	AUTO(attempt)
	struct attempt attempt = {
		.way = connection->way, .request.host = connection->host, .fd = -1};

	attempt_fail(&attempt, reason);
	proxy->note(&attempt, proxy->context);
}

/* The connection stays in the pool, so that it counts towards the limit and its flow is known. */
static bool hand_over(struct connection *connection)
{
	const struct bytes *answer = &connection->down.first;
	int channel = -1;

	if (fd_write(connection->client, answer->data, answer->size) == 0)
		channel = tls_helper_take(connection->pool->proxy->tls, connection->job,
					  connection->client, connection->server,
					  &connection->up.first);
	if (channel < 0) {
		AUTO(mem)
		char *problem = text_format("cannot use " TLS_PROGRAM ": %s", strerror(errno));

		note_helpers_failure(connection, problem);
		return false;
	}
	drop_socket(connection->pool, &connection->client);
	drop_socket(connection->pool, &connection->server);
	connection->server = channel;
	enter(connection, STAGE_HANDED_OVER);
	return pool_watch(connection->pool, EPOLL_CTL_ADD, channel, EPOLLIN,
			  (uintptr_t)connection) == 0;
}

static void hear_helper(struct connection *connection)
{
	char problem[JOB_PROBLEM_LIMIT] = "";
	ssize_t size = recv(connection->server, problem, sizeof(problem) - 1, 0);

	if (size > 0 && *problem)
		note_helpers_failure(connection, problem);
	else if (size > 0)
		connection->up.is_done = true;
	else if (size < 0 && errno == ECONNRESET) /* it has left our first message unread */
		note_helpers_failure(connection, TLS_PROGRAM " did not take the connection");
	else if (size == 0 || errno != EAGAIN)
		close_connection(connection);
}

static void start_relay(struct connection *connection)
{
	enter(connection, STAGE_OPEN);
	if (adopt_socket(connection, connection->server) < 0 ||
	    (connection->job && !hand_over(connection)))
		reset_connection(connection);
}

/*
 * EADDRNOTAVAIL: what is left of an earlier connection between these ports is still in the way. The
 * client repeats its SYN, which starts anew.
 */
static void join(struct connection *connection)
{
	connection->client = packets_join(&connection->flow);
	if (connection->client >= 0 && adopt_socket(connection, connection->client) == 0) {
		enter(connection, STAGE_JOINING);
		return;
	}
	if (errno != EADDRNOTAVAIL)
		packets_refuse(&connection->pool->packets, &connection->flow);
	reset_connection(connection);
}

static void conclude(struct connection *connection)
{
	const struct proxy *proxy = connection->pool->proxy;
	struct attempt *attempt = connection->attempt;
	const struct http_request *request = &attempt->request;

	if (attempt->verdict != VERDICT_AWAITS_REQUEST)
		proxy->note(attempt, proxy->context);
	if (attempt->verdict == VERDICT_DENIED || attempt->verdict == VERDICT_FAILED) {
		refuse_attempt(connection);
		return;
	}
	connection->server = fd_take(&attempt->fd);
	if (attempt->verdict == VERDICT_REACHED)
		connection->job = tls_helper_job_for(proxy->tls, attempt);
	connection->host = request->host;
	connection->up = (struct relay){.first = attempt->greeting,
					.left = request->body_size,
					.chunks = request->is_chunked ? CHUNKS_SIZE : CHUNKS_NONE};
	attempt->greeting = (struct bytes){0};
	connection->down = (struct relay){.left = HTTP_ENDLESS,
					  .awaits_response = connection->up.first.size > 0};
	if (request->is_tunnel)
		bytes_add_text(&connection->down.first,
			       "HTTP/1.1 200 Connection established\r\n\r\n");
	drop_attempt(connection);
	if (awaits_join(connection))
		join(connection);
	else
		start_relay(connection);
}

static void *dial(void *context)
{
	struct connection *connection = context;
	const struct pool *pool = connection->pool;

	attempt_open(connection->attempt);
	/* This fails only once the pool is gone. */
	best_effort(fd_write(pool->dialled[1], &context, sizeof(context)));
	return NULL;
}

/* The count of the dials to this host and port, which a few others share. */
static uint8_t *lane_of(struct pool *pool, const struct host *host)
{
	size_t sum = host->port;

	for (const char *at = host->name; *at; at++)
		sum = sum * 31 + (unsigned char)*at;
	return &pool->lanes[sum % LANE_COUNT];
}

/* Where it cannot start now, the end of another dial will bring its turn. */
static void start_dial(struct connection *connection)
{
	struct pool *pool = connection->pool;

	if (pool->dialling >= DIAL_LIMIT || *connection->lane >= DIALS_PER_LANE)
		return;
	if (threads_start(dial, connection)) {
		enter(connection, STAGE_DIALLING);
		pool->dialling++;
		++*connection->lane;
	} else if (pool->dialling == 0) {
		attempt_fail(connection->attempt, "the proxy cannot start a thread");
		conclude(connection);
	}
}

void pool_finish_dial(struct pool *pool)
{
	struct connection *connection, *next;
	void *sent;

	if (fd_read(pool->dialled[0], &sent, sizeof(sent)) != sizeof(sent))
		return;
	connection = sent;
	pool->dialling--;
	--*connection->lane;
	conclude(connection);
	for (connection = TAILQ_FIRST(&pool->stages[STAGE_QUEUED]); connection; connection = next) {
		next = TAILQ_NEXT(connection, link);
		start_dial(connection);
	}
}

static struct http_request *begin_attempt(struct connection *connection)
{
	connection->attempt = mem_zeroed(1, sizeof(*connection->attempt));
	connection->attempt->way = connection->way;
	connection->attempt->ways_out = connection->pool->ways_out;
	connection->attempt->request.is_unaware = connection->has_flow;
	connection->attempt->fd = -1;
	return &connection->attempt->request;
}

static void submit(struct connection *connection)
{
	struct pool *pool = connection->pool;

	if (!attempt_screen(connection->attempt)) {
		conclude(connection);
	} else if (pool->count > pool->limit) {
		attempt_fail(connection->attempt, "too many connections at once");
		conclude(connection);
	} else {
		connection->lane = lane_of(pool, &connection->attempt->request.host);
		enter(connection, STAGE_QUEUED);
		start_dial(connection);
	}
}

static void read_request(struct connection *connection)
{
	const char *head, *problem;
	size_t size;
	enum head_result result = relay_peek_head(connection->client, &head, &size);

	if (result == HEAD_CUT_OFF) {
		close_connection(connection);
	} else if (result == HEAD_TOO_LONG) {
		refuse(connection, "431 Request Header Fields Too Large",
		       "the request's head is too long");
	} else if (result == HEAD_WHOLE) {
		problem = http_parse_request(head, size, begin_attempt(connection));
		relay_skip(connection->client, size);
		if (problem)
			refuse(connection, "400 Bad Request", problem);
		else
			submit(connection);
	}
}

static bool has_error(int fd)
{
	int code = 0;

	return getsockopt(fd, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){sizeof(code)}) == 0 && code;
}

/*
 * A peer that has half closed is no longer read, so its reset would go unnoticed while the other
 * peer is silent.
 */
static bool has_lost_a_peer(const struct connection *connection)
{
	return (connection->up.is_done && has_error(connection->client)) ||
	       (connection->down.is_done && has_error(connection->server));
}

static void relay(struct connection *connection, uint32_t events)
{
	enum relay_result up = relay_pump(&connection->up, connection->client, connection->server);
	enum relay_result down =
		relay_pump(&connection->down, connection->server, connection->client);

	if (up == RELAY_BROKEN || down == RELAY_BROKEN ||
	    (events & EPOLLERR && has_lost_a_peer(connection)))
		reset_connection(connection);
	else if (connection->up.is_done && connection->down.is_done)
		close_connection(connection);
	else if (up == RELAY_BUSY || down == RELAY_BUSY)
		look_again(connection);
}

/* A client that gave up while its destination was dialled answers with a reset. */
static void finish_join(struct connection *connection, uint32_t events)
{
	if (events & EPOLLERR) {
		reset_connection(connection);
	} else if (connection->server >= 0) {
		start_relay(connection);
	} else {
		connection->way = WAY_PROXY;
		enter(connection, STAGE_ASKING);
		read_request(connection);
	}
}

void connection_attend(struct connection *connection, uint32_t events)
{
	if (connection->stage == STAGE_JOINING)
		finish_join(connection, events);
	else if (connection->stage == STAGE_ASKING)
		read_request(connection);
	else if (connection->stage == STAGE_REFUSED || connection->stage == STAGE_OPEN)
		relay(connection, events);
	else if (connection->stage == STAGE_HANDED_OVER)
		hear_helper(connection);
}

/*
 * Each connection gets a last turn, in which it may still send its request, or receive its refusal.
 */
static void make_room(struct pool *pool)
{
	struct connection *oldest;

	while (pool->count >= pool->limit &&
	       ((oldest = TAILQ_FIRST(&pool->stages[STAGE_REFUSED])) ||
		(oldest = TAILQ_FIRST(&pool->stages[STAGE_ASKING])))) {
		size_t before = pool->count;
		enum stage stage = oldest->stage;

		connection_attend(oldest, 0);
		if (pool->count == before && oldest->stage == stage)
			close_connection(oldest);
	}
}

static struct connection *add_connection(struct pool *pool, enum way way, int client)
{
	struct connection *connection = mem_zeroed(1, sizeof(*connection));

	make_room(pool);
	*connection = (struct connection){.pool = pool, .way = way, .client = client, .server = -1};
	TAILQ_INSERT_TAIL(&pool->stages[STAGE_ASKING], connection, link);
	pool->count++;
	return connection;
}

/* To the same port of the loopback on the other side. */
static void forward(struct connection *connection, const struct address *address, uint16_t port)
{
	struct host host = {.name = "localhost", .port = port};

	if (!dial_is_localhost(address))
		host = host_at(address, port);
	*begin_attempt(connection) = (struct http_request){.host = host, .body_size = HTTP_ENDLESS};
	submit(connection);
}

void pool_welcome(struct pool *pool, const struct listener *listener, int client)
{
	struct connection *connection = add_connection(pool, listener->way, client);

	if (adopt_socket(connection, client) < 0)
		reset_connection(connection);
	else if (listener->way == WAY_PUBLISHED)
		forward(connection, &listener->address, listener->port);
}

static bool is_same_flow(const struct flow *a, const struct flow *b)
{
	return a->sequence == b->sequence && a->source_port == b->source_port &&
	       a->port == b->port && address_equal(&a->destination, &b->destination);
}

void pool_welcome_flow(struct pool *pool, enum way way, const struct flow *flow)
{
	struct connection *connection;

	LIST_FOREACH(connection, &pool->flows[flow->source_port % LANE_COUNT], flow_link)
	{
		if (is_same_flow(&connection->flow, flow))
			return;
	}
	connection = add_connection(pool, way, -1);
	connection->has_flow = true;
	connection->flow = *flow;
	LIST_INSERT_HEAD(&pool->flows[flow->source_port % LANE_COUNT], connection, flow_link);
	if (way == WAY_HOST_PORT) {
		forward(connection, &flow->destination, flow->port);
		return;
	}
	begin_attempt(connection);
	attempt_aim(connection->attempt, &flow->destination, flow->port);
	submit(connection);
}

bool pool_has_last_words(const struct pool *pool)
{
	const struct connection *connection;

	TAILQ_FOREACH(connection, &pool->stages[STAGE_OPEN], link)
	{
		if (!(connection->way == WAY_PUBLISHED ? connection->down : connection->up).is_done)
			return true;
	}
	TAILQ_FOREACH(connection, &pool->stages[STAGE_HANDED_OVER], link)
	{
		if (!connection->up.is_done)
			return true;
	}
	/* The client of a flow that is still being dialled has sent nothing. */
	TAILQ_FOREACH(connection, &pool->stages[STAGE_DIALLING], link)
	{
		if (!awaits_join(connection))
			return true;
	}
	return false;
}

/* A thread that is still at work has its attempt, except for what was asked. */
static void note_unfinished(const struct pool *pool, enum stage stage)
{
	const struct connection *connection;

	TAILQ_FOREACH(connection, &pool->stages[stage], link)
	{
		AUTO(attempt)
		struct attempt attempt = {.way = connection->way,
					  .request.host = connection->attempt->request.host,
					  .fd = -1};

		attempt_fail(&attempt, "no answer before the run ended");
		pool->proxy->note(&attempt, pool->proxy->context);
	}
}

void pool_note_unfinished(const struct pool *pool)
{
	note_unfinished(pool, STAGE_DIALLING);
	note_unfinished(pool, STAGE_QUEUED);
}

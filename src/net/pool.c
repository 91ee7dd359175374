#include "net/pool.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/fd.h"
#include "net/relay.h"

#define SOCKET_EVENTS (EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET)

enum {
	CONNECTION_LIMIT = 4096,
	/* Threads; further connections wait for one. A dead host cannot take them all. */
	DIAL_LIMIT = 256,
	DIALS_PER_LANE = 64,
	SPARE_DESCRIPTORS = 64,
	THREAD_STACK = 512 << 10,
	KEEPALIVE_SECONDS = 60,
};

struct connection {
	TAILQ_ENTRY(connection) link;
	struct pool *pool;
	enum stage stage;
	enum listener_kind listener;
	int client, server;
	struct attempt *attempt; /* while it is queued or dialling */
	uint8_t *lane;
	struct relay up, down;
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
	*pool = (struct pool){.proxy = proxy, .limit = raise_limit()};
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

static void close_connection(struct connection *connection)
{
	TAILQ_REMOVE(&connection->pool->stages[connection->stage], connection, link);
	connection->pool->count--;
	drop_attempt(connection);
	relay_cleanup(&connection->up);
	relay_cleanup(&connection->down);
	fd_cleanup(&connection->client);
	fd_cleanup(&connection->server);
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

/* What the client still sends is read and dropped, or a reset could overtake the answer. */
static void refuse(struct connection *connection, const char *status, const char *text)
{
	if (connection->listener != LISTENER_PROXY) {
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
		text = text_format("%s is denied (%s); --allow-host %s would admit it", target,
				   attempt->reason, attempt->remedy);
	else
		text = text_format("cannot reach %s: %s", target, attempt->reason);
	refuse(connection,
	       attempt->verdict == VERDICT_DENIED ? "403 Denied by ephemeral" : "502 Bad Gateway",
	       text);
}

static void conclude(struct connection *connection)
{
	const struct proxy *proxy = connection->pool->proxy;
	struct attempt *attempt = connection->attempt;

	proxy->note(attempt, proxy->context);
	if (attempt->verdict != VERDICT_REACHED) {
		refuse_attempt(connection);
		return;
	}
	connection->server = fd_take(&attempt->fd);
	connection->up =
		(struct relay){.first = attempt->greeting, .left = attempt->request.body_size};
	attempt->greeting = (struct bytes){0};
	connection->down = (struct relay){.left = HTTP_ENDLESS,
					  .awaits_response = connection->up.first.size > 0};
	if (attempt->request.is_tunnel)
		bytes_add_text(&connection->down.first,
			       "HTTP/1.1 200 Connection established\r\n\r\n");
	drop_attempt(connection);
	enter(connection, STAGE_OPEN);
	if (adopt_socket(connection, connection->server) < 0)
		reset_connection(connection);
}

static void *dial(void *context)
{
	struct connection *connection = context;
	const struct pool *pool = connection->pool;

	attempt_open(connection->attempt, pool->proxy->network, pool->proxy->upstreams);
	/* This fails only once the pool is gone. */
	best_effort(fd_write(pool->dialled[1], &context, sizeof(context)));
	return NULL;
}

static bool start_thread(struct connection *connection)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, THREAD_STACK);

	int code = pthread_create(&thread, &attributes, dial, connection);

	pthread_attr_destroy(&attributes);
	return code == 0;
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
	if (start_thread(connection)) {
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
	connection->attempt->listener = connection->listener;
	connection->attempt->fd = -1;
	return &connection->attempt->request;
}

static void submit(struct connection *connection)
{
	struct pool *pool = connection->pool;

	if (!attempt_screen(connection->attempt, pool->proxy->network)) {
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

void connection_attend(struct connection *connection, uint32_t events)
{
	if (connection->stage == STAGE_ASKING)
		read_request(connection);
	else if (connection->stage == STAGE_REFUSED || connection->stage == STAGE_OPEN)
		relay(connection, events);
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

void pool_welcome(struct pool *pool, const struct listener *listener, int client)
{
	struct connection *connection = mem_zeroed(1, sizeof(*connection));

	make_room(pool);
	*connection = (struct connection){
		.pool = pool, .listener = listener->kind, .client = client, .server = -1};
	TAILQ_INSERT_TAIL(&pool->stages[STAGE_ASKING], connection, link);
	pool->count++;
	if (adopt_socket(connection, client) < 0) {
		reset_connection(connection);
	} else if (listener->kind != LISTENER_PROXY) {
		*begin_attempt(connection) =
			(struct http_request){.host = {.name = "localhost", .port = listener->port},
					      .body_size = HTTP_ENDLESS};
		submit(connection);
	}
}

bool pool_has_last_words(const struct pool *pool)
{
	const struct connection *connection;

	TAILQ_FOREACH(connection, &pool->stages[STAGE_OPEN], link)
	{
		if (!(connection->listener == LISTENER_PUBLISHED ? connection->down
								 : connection->up)
			     .is_done)
			return true;
	}
	return pool->dialling > 0;
}

/* A thread that is still at work has its attempt, except for what was asked. */
static void note_unfinished(const struct pool *pool, enum stage stage)
{
	const struct connection *connection;

	TAILQ_FOREACH(connection, &pool->stages[stage], link)
	{
		AUTO(attempt)
		struct attempt attempt = {.listener = connection->listener,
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

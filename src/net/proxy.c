/*
 * One loop, woken by edges, moves all the bytes. Looking a name up and dialling block, so for that
 * moment a connection has a thread, which touches nothing but its passage.
 *
 * Nothing here has a timeout. A stream may be silent for as long as it likes; TCP's keepalive finds
 * peers that are gone; and clients that never ask for anything give way when room runs out.
 */
#include "net/proxy.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "net/flow.h"

/* What the command sent just before it ended gets this long to leave, while it keeps moving. */
#define LAST_WORDS (5 * SECOND)
#define SOCKET_EVENTS (EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET)

enum {
	CONNECTION_LIMIT = 4096,
	/* Threads; further connections wait for one. A dead host cannot take them all. */
	DIAL_LIMIT = 256,
	DIALS_PER_LANE = 64,
	LANE_COUNT = 1021,
	SPARE_DESCRIPTORS = 64,
	THREAD_STACK = 512 << 10,
	KEEPALIVE_SECONDS = 60,
	RETRY_MILLISECONDS = 100,
	STANDSTILL_MILLISECONDS = 1000,
	ACCEPTS_PER_TURN = 16,
};

/* What an event is about, where it is not a connection's address. The doors follow. */
enum {
	EVENT_STOP,
	EVENT_DIALLED,
	EVENT_FIRST_DOOR
};

enum stage {
	STAGE_ASKING,
	STAGE_REFUSED,
	STAGE_QUEUED,
	STAGE_DIALLING,
	STAGE_OPEN,
	STAGE_COUNT
};

struct connection {
	TAILQ_ENTRY(connection) link;
	struct loop *loop;
	enum stage stage;
	enum door_kind door;
	int client, server;
	struct passage *passage; /* while it is queued or dialling */
	uint8_t *lane;
	struct flow up, down;
};

struct loop {
	const struct proxy *proxy;
	struct doors doors;
	int epoll;
	int dialled[2]; /* a pipe, on which a thread that is done sends its connection */
	TAILQ_HEAD(, connection) stages[STAGE_COUNT]; /* the oldest first */
	size_t count, dialling, limit;
	uint8_t lanes[LANE_COUNT];
	bool is_stopped;
	bool is_starved; /* a client could not be accepted, and no edge will tell of it again */
};

/* For a descriptor that is watched already, this reports its state anew. */
static int watch(const struct loop *loop, int operation, int fd, uint32_t events, uintptr_t about)
{
	return epoll_ctl(loop->epoll, operation, fd,
			 &(struct epoll_event){.events = events, .data.u64 = about});
}

static int adopt_socket(struct connection *connection, int fd)
{
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	setsockopt(fd, SOL_SOCKET, SO_OOBINLINE, &(int){1}, sizeof(int));
	setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
	setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_SECONDS}, sizeof(int));
	return watch(connection->loop, EPOLL_CTL_ADD, fd, SOCKET_EVENTS, (uintptr_t)connection);
}

static void look_again(struct connection *connection)
{
	watch(connection->loop, EPOLL_CTL_MOD, connection->client, SOCKET_EVENTS,
	      (uintptr_t)connection);
}

static void enter(struct connection *connection, enum stage stage)
{
	TAILQ_REMOVE(&connection->loop->stages[connection->stage], connection, link);
	TAILQ_INSERT_TAIL(&connection->loop->stages[stage], connection, link);
	connection->stage = stage;
}

static void drop_passage(struct connection *connection)
{
	if (connection->passage)
		passage_cleanup(connection->passage);
	free(connection->passage);
	connection->passage = NULL;
}

static void close_connection(struct connection *connection)
{
	TAILQ_REMOVE(&connection->loop->stages[connection->stage], connection, link);
	connection->loop->count--;
	drop_passage(connection);
	flow_cleanup(&connection->up);
	flow_cleanup(&connection->down);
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
	if (connection->door != DOOR_PROXY) {
		reset_connection(connection);
		return;
	}
	http_add_refusal(&connection->down.first, status, text);
	drop_passage(connection);
	enter(connection, STAGE_REFUSED);
	look_again(connection);
}

static void refuse_passage(struct connection *connection)
{
	const struct passage *passage = connection->passage;
	AUTO(mem) char *target = host_format(&passage->request.host);
	AUTO(mem) char *text = NULL;

	if (passage->verdict == VERDICT_DENIED)
		text = text_format("%s is denied (%s); --allow-host %s would admit it", target,
				   passage->reason, passage->remedy);
	else
		text = text_format("cannot reach %s: %s", target, passage->reason);
	refuse(connection,
	       passage->verdict == VERDICT_DENIED ? "403 Denied by ephemeral" : "502 Bad Gateway",
	       text);
}

static void conclude(struct connection *connection)
{
	const struct proxy *proxy = connection->loop->proxy;
	struct passage *passage = connection->passage;

	proxy->note(passage, proxy->context);
	if (passage->verdict != VERDICT_REACHED) {
		refuse_passage(connection);
		return;
	}
	connection->server = fd_take(&passage->fd);
	connection->up =
		(struct flow){.first = passage->greeting, .left = passage->request.body_size};
	passage->greeting = (struct bytes){0};
	connection->down = (struct flow){.left = HTTP_ENDLESS,
					 .awaits_response = connection->up.first.size > 0};
	if (passage->request.is_tunnel)
		bytes_add_text(&connection->down.first,
			       "HTTP/1.1 200 Connection established\r\n\r\n");
	drop_passage(connection);
	enter(connection, STAGE_OPEN);
	if (adopt_socket(connection, connection->server) < 0)
		reset_connection(connection);
}

static void *dial(void *context)
{
	struct connection *connection = context;
	const struct loop *loop = connection->loop;

	passage_open(connection->passage, loop->proxy->network, loop->proxy->upstreams);
	fd_write(loop->dialled[1], &context, sizeof(context));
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
static uint8_t *lane_of(struct loop *loop, const struct host *host)
{
	size_t sum = host->port;

	for (const char *at = host->name; *at; at++)
		sum = sum * 31 + (unsigned char)*at;
	return &loop->lanes[sum % LANE_COUNT];
}

/* Where it cannot start now, the end of another dial will bring its turn. */
static void start_dial(struct connection *connection)
{
	struct loop *loop = connection->loop;

	if (loop->dialling >= DIAL_LIMIT || *connection->lane >= DIALS_PER_LANE)
		return;
	if (start_thread(connection)) {
		enter(connection, STAGE_DIALLING);
		loop->dialling++;
		++*connection->lane;
	} else if (loop->dialling == 0) {
		passage_fail(connection->passage, "the proxy cannot start a thread");
		conclude(connection);
	}
}

static void finish_dial(struct loop *loop)
{
	struct connection *connection, *next;
	void *sent;

	if (fd_read(loop->dialled[0], &sent, sizeof(sent)) != sizeof(sent))
		return;
	connection = sent;
	loop->dialling--;
	--*connection->lane;
	conclude(connection);
	for (connection = TAILQ_FIRST(&loop->stages[STAGE_QUEUED]); connection; connection = next) {
		next = TAILQ_NEXT(connection, link);
		start_dial(connection);
	}
}

static struct http_request *begin_passage(struct connection *connection)
{
	connection->passage = mem_zeroed(1, sizeof(*connection->passage));
	connection->passage->door = connection->door;
	connection->passage->fd = -1;
	return &connection->passage->request;
}

static void submit(struct connection *connection)
{
	struct loop *loop = connection->loop;

	if (!passage_screen(connection->passage, loop->proxy->network)) {
		conclude(connection);
	} else if (loop->count > loop->limit) {
		passage_fail(connection->passage, "too many connections at once");
		conclude(connection);
	} else {
		connection->lane = lane_of(loop, &connection->passage->request.host);
		enter(connection, STAGE_QUEUED);
		start_dial(connection);
	}
}

static void read_request(struct connection *connection)
{
	const char *head, *problem;
	size_t size;
	enum head_result result = flow_peek_head(connection->client, &head, &size);

	if (result == HEAD_CUT_OFF) {
		close_connection(connection);
	} else if (result == HEAD_TOO_LONG) {
		refuse(connection, "431 Request Header Fields Too Large",
		       "the request's head is too long");
	} else if (result == HEAD_WHOLE) {
		problem = http_parse_request(head, size, begin_passage(connection));
		flow_skip(connection->client, size);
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

/* One that had half closed is read no more, so no flow would find out while the other is silent. */
static bool has_lost_a_peer(const struct connection *connection)
{
	return (connection->up.is_done && has_error(connection->client)) ||
	       (connection->down.is_done && has_error(connection->server));
}

static void relay(struct connection *connection, uint32_t events)
{
	enum flow_result up = flow_pump(&connection->up, connection->client, connection->server);
	enum flow_result down =
		flow_pump(&connection->down, connection->server, connection->client);

	if (up == FLOW_BROKEN || down == FLOW_BROKEN ||
	    (events & EPOLLERR && has_lost_a_peer(connection)))
		reset_connection(connection);
	else if (connection->up.is_done && connection->down.is_done)
		close_connection(connection);
	else if (up == FLOW_BUSY || down == FLOW_BUSY)
		look_again(connection);
}

static void attend(struct connection *connection, uint32_t events)
{
	if (connection->stage == STAGE_ASKING)
		read_request(connection);
	else if (connection->stage == STAGE_REFUSED || connection->stage == STAGE_OPEN)
		relay(connection, events);
}

/* Each gets a last turn, in which it may still ask, or hear its refusal. */
static void make_room(struct loop *loop)
{
	struct connection *oldest;

	while (loop->count >= loop->limit &&
	       ((oldest = TAILQ_FIRST(&loop->stages[STAGE_REFUSED])) ||
		(oldest = TAILQ_FIRST(&loop->stages[STAGE_ASKING])))) {
		size_t before = loop->count;
		enum stage stage = oldest->stage;

		attend(oldest, 0);
		if (loop->count == before && oldest->stage == stage)
			close_connection(oldest);
	}
}

static void welcome(struct loop *loop, const struct door *door, int client)
{
	struct connection *connection = mem_zeroed(1, sizeof(*connection));

	make_room(loop);
	*connection = (struct connection){
		.loop = loop, .door = door->kind, .client = client, .server = -1};
	TAILQ_INSERT_TAIL(&loop->stages[STAGE_ASKING], connection, link);
	loop->count++;
	if (adopt_socket(connection, client) < 0) {
		reset_connection(connection);
	} else if (door->kind != DOOR_PROXY) {
		*begin_passage(connection) =
			(struct http_request){.host = {.name = "localhost", .port = door->port},
					      .body_size = HTTP_ENDLESS};
		submit(connection);
	}
}

static void accept_clients(struct loop *loop, size_t index)
{
	const struct door *door = &loop->doors.items[index];

	for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
		int client = accept4(door->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (client < 0) {
			loop->is_starved |= errno != EAGAIN;
			return;
		}
		welcome(loop, door, client);
	}
	watch(loop, EPOLL_CTL_MOD, door->fd, EPOLLIN | EPOLLET, EVENT_FIRST_DOOR + index);
}

static void look_at_doors(struct loop *loop)
{
	loop->is_starved = false;
	for (size_t i = 0; i < loop->doors.count; i++)
		accept_clients(loop, i);
}

/* One event at a time: handling it may free the connection that a second is about. */
static bool turn(struct loop *loop, int milliseconds)
{
	struct epoll_event event;
	size_t before = loop->count;
	bool has_event = epoll_wait(loop->epoll, &event, 1, milliseconds) == 1;

	if (has_event && event.data.u64 == EVENT_STOP)
		loop->is_stopped = true;
	else if (has_event && event.data.u64 == EVENT_DIALLED)
		finish_dial(loop);
	else if (has_event && event.data.u64 < EVENT_FIRST_DOOR + loop->doors.count)
		accept_clients(loop, event.data.u64 - EVENT_FIRST_DOOR);
	else if (has_event)
		attend(event.data.ptr, event.events);
	if (loop->is_starved && (!has_event || loop->count < before))
		look_at_doors(loop);
	return has_event;
}

static bool has_last_words(const struct loop *loop)
{
	const struct connection *connection;

	TAILQ_FOREACH(connection, &loop->stages[STAGE_OPEN], link)
	{
		if (!(connection->door == DOOR_PUBLISHED ? connection->down : connection->up)
			     .is_done)
			return true;
	}
	return loop->dialling > 0;
}

/* A thread that is still at work has its passage, except for what was asked. */
static void note_unfinished(const struct loop *loop, enum stage stage)
{
	const struct connection *connection;

	TAILQ_FOREACH(connection, &loop->stages[stage], link)
	{
		AUTO(passage)
		struct passage passage = {.door = connection->door,
					  .request.host = connection->passage->request.host,
					  .fd = -1};

		passage_fail(&passage, "no answer before the run ended");
		loop->proxy->note(&passage, loop->proxy->context);
	}
}

static void wind_down(struct loop *loop)
{
	int64_t deadline = clock_monotonic() + LAST_WORDS;

	look_at_doors(loop);
	while (clock_monotonic() < deadline &&
	       turn(loop, has_last_words(loop) ? STANDSTILL_MILLISECONDS : 0))
		continue;
	note_unfinished(loop, STAGE_DIALLING);
	note_unfinished(loop, STAGE_QUEUED);
}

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

static int prepare(struct loop *loop, int stop_fd)
{
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		TAILQ_INIT(&loop->stages[stage]);
	if ((loop->epoll = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
	    pipe2(loop->dialled, O_CLOEXEC) < 0 ||
	    watch(loop, EPOLL_CTL_ADD, loop->dialled[0], EPOLLIN, EVENT_DIALLED) < 0)
		return -1;
	for (size_t i = 0; i < loop->doors.count; i++)
		if (watch(loop, EPOLL_CTL_ADD, loop->doors.items[i].fd, EPOLLIN | EPOLLET,
			  EVENT_FIRST_DOOR + i) < 0)
			return -1;
	return watch(loop, EPOLL_CTL_ADD, stop_fd, EPOLLIN | EPOLLONESHOT, EVENT_STOP);
}

void proxy_serve(const struct proxy *proxy, int channel, int stop_fd)
{
	static struct loop loop; /* threads outlive this call */

	signal(SIGPIPE, SIG_IGN);
	loop = (struct loop){.proxy = proxy, .limit = raise_limit()};
	if (doors_receive(channel, &loop.doors) && prepare(&loop, stop_fd) == 0) {
		while (!loop.is_stopped)
			turn(&loop, loop.is_starved ? RETRY_MILLISECONDS : -1);
		wind_down(&loop);
	}
	/* Now and not at exit, so that the next run finds the published ports free. */
	doors_cleanup(&loop.doors);
}

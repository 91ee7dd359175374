/* One loop, woken by edges, accepts the clients and gives each connection its turn. */
#include "net/proxy.h"

#include <signal.h>
#include <sys/epoll.h>

#include "base/clock.h"
#include "net/pool.h"

/* What the command sent just before it ended gets this long to leave, while it keeps moving. */
#define LAST_WORDS (5 * SECOND)

enum {
	RETRY_MILLISECONDS = 100,
	STANDSTILL_MILLISECONDS = 1000,
	ACCEPTS_PER_TURN = 16,
};

/* What an event is about, where it is not a connection's address. The listeners follow. */
enum {
	EVENT_STOP,
	EVENT_DIALLED,
	EVENT_FIRST_LISTENER
};

struct loop {
	struct pool pool;
	struct listeners listeners;
	bool is_stopped;
	bool is_starved; /* a client could not be accepted, and no edge will tell of it again */
};

static void accept_clients(struct loop *loop, size_t index)
{
	const struct listener *listener = &loop->listeners.items[index];

	for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
		int client = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (client < 0) {
			loop->is_starved |= errno != EAGAIN;
			return;
		}
		pool_welcome(&loop->pool, listener, client);
	}
	pool_watch(&loop->pool, EPOLL_CTL_MOD, listener->fd, EPOLLIN | EPOLLET,
		   EVENT_FIRST_LISTENER + index);
}

static void look_at_listeners(struct loop *loop)
{
	loop->is_starved = false;
	for (size_t i = 0; i < loop->listeners.count; i++)
		accept_clients(loop, i);
}

/* One event at a time: handling it may free the connection that a second is about. */
static bool turn(struct loop *loop, int milliseconds)
{
	struct epoll_event event;
	size_t before = loop->pool.count;
	bool has_event = epoll_wait(loop->pool.epoll, &event, 1, milliseconds) == 1;

	if (has_event && event.data.u64 == EVENT_STOP)
		loop->is_stopped = true;
	else if (has_event && event.data.u64 == EVENT_DIALLED)
		pool_finish_dial(&loop->pool);
	else if (has_event && event.data.u64 < EVENT_FIRST_LISTENER + loop->listeners.count)
		accept_clients(loop, event.data.u64 - EVENT_FIRST_LISTENER);
	else if (has_event)
		connection_attend(event.data.ptr, event.events);
	if (loop->is_starved && (!has_event || loop->pool.count < before))
		look_at_listeners(loop);
	return has_event;
}

static void wind_down(struct loop *loop)
{
	int64_t deadline = clock_monotonic() + LAST_WORDS;

	look_at_listeners(loop);
	while (clock_monotonic() < deadline &&
	       turn(loop, pool_has_last_words(&loop->pool) ? STANDSTILL_MILLISECONDS : 0))
		continue;
	pool_note_unfinished(&loop->pool);
}

static int prepare(struct loop *loop, const struct proxy *proxy, int stop_fd)
{
	struct pool *pool = &loop->pool;

	if (pool_open(pool, proxy) < 0 ||
	    pool_watch(pool, EPOLL_CTL_ADD, pool->dialled[0], EPOLLIN, EVENT_DIALLED) < 0)
		return -1;
	for (size_t i = 0; i < loop->listeners.count; i++)
		if (pool_watch(pool, EPOLL_CTL_ADD, loop->listeners.items[i].fd, EPOLLIN | EPOLLET,
			       EVENT_FIRST_LISTENER + i) < 0)
			return -1;
	return pool_watch(pool, EPOLL_CTL_ADD, stop_fd, EPOLLIN | EPOLLONESHOT, EVENT_STOP);
}

void proxy_serve(const struct proxy *proxy, int channel, int stop_fd)
{
	static struct loop loop; /* threads outlive this call */

	signal(SIGPIPE, SIG_IGN);
	if (listeners_receive(channel, &loop.listeners) && prepare(&loop, proxy, stop_fd) == 0) {
		while (!loop.is_stopped)
			turn(&loop, loop.is_starved ? RETRY_MILLISECONDS : -1);
		wind_down(&loop);
	}
	/* Now and not at exit, so that the next run finds the published ports free. */
	listeners_cleanup(&loop.listeners);
}

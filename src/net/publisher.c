#include "net/publisher.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "net/inside.h"
#include "net/servers.h"

/* The alarm comes just before the call takes effect, so a few looks follow, ever further apart. */
#define FIRST_PAUSE MILLISECOND
#define LAST_PAUSE (256 * MILLISECOND)
#define PAUSE_AFTER_CLOSE (5 * MILLISECOND)

enum {
	PUBLISHED_LIMIT = 256
};

static void plan_look(struct publisher *publisher, int64_t pause)
{
	int64_t due = clock_monotonic() + pause;

	if (publisher->due == 0 || due < publisher->due)
		publisher->due = due;
}

void publisher_hear(struct publisher *publisher, int fd)
{
	eventfd_t count = 0;

	if (fd == publisher->closes) {
		while (recv(fd, NULL, 0, 0) >= 0 || errno == ENOBUFS)
			continue;
		plan_look(publisher, PAUSE_AFTER_CLOSE);
		return;
	}
	eventfd_read(fd, &count);
	publisher->is_deaf |= count >= ALARM_IS_DEAF;
	publisher->pause = FIRST_PAUSE;
	plan_look(publisher, 0);
}

int publisher_patience(const struct publisher *publisher)
{
	int64_t left = publisher->due - clock_monotonic();

	if (publisher->due == 0)
		return -1;
	return left > 0 ? (int)(left / MILLISECOND) + 1 : 0;
}

static int list_inside(struct publisher *publisher, struct ports *ports)
{
	if (publisher->inside < 0)
		publisher->inside = servers_open_inside();
	return servers_list(publisher->inside, ports);
}

static struct port_pair *find_pair(const struct port_pairs *pairs, uint16_t port)
{
	ARRAY_EACH(pair, pairs)
		if (pair->port == port)
			return pair;
	return NULL;
}

static bool withdraw_closed(struct publisher *publisher, const struct ports *open)
{
	struct port_pairs *current = &publisher->current;
	size_t before = current->count;

	for (size_t i = before; i-- > 0;) {
		if (ports_contain(open, current->items[i].port))
			continue;
		listeners_withdraw(publisher->listeners, current->items[i].port);
		current->items[i] = current->items[--current->count];
	}
	return current->count < before;
}

static bool is_taken_care_of(const struct listeners *listeners, uint16_t port)
{
	ARRAY_EACH(listener, listeners)
		if (listener->port == port)
			return true;
	return false;
}

/* A server that restarts gets the port that it had, so that the user's browser finds it again. */
static bool publish(struct publisher *publisher, uint16_t port)
{
	struct port_pair *former = find_pair(&publisher->former, port);
	int taken =
		listeners_publish(publisher->listeners, port, former ? former->host_port : port);

	if (taken < 0)
		taken = listeners_publish(publisher->listeners, port, 0);
	if (taken < 0)
		return false;

	const struct port_pair pair = {port, (uint16_t)taken};

	*ARRAY_PUSH(&publisher->current) = pair;
	if (former)
		*former = pair;
	else if (taken != port && publisher->former.count < PUBLISHED_LIMIT)
		*ARRAY_PUSH(&publisher->former) = pair;
	return true;
}

/* While anybody listens for closes, each costs the kernel some work. */
static void watch_closes(struct publisher *publisher)
{
	if (publisher->current.count == 0)
		fd_cleanup(&publisher->closes);
	if (publisher->current.count == 0 || publisher->closes >= 0)
		return;
	publisher->closes = servers_watch_closes();
	epoll_ctl(publisher->listeners->epoll, EPOLL_CTL_ADD, publisher->closes,
		  &(struct epoll_event){.events = EPOLLIN,
					.data.u64 = EVENT_OF_FD(publisher->closes)});
	/* The server may have closed just now. */
	plan_look(publisher, PAUSE_AFTER_CLOSE);
}

bool publisher_work(struct publisher *publisher)
{
	AUTO(ports) struct ports open = {0};

	if (publisher_patience(publisher) != 0)
		return false;
	publisher->due = 0;
	if (publisher->pause <= LAST_PAUSE) {
		plan_look(publisher, publisher->pause);
		publisher->pause *= 2;
	} else if (publisher->is_deaf) {
		plan_look(publisher, LAST_PAUSE);
	}
	if (list_inside(publisher, &open) < 0)
		return false;

	bool has_changed = withdraw_closed(publisher, &open);

	ARRAY_EACH(port, &open)
		if (publisher->current.count < PUBLISHED_LIMIT && !port_is_databases(*port) &&
		    !is_taken_care_of(publisher->listeners, *port))
			has_changed |= publish(publisher, *port);
	watch_closes(publisher);
	return has_changed;
}

/* A client may try both addresses of localhost, and find the command's own server at the second. */
bool publisher_is_only_hosts(struct publisher *publisher, uint16_t port)
{
	AUTO(ports) struct ports inside = {0};
	AUTO(ports) struct ports outside = {0};

	if (listeners_find(publisher->listeners, port))
		return false;

	AUTO(fd) int host = servers_open_outside();

	if (servers_list(host, &outside) < 0 || !ports_contain(&outside, port))
		return false;
	return list_inside(publisher, &inside) < 0 || !ports_contain(&inside, port);
}

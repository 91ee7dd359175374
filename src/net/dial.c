#include "net/dial.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/fd.h"

#define PATIENCE (30 * SECOND)
#define PAUSE_AFTER_TIMEOUT (600 * SECOND)

enum {
	STAGGER_MILLISECONDS = 250
};

const struct address_list dial_loopback = {{{{[10] = 0xff, 0xff, 127, 0, 0, 1}}, {{[15] = 1}}}, 2};

struct race {
	struct pollfd attempts[ADDRESS_LIST_LIMIT];
	size_t started, open;
	int code;
};

bool dial_is_localhost(const struct address *address)
{
	return address_equal(address, &dial_loopback.items[0]) ||
	       address_equal(address, &dial_loopback.items[1]);
}

static int family_of(const struct address *address)
{
	return address_is_v4(address) ? AF_INET : AF_INET6;
}

static const struct addrinfo *next_of(const struct addrinfo *item, int family, bool is_same)
{
	while (item && (item->ai_family == family) != is_same)
		item = item->ai_next;
	return item;
}

/* The families take turns, so that one that leads nowhere costs a single stagger. */
static void interleave(const struct addrinfo *found, struct address_list *list)
{
	const struct addrinfo *next[2] = {found, found};

	for (size_t turn = 0; list->count < ADDRESS_LIST_LIMIT && (next[0] || next[1]); turn ^= 1) {
		const struct addrinfo *item = next_of(next[turn], found->ai_family, turn == 0);

		next[turn] = item ? item->ai_next : NULL;
		if (item && address_from_socket(item->ai_addr, &list->items[list->count]))
			list->count++;
	}
}

int dial_resolve(const struct host *host, struct address_list *list)
{
	const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
	struct addrinfo *found;

	*list = (struct address_list){.items = {host->address}, .count = host->is_address};
	if (host->is_address)
		return 0;

	/* RFC 6761 says so, and not every resolver knows. */
	if (text_ends_with(host->name, ".localhost")) {
		*list = dial_loopback;
		return 0;
	}

	int code = getaddrinfo(host->name, NULL, &hints, &found);

	if (code != 0)
		return code;
	interleave(found, list);
	freeaddrinfo(found);
	return list->count ? 0 : EAI_NONAME;
}

int dial_resolve_if_quick(const struct host *host, struct address_list *list)
{
	static _Atomic int64_t paused_until;
	int64_t start = clock_monotonic();

	if (!host->is_address && !host_sounds_local(host) && start < paused_until)
		return EAI_AGAIN;

	int code = dial_resolve(host, list);

	if (code == EAI_AGAIN && clock_monotonic() - start >= SECOND)
		paused_until = start + PAUSE_AFTER_TIMEOUT;
	return code;
}

int dial_socket(int family)
{
	return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

/*
 * An error that only says "no IPv6 here" (or no IPv4) does not replace the error of the other
 * family.
 */
static void drop_attempt(struct race *race, size_t index, int code)
{
	if (!race->code || (code != ENETUNREACH && code != EAFNOSUPPORT && code != EADDRNOTAVAIL))
		race->code = code;
	fd_cleanup(&race->attempts[index].fd);
	race->open--;
}

static bool start_attempt(struct race *race, int fd, const struct address *address, uint16_t port)
{
	union socket_address to;

	race->attempts[race->started++] = (struct pollfd){.fd = fd, .events = POLLOUT};
	race->open++;
	if (fd >= 0 && (connect(fd, &to.any, address_to_socket(address, port, &to)) == 0 ||
			errno == EINPROGRESS))
		return true;
	drop_attempt(race, race->started - 1, errno);
	return false;
}

static int take_winner(struct race *race, size_t *chosen)
{
	for (size_t i = 0; i < race->started; i++) {
		struct pollfd *attempt = &race->attempts[i];
		int code = 0;

		if (attempt->fd < 0 || !attempt->revents)
			continue;
		getsockopt(attempt->fd, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){sizeof(code)});
		if (code == 0) {
			*chosen = i;
			return fd_take(&attempt->fd);
		}
		drop_attempt(race, i, code);
	}
	return -1;
}

static void race_cleanup(struct race *race)
{
	for (size_t i = 0; i < race->started; i++)
		fd_cleanup(&race->attempts[i].fd);
}

int dial_connect(const struct address_list *list, uint16_t port, int (*make_socket)(int family),
		 size_t *chosen)
{
	AUTO(race) struct race race = {0};
	int64_t deadline = clock_monotonic() + PATIENCE, left;

	while ((race.started < list->count || race.open > 0) &&
	       (left = deadline - clock_monotonic()) > 0) {
		const struct address *next = &list->items[race.started];
		int winner;

		if (race.started < list->count &&
		    !start_attempt(&race, make_socket(family_of(next)), next, port))
			continue;
		if (poll(race.attempts, race.started,
			 race.started < list->count ? STAGGER_MILLISECONDS
						    : (int)(left / MILLISECOND) + 1) > 0 &&
		    (winner = take_winner(&race, chosen)) >= 0)
			return winner;
	}
	errno = race.open > 0 ? ETIMEDOUT : race.code;
	return -1;
}

int dial_listen(const struct address *address, uint16_t port, int (*make_socket)(int family))
{
	AUTO(fd) int fd = make_socket(family_of(address));
	union socket_address at;

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
	    bind(fd, &at.any, address_to_socket(address, port, &at)) < 0 ||
	    listen(fd, SOMAXCONN) < 0)
		return -1;
	return fd_take(&fd);
}

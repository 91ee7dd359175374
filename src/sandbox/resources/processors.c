/*
 * Each processor has a row of seats, and a run takes the lowest seats that are free. A seat is the
 * name of an abstract socket, so it is free again however the run ends. Seats only spread the load:
 * a run that cannot claim one uses the processor all the same.
 */
#include "sandbox/resources/processors.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/fd.h"

enum {
	SEATS = 64
};

#define SET_SIZE (PROCESSORS_MOST / 8)

/* Gives false if another run has it. */
static bool claim(struct processors *processors, const struct stat *home, int processor, int seat)
{
	AUTO(fd) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	int length = snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1,
			      "ephemeral-%jx-%jx-processor-%d-%d", (uintmax_t)home->st_dev,
			      (uintmax_t)home->st_ino, processor, seat);

	if (bind(fd, (struct sockaddr *)&address,
		 offsetof(struct sockaddr_un, sun_path) + 1 + length) < 0)
		return errno != EADDRINUSE;
	*ARRAY_PUSH(&processors->claims) = fd_take(&fd);
	return true;
}

int processors_choose(struct processors *processors, uint64_t count, const char *home,
		      struct error *err)
{
	cpu_set_t left[LENGTH(processors->set)];
	struct stat owner = {0};
	/* The scheduler has just put us where there was room. */
	int first = sched_getcpu();

	if (first < 0 || sched_getaffinity(0, SET_SIZE, left) < 0)
		return error_errno(err, "cannot tell which processors there are");
	best_effort(stat(home, &owner)); /* runs without a home share their seats */
	for (int seat = 0; count > 0 && CPU_COUNT_S(SET_SIZE, left) > 0; seat++)
		for (int i = 0; count > 0 && i < PROCESSORS_MOST; i++) {
			int processor = (first + i) % PROCESSORS_MOST;

			if (!CPU_ISSET_S(processor, SET_SIZE, left) ||
			    (seat < SEATS && !claim(processors, &owner, processor, seat)))
				continue;
			CPU_CLR_S(processor, SET_SIZE, left);
			CPU_SET_S(processor, SET_SIZE, processors->set);
			count--;
		}
	return 0;
}

char *processors_list(const struct processors *processors)
{
	struct bytes list = {0};

	for (int processor = 0; processor < PROCESSORS_MOST; processor++)
		if (CPU_ISSET_S(processor, SET_SIZE, processors->set))
			bytes_printf(&list, "%s%d", list.size ? "," : "", processor);
	return list.data;
}

int processors_bind(const struct processors *processors, struct error *err)
{
	cpu_set_t now[LENGTH(processors->set)];

	if (sched_setaffinity(0, SET_SIZE, processors->set) < 0 ||
	    sched_getaffinity(0, SET_SIZE, now) < 0)
		return error_errno(err, "cannot limit the number of processors");
	if (CPU_COUNT_S(SET_SIZE, now) > CPU_COUNT_S(SET_SIZE, processors->set))
		return error_set(err, "--max-cpus cannot be lowered inside a sandbox that has it");
	return 0;
}

void processors_cleanup(struct processors *processors)
{
	ARRAY_EACH(claim, &processors->claims)
		fd_cleanup(claim);
	free(processors->claims.items);
}

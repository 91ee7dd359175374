/*
 * Without privileges there are no quotas, and not always a cgroup, so a thread for each limit
 * looks ten times a second. Where the kernel has a cap of its own, that is set as a backstop
 * between two looks. It lies above the limit, so that a command that hits it is seen to be over.
 */
#include "sandbox/limits.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "sandbox/channel.h"
#include "sandbox/resources/memory.h"

enum {
	MILLISECONDS_BETWEEN_LOOKS = 100,
	/* A walk of the layers is followed by a rest this many times as long. */
	REST_FACTOR = 20,
	SPARE_PROCESSES = 32,
	/* A processor fills some 50 MB in this time. */
	MILLISECONDS_BETWEEN_GLANCES = 20,
};

/* SIGTERM would leave a runaway the time to go on. */
static void end_run(const struct limits *limits, enum limit limit)
{
	channel_send(limits->channel, MESSAGE_LIMIT, limit, -1);
	kill(-1, SIGKILL);
}

static void rest(void)
{
	poll(NULL, 0, MILLISECONDS_BETWEEN_LOOKS);
}

static bool has_too_many_processes(const struct limits *limits)
{
	return usage_of_processes() > limits->sandbox->max_procs;
}

static void *watch_processes(void *limits)
{
	do
		rest();
	while (!has_too_many_processes(limits));
	end_run(limits, LIMIT_PROCESSES);
	return NULL;
}

/* Gives false if it has written too much, and else sets *left. */
static bool may_write_more(const struct limits *limits, uint64_t *left)
{
	uint64_t stored = usage_of_storage(&limits->storage);
	uint64_t written = stored > limits->stored_before ? stored - limits->stored_before : 0;

	*left = limits->sandbox->max_disk - written;
	return written <= limits->sandbox->max_disk;
}

static bool has_shrunk(uint64_t room_before, uint64_t room, uint64_t by)
{
	return room < room_before && room_before - room > by;
}

/* The rest after a long walk is cut short as soon as the limit can have been reached. */
static void *watch_storage(void *context)
{
	const struct limits *limits = context;

	rest();
	for (;;) {
		uint64_t room = usage_room(&limits->storage), left;
		int64_t start = clock_monotonic();

		if (!may_write_more(limits, &left))
			break;

		int64_t next = start + (clock_monotonic() - start) * REST_FACTOR;

		do
			rest();
		while (clock_monotonic() < next &&
		       !has_shrunk(room, usage_room(&limits->storage), left));
	}
	end_run(limits, LIMIT_DISK);
	return NULL;
}

static bool measures_memory(const struct limits *limits)
{
	return limits->sandbox->max_memory && !limits->resources->memory_by_cgroup;
}

/* Gives false if it uses too much, and else sets *left. */
static bool may_use_more_memory(const struct limits *limits, uint64_t *left)
{
	uint64_t most = limits->sandbox->max_memory;
	uint64_t used = memory_in_use(&limits->shared, most);

	*left = most - used;
	return used <= most;
}

static int64_t time_of_next_look(int64_t start)
{
	const int64_t shortest = MILLISECONDS_BETWEEN_LOOKS * (SECOND / 1000), longest = SECOND;
	int64_t now = clock_monotonic(), pause = (now - start) * REST_FACTOR;

	if (pause < shortest)
		return now + shortest;
	return now + (pause < longest ? pause : longest);
}

/* Between two looks, a glance at the machine's memory tells if the limit can have been reached. */
static void *watch_memory(void *context)
{
	const struct limits *limits = context;

	for (;;) {
		uint64_t room = memory_available(), left;
		int64_t start = clock_monotonic();

		if (!may_use_more_memory(limits, &left))
			break;

		int64_t next = time_of_next_look(start);

		do
			poll(NULL, 0, MILLISECONDS_BETWEEN_GLANCES);
		while (clock_monotonic() < next && !has_shrunk(room, memory_available(), left));
	}
	end_run(limits, LIMIT_MEMORY);
	return NULL;
}

int limits_prepare(struct limits *limits, struct error *err)
{
	const struct sandbox *sandbox = limits->sandbox;

	if (measures_memory(limits) && shared_memory_prepare(&limits->shared) < 0)
		return error_errno(err, "cannot watch the sandbox's memory");
	return sandbox->max_disk ? usage_open_layers(&limits->storage, sandbox, err) : 0;
}

/* Since Linux 5.14 the kernel counts for each user namespace. It exempts the host's root. */
static int cap_processes(uint64_t most)
{
	struct rlimit cap;

	if (getrlimit(RLIMIT_NPROC, &cap) < 0)
		return -1;
	if (most >= cap.rlim_cur / 2 || 2 * most + SPARE_PROCESSES >= cap.rlim_cur)
		return 0;
	cap.rlim_cur = cap.rlim_max = 2 * most + SPARE_PROCESSES;
	return setrlimit(RLIMIT_NPROC, &cap);
}

static int start_thread(void *(*watch)(void *), struct limits *limits)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, watch, limits);
	return errno ? -1 : 0;
}

int limits_impose(struct limits *limits, struct error *err)
{
	const struct sandbox *sandbox = limits->sandbox;

	if (sandbox->max_disk)
		limits->stored_before = usage_of_storage(&limits->storage);
	if (sandbox->max_procs && cap_processes(sandbox->max_procs) < 0)
		return error_errno(err, "cannot limit the number of processes");
	if ((sandbox->max_procs && start_thread(watch_processes, limits) < 0) ||
	    (sandbox->max_disk && start_thread(watch_storage, limits) < 0) ||
	    (measures_memory(limits) && start_thread(watch_memory, limits) < 0))
		return error_errno(err, "cannot watch the sandbox's limits");
	/* Last, so that the threads do not have to share the processors of a runaway. */
	return resources_seal(limits->resources, sandbox, err);
}

void limits_check(const struct limits *limits)
{
	uint64_t left;

	if (limits->sandbox->max_procs && has_too_many_processes(limits))
		end_run(limits, LIMIT_PROCESSES);
	else if (limits->sandbox->max_disk && !may_write_more(limits, &left))
		end_run(limits, LIMIT_DISK);
	else if (measures_memory(limits) && !may_use_more_memory(limits, &left))
		end_run(limits, LIMIT_MEMORY);
}

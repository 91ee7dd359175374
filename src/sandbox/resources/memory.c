/*
 * The counters in a process's status are cheap, but count a page for each process that maps it.
 * Only if their sum is over the limit are the page tables walked, for each process's share of its
 * pages.
 */
#include "sandbox/resources/memory.h"

#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "base/path.h"
#include "sandbox/resources/kernel_files.h"
#include "sandbox/usage.h"

enum {
	KILOBYTE = 1024,
	/* About what the kernel keeps for a thread: its stack and its descriptions. */
	THREAD_COST = 32 * KILOBYTE,
};

struct consumer {
	pid_t pid, parent;
	uint64_t in_kernel;	 /* its threads and page tables */
	uint64_t own, shareable; /* anonymous and shmem pages, each in full */
	uint64_t share;		 /* what it counts for */
};

struct census {
	struct strings dirs; /* in /proc, one for each consumer */
	struct consumer *items;
	size_t count, capacity;
};

static void census_cleanup(struct census *census)
{
	strings_cleanup(&census->dirs);
	free(census->items);
}

static uint64_t amount(const struct bytes *text, const char *key)
{
	return kernel_file_number(text, key) * KILOBYTE;
}

/* Gives false for a thread that has ended, which shows no memory. */
static bool add_consumer(struct census *census, const char *dir)
{
	AUTO(bytes) struct bytes status = kernel_file_read(dir, "status");

	if (amount(&status, "VmSize:") == 0)
		return false;
	strings_add(&census->dirs, dir);
	*ARRAY_PUSH(census) = (struct consumer){
		.pid = (pid_t)kernel_file_number(&status, "Pid:"),
		.parent = (pid_t)kernel_file_number(&status, "PPid:"),
		.in_kernel = amount(&status, "VmPTE:") +
			     kernel_file_number(&status, "Threads:") * THREAD_COST,
		.own = amount(&status, "RssAnon:") + amount(&status, "VmSwap:"),
		.shareable = amount(&status, "RssShmem:"),
		.share = UINT64_MAX,
	};
	return true;
}

/* A process can outlive its first thread. */
static void add_by_other_thread(struct census *census, const char *process)
{
	AUTO(mem) char *tasks = path_join(process, "task");
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, tasks);
	AUTO(strings) struct strings names = {0};

	best_effort(fs_list(dir, &names)); /* the next round measures again */
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *task = path_join(tasks, *name);

		if (add_consumer(census, task))
			return;
	}
}

static void take_census(struct census *census)
{
	AUTO(strings) struct strings processes = {0};

	usage_list_processes("", &processes);
	ARRAY_EACH(process, &processes)
		if (!add_consumer(census, *process))
			add_by_other_thread(census, *process);
}

/* As between vfork and exec, when both show all of the parent's pages as their own. */
static bool borrows_memory(const struct consumer *consumer)
{
	return syscall(SYS_kcmp, consumer->pid, consumer->parent, KCMP_VM, 0, 0) == 0;
}

static uint64_t share_of(const struct consumer *consumer, const char *dir,
			 const struct shared_memory *shared, const struct identifiers *memfds)
{
	if (borrows_memory(consumer))
		return THREAD_COST;

	AUTO(bytes) struct bytes totals = kernel_file_read(dir, "smaps_rollup");

	if (totals.size == 0)
		return errno == EACCES ? consumer->in_kernel + consumer->own : 0;
	return consumer->in_kernel + amount(&totals, "Pss_Anon:") + amount(&totals, "SwapPss:") +
	       (consumer->shareable ? shared_memory_in_mappings(shared, dir, memfds) : 0);
}

/* Each process keeps the lowest share that it was seen with. */
static uint64_t sum_shares(struct census *census, const struct shared_memory *shared,
			   const struct identifiers *memfds)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < census->count; i++) {
		struct consumer *consumer = &census->items[i];
		uint64_t share = share_of(consumer, census->dirs.items[i], shared, memfds);

		if (share < consumer->share)
			consumer->share = share;
		bytes += consumer->share;
	}
	return bytes;
}

uint64_t memory_in_use(const struct shared_memory *shared, uint64_t limit)
{
	AUTO(census) struct census census = {0};
	AUTO(identifiers) struct identifiers memfds = {0};

	take_census(&census);

	uint64_t in_files = shared_memory_in_files(shared, &census.dirs, &memfds);
	uint64_t bytes = in_files;

	ARRAY_EACH(consumer, &census)
		bytes += consumer->in_kernel + consumer->own + consumer->shareable;
	/* Twice: a worker that ends during a walk leaves its share to those that are read later. */
	for (int walks = 0; walks < 2 && bytes > limit; walks++)
		bytes = in_files + sum_shares(&census, shared, &memfds);
	return bytes;
}

uint64_t memory_available(void)
{
	AUTO(bytes) struct bytes text = kernel_file_read("/proc", "meminfo");

	return amount(&text, "MemAvailable:");
}

/*
 * Parents are stopped before their children, and continued after them. Otherwise a shell sees its
 * job stop, and takes it into the background.
 */
#include <errno.h>
#include <linux/mount.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs/fs.h"
#include "sandbox/channel.h"
#include "sandbox/pause/pause.h"

/* The parent of a vfork cannot stop until its child has gone on. */
#define PARENT_PATIENCE (SECOND / 10)
#define PATIENCE (20 * SECOND)

enum {
	STATUS_SIZE_LIMIT = 1 << 20,
	MAPS_SIZE_LIMIT = 256 << 20
};

struct process_row {
	pid_t pid, parent;
	int64_t signalled; /* monotonic; 0 if it was not stopped by us */
	bool is_still;
	bool has_stopped_child;
};

struct stopping {
	int proc;
	struct {
		struct process_row *items; /* by pid */
		size_t count, capacity;
	} rows;
	struct {
		pid_t *items; /* in the order in which they were stopped */
		size_t count, capacity;
	} stopped;
};

static void stopping_cleanup(struct stopping *stopping)
{
	while (stopping->stopped.count > 0)
		kill(stopping->stopped.items[--stopping->stopped.count], SIGCONT);
	free(stopping->stopped.items);
	free(stopping->rows.items);
	fd_cleanup(&stopping->proc);
}

static int compare_rows(const void *a, const void *b)
{
	return ((const struct process_row *)a)->pid - ((const struct process_row *)b)->pid;
}

static struct process_row *find_row(const struct stopping *stopping, size_t count, pid_t pid)
{
	const struct process_row key = {.pid = pid};

	return count ? bsearch(&key, stopping->rows.items, count, sizeof(key), compare_rows) : NULL;
}

/* The kernel escapes a line break in a process's name, so the name cannot pass for a field. */
static const char *field_of(const struct bytes *status, const char *key)
{
	const char *line = strstr(bytes_text(status), key);

	return line ? line + strlen(key) : "";
}

static bool is_gone(int code)
{
	return code == ENOENT || code == ESRCH;
}

/*
 * A debugger would report the stop, so what it traces counts as still, and runs on until it next
 * needs the debugger.
 */
static int look_at(const struct stopping *stopping, struct process_row *row)
{
	AUTO(mem) char *path = text_format("%d/task", row->pid);
	AUTO(fd) int tasks = fs_open_dir(stopping->proc, path);
	AUTO(strings) struct strings threads = {0};

	row->is_still = true;
	if (fs_list(tasks, &threads) < 0)
		return is_gone(errno) ? 0 : -1;
	ARRAY_EACH(thread, &threads) {
		AUTO(mem) char *name = text_format("%s/status", *thread);
		AUTO(bytes) struct bytes status = {0};

		if (fs_read(tasks, name, STATUS_SIZE_LIMIT, &status) < 0) {
			if (is_gone(errno))
				continue;
			return -1;
		}

		char state = *field_of(&status, "\nState:\t");
		bool is_traced = strtol(field_of(&status, "\nTracerPid:\t"), NULL, 10) != 0;
		bool waits_for_vfork = state == 'D' && row->has_stopped_child &&
				       clock_monotonic() - row->signalled > PARENT_PATIENCE;

		row->parent = (pid_t)strtol(field_of(&status, "\nPPid:\t"), NULL, 10);
		if (!strchr("TtZX", state) && !is_traced && !waits_for_vfork) {
			row->is_still = false;
			break;
		}
	}
	return 0;
}

/* Gives whether there were any. */
static int add_new_processes(struct stopping *stopping)
{
	AUTO(strings) struct strings names = {0};
	size_t known = stopping->rows.count;

	if (fs_list(stopping->proc, &names) < 0)
		return -1;
	ARRAY_EACH(name, &names) {
		pid_t pid = (pid_t)strtol(*name, NULL, 10);

		if (pid > 1 && !find_row(stopping, known, pid))
			*ARRAY_PUSH(&stopping->rows) = (struct process_row){.pid = pid};
	}
	mem_sort(stopping->rows.items, stopping->rows.count, sizeof(struct process_row),
		 compare_rows);
	return stopping->rows.count > known;
}

static void stop_in_turn(struct stopping *stopping, struct process_row *row)
{
	struct process_row *parent = find_row(stopping, stopping->rows.count, row->parent);
	bool is_overdue = parent && parent->signalled &&
			  clock_monotonic() - parent->signalled > PARENT_PATIENCE;

	if (parent && !parent->is_still && !is_overdue)
		return;
	if (!row->signalled) {
		row->signalled = clock_monotonic();
		*ARRAY_PUSH(&stopping->stopped) = row->pid;
	}
	if (parent)
		parent->has_stopped_child = true;
	/* Again each time: a process that still runs may have continued this one. */
	kill(row->pid, SIGSTOP);
}

/* Gives whether it found nothing to do. */
static int make_round(struct stopping *stopping)
{
	int found_new = add_new_processes(stopping);
	bool are_all_still = true;

	if (found_new < 0)
		return -1;
	ARRAY_EACH(row, &stopping->rows) {
		if (look_at(stopping, row) < 0)
			return -1;
		are_all_still &= row->is_still;
		if (!row->is_still)
			stop_in_turn(stopping, row);
	}
	return are_all_still && !found_new;
}

/* It takes two quiet rounds: the last to stop may have forked after the first had listed them. */
static int stop_all(struct stopping *stopping, struct error *err)
{
	int64_t deadline = clock_monotonic() + PATIENCE;

	for (int quiet_rounds = 0; quiet_rounds < 2;) {
		int is_quiet = make_round(stopping);

		if (is_quiet < 0)
			return error_errno(err, "cannot list the sandbox's processes");
		if (clock_monotonic() > deadline)
			return error_set(err, "a process in the sandbox does not stop");
		quiet_rounds = is_quiet ? quiet_rounds + 1 : 0;
		if (!is_quiet)
			nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
	}
	return 0;
}

/* A line is "RANGE rw-s OFFSET DEVICE INODE PATH", and a line break in the path is \012. */
static void add_if_shared(const char *line, struct bytes *paths)
{
	const char *rights = strchr(line, ' '), *path = strchr(line, '/');

	if (!rights || !path || path < rights + 4 || rights[4] != 's')
		return;
	for (const char *escape; (escape = strstr(path, "\\012")); path = escape + 4)
		bytes_printf(paths, "%.*s\n", (int)(escape - path), path);
	bytes_add_field(paths, path);
}

static int list_mapped(const struct stopping *stopping, struct error *err)
{
	AUTO(bytes) struct bytes paths = {0};

	ARRAY_EACH(row, &stopping->rows) {
		AUTO(mem) char *name = text_format("%d/maps", row->pid);
		AUTO(bytes) struct bytes maps = {0};
		size_t at = 0;

		if (fs_read(stopping->proc, name, MAPS_SIZE_LIMIT, &maps) < 0 && !is_gone(errno) &&
		    errno != EACCES)
			return error_errno(err, "cannot read /proc/%s in the sandbox", name);
		for (const char *line; (line = bytes_next(&maps, &at, '\n'));)
			add_if_shared(line, &paths);
	}

	int fd = fd_from_memory(bytes_text(&paths), paths.size);

	return fd < 0 ? error_errno(err, "cannot list the sandbox's mapped files") : fd;
}

void pause_serve(int channel, int launcher)
{
	AUTO(stopping) struct stopping stopping = {.proc = fs_open_dir(AT_FDCWD, "/proc")};
	struct error err = {0};
	AUTO(fd) int mapped = stop_all(&stopping, &err) < 0 ? -1 : list_mapped(&stopping, &err);
	/* The launcher's messages can wait, but not its end. */
	struct pollfd ends[] = {{channel, POLLIN, 0}, {launcher, 0, 0}};

	if (mapped < 0) {
		channel_send_error(channel, &err);
		return;
	}
	channel_send(channel, MESSAGE_ADMITTED, 0, mapped);
	TEMP_FAILURE_RETRY(poll(ends, LENGTH(ends), -1));
}

void pause_serve_refresh(int channel, const struct layout *layout)
{
	ARRAY_EACH(layer, &layout->layers) {
		if (layer->kind != LAYER_OVERLAY)
			continue;

		AUTO(fd)
		int picked = (int)syscall(SYS_fspick, AT_FDCWD, layer->root,
					  FSPICK_CLOEXEC | FSPICK_SYMLINK_NOFOLLOW);

		if (picked >= 0)
			syscall(SYS_fsconfig, picked, FSCONFIG_CMD_RECONFIGURE, NULL, NULL, 0);
	}
	channel_send(channel, MESSAGE_ADMITTED, 0, -1);
}

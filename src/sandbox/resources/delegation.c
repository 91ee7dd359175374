/*
 * A cgroup that has processes cannot have children with controllers, so a run's cgroup is made
 * beside the caller's own, or further up. Under systemd's user manager that is in app.slice.
 */
#include "sandbox/resources/delegation.h"

#include <string.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "base/path.h"
#include "sandbox/resources/kernel_files.h"

/* Each is empty or starts with "max" unless it sets a limit. */
static const char *const limit_files[] = {"memory.max", "memory.high", "cpu.max", "cpuset.cpus",
					  "io.max"};

/* NULL without cgroup v2, and in a cgroup that lies outside of our cgroup namespace. */
static char *own_cgroup(void)
{
	AUTO(bytes) struct bytes text = kernel_file_read("/proc/self", "cgroup");
	size_t at = 0;

	for (const char *line; (line = bytes_next(&text, &at, '\n'));) {
		const char *path = text_after(line, "0::/");

		if (path && !text_after(path, ".."))
			return path_join(CGROUP_MOUNT, path);
	}
	return NULL;
}

static bool permits(const char *dir, const char *name, int mode)
{
	AUTO(mem) char *path = path_join(dir, name);

	return faccessat(AT_FDCWD, path, mode, AT_EACCESS) == 0;
}

/* Root can write to the machine's whole tree, whose top alone has no type. That is systemd's. */
static bool is_root_of_machine(void)
{
	return geteuid() == 0 && !permits(CGROUP_MOUNT, "cgroup.type", F_OK);
}

static bool has_limit(const char *dir)
{
	for (size_t i = 0; i < LENGTH(limit_files); i++) {
		AUTO(bytes) struct bytes text = kernel_file_read(dir, limit_files[i]);

		if (text.size > 1 && !text_after(text.data, "max"))
			return true;
	}
	return false;
}

static void note_most_tasks(struct delegation *delegation, const char *dir)
{
	AUTO(bytes) struct bytes text = kernel_file_read(dir, "pids.max");
	uint64_t most = strtoull(bytes_text(&text), NULL, 10);

	if (most > 0 && (delegation->most_tasks == 0 || most < delegation->most_tasks))
		delegation->most_tasks = most;
}

/* To move a process, one must be able to write to cgroup.procs above both of its places. */
static bool is_ours(const char *dir)
{
	return permits(dir, ".", W_OK) && permits(dir, "cgroup.procs", W_OK);
}

struct delegation delegation_find(void)
{
	struct delegation found = {0};
	AUTO(mem) char *dir = is_root_of_machine() ? NULL : own_cgroup();

	/* A run must not get out of a limit that was put on its caller. */
	while (dir && !text_equal(dir, CGROUP_MOUNT) && !has_limit(dir)) {
		char *parent = path_parent(dir);

		note_most_tasks(&found, dir);
		free(dir);
		dir = parent;
		if (!is_ours(dir))
			break;

		AUTO(bytes) struct bytes enabled = kernel_file_read(dir, "cgroup.subtree_control");

		found.has_memory = strstr(bytes_text(&enabled), "memory");
		found.has_cpuset = strstr(bytes_text(&enabled), "cpuset");
		if (found.has_memory || found.has_cpuset) {
			found.path = text_copy(dir);
			break;
		}
	}
	return found;
}

void delegation_cleanup(struct delegation *delegation)
{
	mem_cleanup(&delegation->path);
}

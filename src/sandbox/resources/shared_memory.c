/* All is measured while the command changes it, so what cannot be read counts as nothing. */
#include "sandbox/resources/shared_memory.h"

#include <libmount/libmount.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "base/path.h"
#include "sandbox/resources/kernel_files.h"

/* Where it is, or belongs, in the sorted list. */
static size_t rank_of(const struct identifiers *list, uint64_t identifier)
{
	size_t low = 0, high = list->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (list->items[middle] < identifier)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool is_listed(const struct identifiers *list, uint64_t identifier)
{
	size_t rank = rank_of(list, identifier);

	return rank < list->count && list->items[rank] == identifier;
}

/* Gives whether it is new. */
static bool add_once(struct identifiers *list, uint64_t identifier)
{
	if (is_listed(list, identifier))
		return false;

	size_t rank = rank_of(list, identifier);

	*ARRAY_PUSH(list) = identifier;
	memmove(list->items + rank + 1, list->items + rank,
		(list->count - 1 - rank) * sizeof(identifier));
	list->items[rank] = identifier;
	return true;
}

void identifiers_cleanup(struct identifiers *identifiers)
{
	mem_cleanup(&identifiers->items);
}

/* Adds the device of each tmpfs that process sees. Of the new ones, also the mount point. */
static int list_tmpfs(const char *process, struct identifiers *devices, struct strings *points)
{
	AUTO(mem) char *path = path_join(process, "mountinfo");
	struct libmnt_table *table = mnt_new_table_from_file(path);
	struct libmnt_iter *iter = mnt_new_iter(MNT_ITER_BACKWARD);
	int result = table && iter ? 0 : -1;

	for (struct libmnt_fs *fs; result == 0 && mnt_table_next_fs(table, iter, &fs) == 0;)
		if (text_equal(mnt_fs_get_fstype(fs), "tmpfs") &&
		    add_once(devices, mnt_fs_get_devno(fs)))
			strings_take(points,
				     text_format("%s/root%s", process, mnt_fs_get_target(fs)));
	mnt_free_iter(iter);
	mnt_unref_table(table);
	return result;
}

int shared_memory_prepare(struct shared_memory *shared)
{
	AUTO(strings) struct strings points = {0};
	AUTO(fd) int sample = memfd_create("sample", MFD_CLOEXEC);
	struct stat status;

	if (sample < 0 || fstat(sample, &status) < 0)
		return -1;
	shared->nameless_device = status.st_dev;
	return list_tmpfs("/proc/self", &shared->host_devices, &points);
}

/* 0 if the process has ended. */
static uint64_t namespace_of(const char *process, const char *kind)
{
	AUTO(mem) char *path = text_format("%s/ns/%s", process, kind);
	struct stat status;

	return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* The command can mount more of them in namespaces of its own. */
static uint64_t measure_tmpfs(const struct shared_memory *shared, const struct strings *processes)
{
	AUTO(identifiers) struct identifiers namespaces = {0};
	AUTO(identifiers) struct identifiers listed = {0};
	AUTO(identifiers) struct identifiers counted = {0};
	AUTO(strings) struct strings points = {0};
	uint64_t bytes = 0;

	ARRAY_EACH(device, &shared->host_devices)
		add_once(&listed, *device);
	add_once(&namespaces, namespace_of("/proc/self", "mnt"));
	list_tmpfs("/proc/self", &listed, &points);
	ARRAY_EACH(process, processes)
		if (add_once(&namespaces, namespace_of(*process, "mnt")))
			list_tmpfs(*process, &listed, &points);
	ARRAY_EACH(point, &points) {
		AUTO(fd) int root = open(*point, O_PATH | O_CLOEXEC);
		struct statfs filesystem;
		struct stat status;

		/* Another mount may lie over it. */
		if (fstatfs(root, &filesystem) < 0 || filesystem.f_type != TMPFS_MAGIC ||
		    fstat(root, &status) < 0 || is_listed(&shared->host_devices, status.st_dev))
			continue;
		if (add_once(&counted, status.st_dev))
			bytes += (filesystem.f_blocks - filesystem.f_bfree) *
				 (uint64_t)filesystem.f_frsize;
	}
	return bytes;
}

static uint64_t measure_memfds(const struct shared_memory *shared, const char *process,
			       struct identifiers *memfds)
{
	AUTO(mem) char *path = path_join(process, "fd");
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, path);
	AUTO(strings) struct strings names = {0};
	uint64_t bytes = 0;
	struct stat status;

	best_effort(fs_list(dir, &names)); /* the next round measures again */
	ARRAY_EACH(name, &names)
		if (fstatat(dir, *name, &status, 0) == 0 &&
		    status.st_dev == shared->nameless_device && add_once(memfds, status.st_ino))
			bytes += (uint64_t)status.st_blocks * S_BLKSIZE;
	return bytes;
}

static uint64_t measure_segments(void)
{
	struct shm_info info = {0};

	if (shmctl(0, SHM_INFO, (struct shmid_ds *)&info) < 0)
		return 0;
	return (uint64_t)(info.shm_rss + info.shm_swp) * (uint64_t)getpagesize();
}

uint64_t shared_memory_in_files(const struct shared_memory *shared, const struct strings *processes,
				struct identifiers *memfds)
{
	uint64_t bytes = measure_tmpfs(shared, processes) + measure_segments();

	ARRAY_EACH(process, processes)
		bytes += measure_memfds(shared, *process, memfds);
	return bytes;
}

/* heading is "7f00-7f10 rw-s 00000000 00:01 1027    /memfd:name (deleted)". */
static bool is_uncounted(const char *heading, const char *device, const struct identifiers *memfds,
			 bool are_segments_counted)
{
	const char *at = strstr(heading, device);
	char *name;

	/* The device follows the permissions and the offset. */
	if (!at || at != strchr(strchr(strchr(heading, ' ') + 1, ' ') + 1, ' ') ||
	    strchr(heading, ' ')[4] != 's')
		return false;

	uint64_t inode = strtoull(at + strlen(device), &name, 10);

	if (text_after(name + strspn(name, " "), "/SYSV"))
		return !are_segments_counted;
	return !is_listed(memfds, inode);
}

uint64_t shared_memory_in_mappings(const struct shared_memory *shared, const char *process,
				   const struct identifiers *memfds)
{
	AUTO(bytes) struct bytes text = kernel_file_read(process, "smaps");
	AUTO(mem)
	char *device = text_format(" %02x:%02x ", major(shared->nameless_device),
				   minor(shared->nameless_device));
	bool are_segments_counted =
		namespace_of(process, "ipc") == namespace_of("/proc/self", "ipc");
	bool counts = false;
	uint64_t kilobytes = 0;
	size_t at = 0;

	for (const char *line; (line = bytes_next(&text, &at, '\n'));) {
		const char *share = text_after(line, "Pss:");

		if (line[strspn(line, "0123456789abcdef")] == '-')
			counts = is_uncounted(line, device, memfds, are_segments_counted);
		else if (counts && share)
			kilobytes += strtoull(share, NULL, 10);
	}
	return kilobytes * 1024;
}

#include "base/fs/memo.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/failure.h"
#include "base/fs/fs.h"

/* A path takes its slot from the one before, so no input makes the memo large or slow. */
enum {
	SLOT_BITS = 11,
	SLOT_COUNT = 1 << SLOT_BITS
};

struct memo_entry {
	mode_t mode; /* 0 if it is absent */
	bool is_listed;
	struct strings names;
	size_t length;
	char path[];
};

static struct memo_entry **slots; /* of the open memo, or NULL */

static struct memo_entry **slot_for(const char *path, size_t length)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < length; i++)
		sum = sum * 33 + (unsigned char)path[i];
	return &slots[sum * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS)];
}

static struct memo_entry *recall(const char *path, size_t length)
{
	struct memo_entry *entry = slots ? *slot_for(path, length) : NULL;

	return entry && entry->length == length && !memcmp(entry->path, path, length) ? entry
										      : NULL;
}

static void forget(struct memo_entry *entry)
{
	if (!entry)
		return;
	strings_cleanup(&entry->names);
	free(entry);
}

static void remember(const char *path, size_t length, mode_t mode)
{
	if (!slots)
		return;

	struct memo_entry **slot = slot_for(path, length);

	forget(*slot);
	*slot = mem_resize(NULL, sizeof(**slot) + length, 1);
	**slot = (struct memo_entry){.mode = mode, .length = length};
	memcpy((*slot)->path, path, length);
}

/* The nearest directory above path that was looked up decides. */
static bool lies_below_absent(const char *path, size_t length)
{
	for (const char *slash; slots && (slash = memrchr(path, '/', length)) && slash > path;) {
		length = (size_t)(slash - path);

		const struct memo_entry *above = recall(path, length);

		if (above)
			return !above->mode;
	}
	return false;
}

void memo_open(struct memo *memo)
{
	slots = memo->slots = mem_zeroed(SLOT_COUNT, sizeof(struct memo_entry *));
}

void memo_cleanup(struct memo *memo)
{
	if (!memo->slots)
		return;
	for (size_t i = 0; i < SLOT_COUNT; i++)
		forget(memo->slots[i]);
	free(memo->slots);
	slots = memo->slots = NULL;
}

mode_t memo_lstat(const char *path)
{
	size_t length = strlen(path);
	const struct memo_entry *known = recall(path, length);
	struct stat status;

	if (known && known->mode)
		return known->mode;
	if (!known && !lies_below_absent(path, length)) {
		if (could_read(lstat(path, &status), path)) {
			remember(path, length, status.st_mode);
			return status.st_mode;
		}
		if (errno != ENOENT)
			return 0;
		remember(path, length, 0);
	}
	errno = ENOENT;
	return 0;
}

mode_t memo_stat(const char *path)
{
	mode_t mode = memo_lstat(path);
	struct stat status;

	if (!S_ISLNK(mode))
		return mode;
	return could_read(stat(path, &status), path) ? status.st_mode : 0;
}

void memo_list(const char *path, struct strings *names)
{
	if (!memo_lstat(path))
		return;

	struct memo_entry *entry = recall(path, strlen(path));

	if (entry && entry->is_listed) {
		strings_add_all(names, (const char *const *)entry->names.items);
		return;
	}

	AUTO(fd) int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (could_read(dir < 0 ? -1 : fs_list(dir, names), path) && entry) {
		strings_add_all(&entry->names, (const char *const *)names->items);
		entry->is_listed = true;
	}
}

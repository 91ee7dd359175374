#include "baseline/watch/events.h"

#include <string.h>
#include <sys/xattr.h>

#include "base/clock.h"
#include "base/fs/fs.h"

/* Longer than the 5 ms for which chokidar is deaf after an event. */
#define DELAY (SECOND / 50)

/*
 * Every real change would copy the file up, and the copy would hide the host's next save. But only
 * a directory has a default ACL: the kernel reports its removal from a file as done, with an event,
 * before it asks the filesystem.
 */
void file_event_raise(int root, const char *path)
{
	AUTO(fd) int file = fs_open(root, path, O_PATH | O_NOFOLLOW);
	char name[FD_PATH_SIZE];
	struct stat status;

	if (file >= 0 && fstat(file, &status) == 0 && S_ISREG(status.st_mode))
		removexattr(fd_path(file, name), "system.posix_acl_default");
}

void file_events_add(struct file_events *events, int root, const char *path)
{
	const struct file_event *last = events->count ? &events->items[events->count - 1] : NULL;

	if (!last || last->root != root || !text_equal(last->path, path))
		*ARRAY_PUSH(events) =
			(struct file_event){root, text_copy(path), clock_monotonic() + DELAY};
}

int64_t file_events_work(struct file_events *events, int64_t now)
{
	size_t done = 0;

	for (; done < events->count && events->items[done].due <= now; done++) {
		file_event_raise(events->items[done].root, events->items[done].path);
		free(events->items[done].path);
	}
	events->count -= done;
	if (events->count == 0)
		return INT64_MAX;
	memmove(events->items, events->items + done, events->count * sizeof(*events->items));
	return events->items[0].due;
}

void file_events_cleanup(struct file_events *events)
{
	ARRAY_EACH(event, events)
		free(event->path);
	free(events->items);
}

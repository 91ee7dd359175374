#include "baseline/watch/watches.h"

#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/path.h"

struct watches watches_new(void)
{
	return (struct watches){.inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK)};
}

static int compare_watches(const void *a, const void *b)
{
	return ((const struct watch *)a)->descriptor - ((const struct watch *)b)->descriptor;
}

static struct watch *find(const struct watches *watches, int descriptor)
{
	const struct watch key = {.descriptor = descriptor};

	if (watches->count == 0)
		return NULL;
	return bsearch(&key, watches->items, watches->count, sizeof(key), compare_watches);
}

int watches_add(struct watches *watches, int dir, uint32_t mask, int layer, const char *path)
{
	char link[FD_PATH_SIZE];
	int descriptor = dir < 0 ? -1
				 : inotify_add_watch(watches->inotify, fd_path(dir, link),
						     mask | IN_ONLYDIR);

	if (descriptor < 0)
		return -1;

	struct watch *known = find(watches, descriptor);

	if (known)
		free(known->path);
	*(known ? known : ARRAY_PUSH(watches)) =
		(struct watch){descriptor, layer, mask, text_copy(path)};
	return !known;
}

static void forget(struct watches *watches, struct watch *watch)
{
	free(watch->path);
	watches->count--;
	memmove(watch, watch + 1,
		(size_t)(watches->items + watches->count - watch) * sizeof(*watch));
}

void watches_read(struct watches *watches,
		  void (*visit)(const struct watch *watch, const char *path, uint32_t mask,
				void *context),
		  void *context)
{
	char block[4096] __attribute__((aligned(__alignof__(struct inotify_event))));
	ssize_t size = read(watches->inotify, block, sizeof(block));

	for (ssize_t at = 0; at < size;) {
		const struct inotify_event *event = (const void *)(block + at);
		struct watch *watch = find(watches, event->wd);

		at += (ssize_t)(sizeof(*event) + event->len);
		if (event->mask & IN_Q_OVERFLOW) {
			visit(NULL, NULL, event->mask, context);
		} else if (watch && (event->mask & IN_IGNORED)) {
			forget(watches, watch);
		} else if (watch && event->len > 0) {
			AUTO(mem) char *path = path_join(watch->path, event->name);

			/* The visit may add watches, and so move this one. */
			visit(&(struct watch){.layer = watch->layer, .mask = watch->mask}, path,
			      event->mask, context);
		}
	}
}

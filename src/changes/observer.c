#include "changes/observer.h"

#include <dirent.h>
#include <poll.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/path.h"
#include "changes/observed.h"
#include "changes/zone.h"

enum {
	HASH_LIMIT = 16 << 20,
	SYNC_AFTER_MS = 200
};

struct watch {
	int descriptor;
	int layer;
	char *path; /* relative to the layer's root */
};

struct watching {
	const struct session *session;
	int inotify, seen, listings;
	struct {
		struct watch *items; /* the kernel hands out rising descriptors, so it is sorted */
		size_t count, capacity;
	} watches;
	struct strings queue; /* directories to list, breadth first: the top matters most */
	size_t next;
	struct bytes names;
	const char *listed;
};

static bool is_worth_seeing(const struct watching *watching, const char *path)
{
	return !text_ends_with(path, "/.git/objects") &&
	       zone_reaches_review(&watching->session->layout, path);
}

static void note_name(const char *name, uint64_t inode, int type, void *context)
{
	struct watching *watching = context;

	observed_put_name(&watching->names, name, inode, type);
	if (type != DT_DIR)
		return;

	AUTO(mem) char *path = path_join(watching->listed, name);

	if (is_worth_seeing(watching, path))
		strings_add(&watching->queue, path);
}

/* A listing counts only if the directory has not changed between the start and now. */
static void list_next(struct watching *watching)
{
	AUTO(mem) char *path = watching->queue.items[watching->next];
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, path);
	AUTO(bytes) struct bytes out = {0};
	struct base base = {.path = path};

	watching->queue.items[watching->next++] = NULL;
	watching->listed = path;
	bytes_truncate(&watching->names, 0);
	if (dir < 0 || fs_each(dir, note_name, watching) < 0 || fs_stat(dir, "", &base.entry) < 0 ||
	    !entry_is_older(&base.entry, watching->session->started))
		return;
	base_add_hash(&base, dir, "");
	observed_put(&out, SEEN_LISTING, &base);
	table_put_blob(&out, watching->names.data, watching->names.size);
	fd_append_whole(watching->listings, out.data, out.size);
}

static void see_written(struct watching *watching, int layer, const char *path);

static int compare_watches(const void *a, const void *b)
{
	return ((const struct watch *)a)->descriptor - ((const struct watch *)b)->descriptor;
}

static const struct watch *find_watch(const struct watching *watching, int descriptor)
{
	const struct watch key = {.descriptor = descriptor};

	if (watching->watches.count == 0)
		return NULL;
	return bsearch(&key, watching->watches.items, watching->watches.count, sizeof(key),
		       compare_watches);
}

/* Watches first and lists second, so that no entry slips between the two. */
static void watch_directory(struct watching *watching, int layer, int upper, const char *path)
{
	AUTO(fd) int dir = fs_open_dir(upper, path);
	AUTO(strings) struct strings names = {0};
	char link[FD_PATH_SIZE];
	int descriptor = dir < 0 ? -1
				 : inotify_add_watch(watching->inotify, fd_path(dir, link),
						     IN_CREATE | IN_MOVED_TO | IN_ONLYDIR);

	if (descriptor < 0 || find_watch(watching, descriptor))
		return;
	*ARRAY_PUSH(&watching->watches) = (struct watch){descriptor, layer, text_copy(path)};
	fs_list(dir, &names);
	fd_cleanup(&dir);
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *below = path_join(path, *name);

		see_written(watching, layer, below);
	}
}

/* Only what the host has too is of interest, so a new tree of any size costs one look. */
static void see_written(struct watching *watching, int layer, const char *path)
{
	const struct session *session = watching->session;
	AUTO(mem) char *absolute = path_join(session->layout.layers.items[layer].root, path);
	AUTO(bytes) struct bytes out = {0};
	struct base base = {.path = absolute};
	struct entry written;

	if (!is_worth_seeing(watching, absolute) || fs_stat(AT_FDCWD, absolute, &base.entry) < 0 ||
	    !base.entry.mode)
		return;

	AUTO(fd) int upper = session_open_layer(session, (size_t)layer, "upper");

	if (S_ISDIR(base.entry.mode)) {
		watch_directory(watching, layer, upper, path);
		return;
	}
	if (base.entry.size > HASH_LIMIT || !entry_is_older(&base.entry, session->started) ||
	    fs_stat(upper, path, &written) < 0 || !entry_same_type(&written, &base.entry))
		return;
	base_add_hash(&base, AT_FDCWD, absolute);
	if (!(base.flags & BASE_HASHED))
		return;
	observed_put(&out, SEEN_FILE, &base);
	fd_append_whole(watching->seen, out.data, out.size);
}

static void read_events(struct watching *watching)
{
	char block[2048] __attribute__((aligned(__alignof__(struct inotify_event))));
	ssize_t size = read(watching->inotify, block, sizeof(block));

	for (ssize_t at = 0; at < size;) {
		const struct inotify_event *event = (const void *)(block + at);
		const struct watch *watch = find_watch(watching, event->wd);

		at += (ssize_t)(sizeof(*event) + event->len);
		if (!watch || event->len == 0)
			continue;

		AUTO(mem) char *path = path_join(watch->path, event->name);

		see_written(watching, watch->layer, path);
	}
}

static void begin(struct watching *watching)
{
	const struct layout *layout = &watching->session->layout;

	watching->seen = observed_open(watching->session, SEEN_FILE);
	watching->listings = observed_open(watching->session, SEEN_LISTING);
	watching->inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	ARRAY_EACH(layer, &layout->layers) {
		int index = (int)(layer - layout->layers.items);
		bool is_nested = false;

		if (!zone_layer_is_reviewed(layout, index))
			continue;
		ARRAY_EACH(outer, &layout->layers)
			is_nested |= outer != layer && path_below(layer->root, outer->root) &&
				     zone_is_reviewed(layout, outer->root);
		if (!is_nested)
			strings_add(&watching->queue, layer->root);
		if (layer->kind == LAYER_OVERLAY)
			see_written(watching, index, "");
	}
}

/* The launcher did not wait for this, so that the command could start at once. */
static void sync_record(const struct session *session)
{
	AUTO(fd) int record = fs_open_file(session->fd, "record.json");

	if (record >= 0)
		fsync(record);
}

void observer_work(const void *context, int stop_fd)
{
	struct watching watching = {.session = context};
	int patience = SYNC_AFTER_MS;

	begin(&watching);
	for (;;) {
		struct pollfd ready[] = {{stop_fd, POLLIN, 0}, {watching.inotify, POLLIN, 0}};
		bool has_work = watching.next < watching.queue.count;
		int count = poll(ready, LENGTH(ready), has_work ? 0 : patience);

		if (ready[0].revents)
			return;
		if (ready[1].revents)
			read_events(&watching);
		if (has_work) {
			list_next(&watching);
		} else if (count == 0) {
			sync_record(watching.session);
			patience = -1;
		}
	}
}

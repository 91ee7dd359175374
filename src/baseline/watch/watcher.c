#include "baseline/watch/watcher.h"

#include <dirent.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>

#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "base/zone.h"
#include "baseline/baseline.h"
#include "baseline/watch/refresher.h"
#include "baseline/watch/watches.h"
#include "git/run.h"

enum {
	EVENTS = IN_CREATE | IN_CLOSE_WRITE | IN_ATTRIB | IN_DELETE | IN_MOVE | IN_EXCL_UNLINK,
	/*
	 * In an ignored tree only its directories matter: one that the host removed is dead inside.
	 */
	IGNORED_EVENTS = IN_CREATE | IN_DELETE | IN_MOVE,
	MOST_IN_IGNORED_TREE = 256,
	/*
	 * A run that is over by then is spared it all. What the host saves meanwhile is found by
	 * its ctime. Where no base is recorded there is less hurry still.
	 */
	DELAY_MS = 30,
	UNREVIEWED_DELAY_MS = 200
};

struct directory {
	int layer;
	char *path; /* absolute */
};

struct directories {
	struct directory *items;
	size_t count, capacity;
};

struct watcher {
	const struct session *session;
	struct refresher refresher;
	struct watches watches;
	size_t most_watches;
	struct directories
		found; /* directories of which git has yet to say whether it ignores them */
	struct directories queue; /* directories to watch */
	struct directories
		ignored; /* the tops of ignored trees to watch, once all else is watched */
};

static const char *root_of(const struct watcher *watcher, int layer)
{
	return watcher->session->layout.layers.items[layer].root;
}

/* A repository seen half before and half after a commit makes no sense: see git/pin.h. */
static bool is_watched(const struct watcher *watcher, int layer, const char *path)
{
	const struct layout *layout = &watcher->session->layout;

	bool is_in_git_dir = layout->git_dir && (path_below(path, layout->git_dir) ||
						 path_below(path, layout->git_common_dir));

	if (is_in_git_dir || text_ends_with(path, "/.git"))
		return false;
	return zone_reaches_review(layout, path) && layout_rule_for(layout, path)->layer == layer;
}

static void note(struct watcher *watcher, int layer, const char *path, bool is_new_dir,
		 const unsigned *host_edit)
{
	AUTO(mem) char *absolute = path_join(root_of(watcher, layer), path);

	if (!is_watched(watcher, layer, absolute))
		return;
	if (host_edit)
		refresher_add(&watcher->refresher, layer, path, *host_edit);
	if (is_new_dir)
		*ARRAY_PUSH(&watcher->found) = (struct directory){layer, text_copy(absolute)};
}

/* Watches first, and then looks for what has happened since the start. */
static void watch_next(struct watcher *watcher)
{
	struct directory place = watcher->queue.items[--watcher->queue.count];
	AUTO(mem) char *absolute = place.path;
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, absolute);
	AUTO(strings) struct strings names = {0};
	const char *path = path_below(absolute, root_of(watcher, place.layer));
	int64_t start = watcher->session->started;
	struct entry entry;

	if (watcher->watches.count >= watcher->most_watches ||
	    watches_add(&watcher->watches, dir, EVENTS, place.layer, path) < 0 ||
	    fs_stat(dir, "", &entry) < 0 || fs_list(dir, &names) < 0)
		return;
	if (!entry_is_older(&entry, start))
		refresher_add(&watcher->refresher, place.layer, path, HOST_EDIT_UNSEEN);
	ARRAY_EACH(name, &names) {
		if (fs_stat(dir, *name, &entry) < 0 ||
		    (!S_ISDIR(entry.mode) && entry_is_older(&entry, start)))
			continue;

		AUTO(mem) char *below = path_join(path, *name);

		note(watcher, place.layer, below, S_ISDIR(entry.mode),
		     entry_is_older(&entry, start) ? NULL : &(unsigned){HOST_EDIT_UNSEEN});
	}
}

static void find_ignored(const struct watcher *watcher, struct strings *ignored)
{
	const struct layout *layout = &watcher->session->layout;
	AUTO(bytes) struct bytes input = {0};
	AUTO(bytes) struct bytes out = {0};
	struct git_call call = {.work_tree = layout->workspace, .input = &input, .out = &out};
	struct error unused;
	size_t at = 0;

	ARRAY_EACH(place, &watcher->found)
		if (layout->git_dir && path_below(place->path, layout->workspace))
			bytes_add_field(&input, place->path);
	if (input.size == 0 ||
	    git_try(&call, GIT("check-ignore", "--no-index", "-z", "--stdin"), &unused) != 0)
		return;
	for (const char *path; (path = bytes_next(&out, &at, '\0'));)
		strings_add(ignored, path);
	strings_sort(ignored);
}

/* Git is asked once for a whole level of the tree. */
static void queue_found(struct watcher *watcher)
{
	AUTO(strings) struct strings ignored = {0};

	find_ignored(watcher, &ignored);
	ARRAY_EACH(place, &watcher->found)
		if (strings_search(&ignored, place->path))
			*ARRAY_PUSH(&watcher->ignored) = *place;
		else
			*ARRAY_PUSH(&watcher->queue) = *place;
	watcher->found.count = 0;
}

/* Only the top of a large tree is watched. Any event there refreshes all of the overlay. */
static void watch_next_ignored(struct watcher *watcher)
{
	struct directory top = watcher->ignored.items[--watcher->ignored.count];
	AUTO(mem) char *path = top.path;
	AUTO(tree_walk)
	struct tree_walk walk =
		tree_walk_at(AT_FDCWD, path, path_below(path, root_of(watcher, top.layer)));
	size_t most = MIN(watcher->watches.count + MOST_IN_IGNORED_TREE, watcher->most_watches);
	struct entry entry;

	while (watcher->watches.count < most && tree_walk_next(&walk)) {
		AUTO(fd) int dir = walk.type == DT_DIR ? fs_open_dir(walk.dir, walk.name) : -1;

		if (watches_add(&watcher->watches, dir, IGNORED_EVENTS, top.layer, walk.path) <= 0)
			continue;
		if (fs_stat(dir, "", &entry) == 0 &&
		    !entry_is_older(&entry, watcher->session->started))
			refresher_invalidate(&watcher->refresher, top.layer);
		tree_walk_enter_later(&walk);
	}
}

static void queue_root(struct watcher *watcher, int layer)
{
	if (watcher->refresher.views[layer].root >= 0 &&
	    is_watched(watcher, layer, root_of(watcher, layer)))
		*ARRAY_PUSH(&watcher->queue) =
			(struct directory){layer, text_copy(root_of(watcher, layer))};
}

static void see_ignored_event(struct watcher *watcher, int layer, const char *path, uint32_t mask)
{
	if (!(mask & IN_ISDIR))
		return;
	refresher_invalidate(&watcher->refresher, layer);
	/* A build makes thousands of directories, and the user's own need watches more. */
	if ((mask & (IN_CREATE | IN_MOVED_TO)) &&
	    watcher->watches.count < watcher->most_watches / 2)
		*ARRAY_PUSH(&watcher->ignored) =
			(struct directory){layer, path_join(root_of(watcher, layer), path)};
}

static void see_event(const struct watch *watch, const char *path, uint32_t mask, void *context)
{
	struct watcher *watcher = context;
	bool is_new_dir = (mask & IN_ISDIR) && (mask & (IN_CREATE | IN_MOVED_TO));
	/* An overlay goes by the mode, and by the lower directory, that it remembers. */
	unsigned host_edit = (mask & IN_MOVED_TO ? HOST_EDIT_RENAMED : 0) |
			     (mask & (IN_ATTRIB | IN_ISDIR) ? HOST_EDIT_UNSEEN : 0);

	if (!watch) {
		for (size_t i = 0; i < watcher->session->layout.layers.count; i++)
			queue_root(watcher, (int)i);
	} else if (watch->mask == IGNORED_EVENTS) {
		see_ignored_event(watcher, watch->layer, path, mask);
	} else {
		note(watcher, watch->layer, path, is_new_dir, &host_edit);
	}
}

/* The user's editor needs watches too. */
static size_t share_of_watches(void)
{
	AUTO(bytes) struct bytes text = {0};

	if (fs_read(AT_FDCWD, "/proc/sys/fs/inotify/max_user_watches", 64, &text) < 0)
		return SIZE_MAX;
	return strtoul(bytes_text(&text), NULL, 10) / 2;
}

/* Gives false at the socket's end, which is the order to stop. */
static bool take_view(struct watcher *watcher, int socket)
{
	int layer = refresher_receive_view(&watcher->refresher, socket);

	if (layer >= 0)
		queue_root(watcher, layer);
	return layer >= 0;
}

static void watch(struct watcher *watcher, int socket)
{
	for (;;) {
		struct pollfd ready[] = {{socket, POLLIN, 0},
					 {watcher->watches.inotify, POLLIN, 0}};
		int patience = refresher_work(&watcher->refresher);

		poll(ready, LENGTH(ready),
		     watcher->queue.count || watcher->found.count || watcher->ignored.count
			     ? 0
			     : patience);
		if (ready[0].revents && !take_view(watcher, socket))
			return;
		if (ready[1].revents)
			watches_read(&watcher->watches, see_event, watcher);
		if (watcher->queue.count > 0)
			watch_next(watcher);
		else if (watcher->found.count > 0 && !ready[1].revents)
			queue_found(watcher);
		else if (watcher->ignored.count > 0 && !ready[1].revents)
			watch_next_ignored(watcher);
	}
}

void watcher_work(const void *context, int socket)
{
	const struct watcher_task *task = context;
	struct watcher watcher = {.session = task->session,
				  .refresher = refresher_new(task->session, task->is_reviewed)};
	int delay = task->is_reviewed ? DELAY_MS : UNREVIEWED_DELAY_MS;
	bool goes_on = true;

	while (goes_on && poll(&(struct pollfd){socket, POLLIN, 0}, 1, delay) > 0)
		goes_on = take_view(&watcher, socket);
	if (goes_on) {
		watcher.watches = watches_new();
		watcher.most_watches = share_of_watches();
		watch(&watcher, socket);
	}
	refresher_cleanup(&watcher.refresher);
}

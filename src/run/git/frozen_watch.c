#include "run/git/frozen_watch.h"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/inotify.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "git/checkout/frozen.h"

#define QUIET_TIME (SECOND / 20)
#define LONGEST_WAIT SECOND

enum {
	MASK_EVENTS = IN_CREATE | IN_MOVED_TO | IN_CLOSE_WRITE,
	OUTPUT_EVENTS = IN_MOVED_TO | IN_CLOSE_WRITE,
	MOST_IN_OUTPUT = 256, /* directories of one ignored tree, from its top */
	MOST_WATCHES = 4096
};

/* What changes without being built from the project's sources, or checks its sources by itself. */
static const char *const not_output[] = {
	"*.log",       "*.sqlite*", "*.db", ".env*",	    ".git", ".venv",
	"__pycache__", "log",	    "logs", "node_modules", "tmp",  "venv",
};

static bool may_be_output(const char *path)
{
	for (size_t i = 0; i < LENGTH(not_output); i++)
		if (fnmatch(not_output[i], path_name(path), 0) == 0)
			return false;
	return true;
}

static void cover(struct frozen_watch *watch, const char *dir)
{
	const struct session *session = watch->refresher->session;

	/* What cannot be covered shows as an untracked file, which the next start covers. */
	best_effort(mask_cover_directory(session, &watch->plan, dir));
	refresher_refresh_now(watch->refresher, layout_overlay_for(&session->layout, dir));
}

static void watch_output(struct frozen_watch *watch, const char *top)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_at(AT_FDCWD, top, top);
	size_t most = MIN(watch->watches.count + MOST_IN_OUTPUT, (size_t)MOST_WATCHES);

	while (watch->watches.count < most && tree_walk_next(&walk)) {
		bool is_watched = walk.type == DT_DIR && may_be_output(walk.path);
		AUTO(fd) int dir = is_watched ? fs_open_dir(walk.dir, walk.name) : -1;

		if (watches_add(&watch->watches, dir, OUTPUT_EVENTS, 0, walk.path) > 0)
			tree_walk_enter_later(&walk);
	}
}

/* Watches first, and then looks for what has happened since the start. */
struct frozen_watch frozen_watch_begin(struct refresher *refresher)
{
	const struct session *session = refresher->session;
	struct frozen_watch watch = {.refresher = refresher, .watches.inotify = -1};
	struct entry entry;
	struct error err;

	if (!session->from || mask_load(&watch.plan, session, &err) < 0)
		return watch;
	watch.watches = watches_new();
	ARRAY_EACH(dir, &watch.plan.dirs) {
		AUTO(fd) int fd = fs_open_dir(AT_FDCWD, *dir);

		if (watches_add(&watch.watches, fd, MASK_EVENTS, 0, *dir) >= 0 &&
		    fs_stat(fd, "", &entry) == 0 && !entry_is_older(&entry, session->started))
			cover(&watch, *dir);
	}
	ARRAY_EACH(path, &watch.plan.shown)
		watch_output(&watch, *path);
	return watch;
}

/* The directories in which something is to be covered, each once for a batch of events. */
struct event_batch {
	struct frozen_watch *watch;
	struct strings dirs;
};

static void see_event(const struct watch *source, const char *path, uint32_t mask, void *context)
{
	struct event_batch *batch = context;
	struct frozen_watch *watch = batch->watch;

	if (!source) {
		strings_add_all(&batch->dirs, (const char *const *)watch->plan.dirs.items);
	} else if (source->mask == MASK_EVENTS && !strings_search(&watch->plan.shown, path)) {
		AUTO(mem) char *dir = path_parent(path);

		if (!(mask & IN_CLOSE_WRITE) && !strings_contain(&batch->dirs, dir))
			strings_add(&batch->dirs, dir);
		return;
	} else if (!may_be_output(path)) {
		return;
	} else if (mask & IN_ISDIR) {
		watch_output(watch, path);
	}
	if (!watch->build_ended)
		watch->build_began = clock_monotonic();
	watch->build_ended = MIN(clock_monotonic() + QUIET_TIME, watch->build_began + LONGEST_WAIT);
}

void frozen_watch_read(struct frozen_watch *watch)
{
	struct event_batch batch = {.watch = watch};

	watches_read(&watch->watches, see_event, &batch);
	ARRAY_EACH(dir, &batch.dirs)
		cover(watch, *dir);
	strings_cleanup(&batch.dirs);
}

/* Through the overlay, which copies the file up. A copy that is unchanged is no change. */
static void touch_differing(const struct refresher *refresher)
{
	const struct session *session = refresher->session;
	AUTO(strings) struct strings paths = {0};
	struct error err;

	if (frozen_list_differing(session, &paths, &err) < 0)
		return;
	ARRAY_EACH(path, &paths) {
		int layer = layout_overlay_for(&session->layout, *path);
		AUTO(fd)
		int dir =
			fs_open_parent(refresher->views[layer].root,
				       path_below(*path, session->layout.layers.items[layer].root));

		if (dir >= 0)
			utimensat(dir, path_name(*path), NULL, AT_SYMLINK_NOFOLLOW);
	}
}

int frozen_watch_work(struct frozen_watch *watch)
{
	int64_t wait = watch->build_ended - clock_monotonic();

	if (!watch->build_ended)
		return -1;
	if (wait > 0)
		return (int)(wait / (SECOND / 1000)) + 1;
	watch->build_ended = 0;
	touch_differing(watch->refresher);
	return -1;
}

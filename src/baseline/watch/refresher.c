#include "baseline/watch/refresher.h"

#include <linux/mount.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/path.h"
#include "overlay/marks.h"
#include "baseline/run_log.h"
#include "base/zone.h"

/* A refresh costs the command its cache of names, so there is a pause between two. */
#define PAUSE (SECOND / 10)
#define LONGEST_PAUSE (30 * SECOND)

enum {
	HASH_LIMIT = 16 << 20,
	MOST_NEWS = 20000, /* of more, the overlay is only refreshed */
};

int showing_send_views(int socket, const void *context, struct error *err)
{
	const struct layout *layout = context;

	(void)err; /* without a view, what the host saves is a conflict */
	for (int layer = 0; layer < (int)layout->layers.count; layer++) {
		const char *path = layout->layers.items[layer].root;
		const struct rule *rule = layout_rule_for(layout, path);

		if (layout->layers.items[layer].kind != LAYER_OVERLAY || !rule ||
		    rule->layer != layer || !zone_layer_is_reviewed(layout, layer))
			continue;

		AUTO(fd) int root = fs_open(AT_FDCWD, path, O_PATH | O_DIRECTORY);
		AUTO(fd)
		int picked = (int)syscall(SYS_fspick, root, "", FSPICK_CLOEXEC | FSPICK_EMPTY_PATH);

		if (picked >= 0)
			fd_send(socket, &layer, sizeof(layer), (int[]){root, picked}, 2);
	}
	close(socket);
	return 0;
}

struct showing showing_new(const struct session *session, bool records)
{
	size_t layers = session->layout.layers.count;
	struct showing showing = {.session = session,
				  .views = mem_zeroed(layers, sizeof(struct overlay_view)),
				  .log = records ? observed_open(session, SEEN_SHOWN) : -1};

	for (size_t i = 0; i < layers; i++)
		showing.views[i] = (struct overlay_view){-1, -1, -1, -1, false};
	return showing;
}

int showing_receive_view(struct showing *showing, int socket)
{
	const struct session *session = showing->session;
	int layer, fds[2];

	if (fd_receive(socket, &layer, sizeof(layer), fds, 2) != sizeof(layer))
		return -1;
	showing->views[layer] = (struct overlay_view){
		.root = fds[0],
		.context = fds[1],
		.host = fs_open_dir(AT_FDCWD, session->layout.layers.items[layer].root),
		.upper = session_open_layer(session, (size_t)layer, "upper")};
	return layer;
}

void showing_add(struct showing *showing, int layer, const char *path, unsigned flags)
{
	struct news *last =
		showing->news.count ? &showing->news.items[showing->news.count - 1] : NULL;

	if ((flags & NEWS_UNSEEN) || showing->news.count >= MOST_NEWS)
		showing->views[layer].is_stale = true;
	if (last && last->layer == layer && last->pause == 0 && text_equal(last->path, path))
		last->flags = flags;
	else if (showing->news.count < MOST_NEWS)
		*ARRAY_PUSH(&showing->news) =
			(struct news){.path = text_copy(path), .layer = layer, .flags = flags};
}

void showing_invalidate(struct showing *showing, int layer)
{
	showing->views[layer].is_stale = true;
}

/* Whether the session has an entry at path, or one above it that hides the host's. */
static bool is_touched(int upper, const char *path)
{
	AUTO(mem) char *name = text_copy_n(path, strcspn(path, "/"));
	const char *rest = path + strlen(name);
	struct entry entry;

	if (fs_stat(upper, name, &entry) < 0 || (entry.mode && !*rest))
		return true;
	if (!entry.mode)
		return false;

	AUTO(fd) int dir = fs_open_dir(upper, name);

	return dir < 0 || marks_is_opaque(dir) || is_touched(dir, rest + 1);
}

/* An overlay has inode numbers of its own for directories, and sets high bits in the others. */
static bool is_same(const struct entry *inside, const struct entry *host)
{
	return inside->mode == host->mode && inside->size == host->size &&
	       inside->mtime == host->mtime && inside->ctime == host->ctime &&
	       inside->btime == host->btime &&
	       (S_ISDIR(host->mode) ||
		(inside->links == host->links && (uint32_t)inside->inode == (uint32_t)host->inode));
}

/* Gives false if the version changed meanwhile, or is too young to be known by its times alone. */
static bool record(const struct showing *showing, const struct news *news, const struct entry *host)
{
	const struct overlay_view *view = &showing->views[news->layer];
	AUTO(mem)
	char *path = path_join(showing->session->layout.layers.items[news->layer].root, news->path);
	AUTO(bytes) struct bytes out = {0};
	struct base base = {.path = path, .entry = *host, .flags = BASE_SHOWN};

	if (news->flags & NEWS_RENAMED)
		base.flags |= BASE_RENAMED;
	if (host->mode && !entry_is_older(host, clock_file_time()))
		base.flags |= BASE_RACY;
	if (host->size <= HASH_LIMIT)
		base_add_hash(&base, view->host, news->path);
	if ((base.flags & BASE_RACY) && !(base.flags & BASE_HASHED))
		return false;
	observed_put(&out, SEEN_SHOWN, &base);
	if (!is_touched(view->upper, news->path))
		best_effort(fd_append_whole(showing->log, out.data, out.size)); /* see observed.h */
	return true;
}

/* Gives true once there is no more to do about it. */
static bool examine(struct showing *showing, const struct news *news)
{
	struct overlay_view *view = &showing->views[news->layer];
	struct entry host, inside;

	if (is_touched(view->upper, news->path) || fs_stat(view->host, news->path, &host) < 0)
		return true;
	if (fs_stat(view->root, news->path, &inside) == 0 && is_same(&inside, &host))
		return showing->log < 0 || record(showing, news, &host);
	view->is_stale = true;
	return false;
}

/* Keeps the news that is not done with. After a refresh, what failed is put off ever longer. */
static void examine_due(struct showing *showing, int64_t now, bool is_refreshed)
{
	size_t count = 0;

	ARRAY_EACH(news, &showing->news) {
		bool is_due = news->due <= now;

		if (is_due && examine(showing, news)) {
			free(news->path);
			continue;
		}
		if (is_due && is_refreshed) {
			if (news->pause < LONGEST_PAUSE)
				news->pause += news->pause / 8 + PAUSE / 2;
			news->due = now + news->pause;
		}
		showing->news.items[count++] = *news;
	}
	showing->news.count = count;
}

static bool needs_refresh(const struct showing *showing, int64_t now)
{
	for (size_t i = 0; i < showing->session->layout.layers.count; i++)
		if (showing->views[i].is_stale)
			return true;
	ARRAY_EACH(news, &showing->news)
		if (news->due <= now)
			return true;
	return false;
}

/* We own the sandbox's user namespace, so we may do this from outside. */
static void refresh(struct showing *showing, int64_t now)
{
	size_t layers = showing->session->layout.layers.count;

	for (size_t i = 0; i < layers; i++)
		if (showing->views[i].is_stale)
			syscall(SYS_fsconfig, showing->views[i].context, FSCONFIG_CMD_RECONFIGURE,
				NULL, NULL, 0);
	examine_due(showing, now, true);
	for (size_t i = 0; i < layers; i++)
		showing->views[i].is_stale = false;
	showing->refreshed = clock_monotonic();
}

int showing_work(struct showing *showing)
{
	int64_t now = clock_monotonic(), next = INT64_MAX;

	examine_due(showing, now, false);
	if (needs_refresh(showing, now) && now >= showing->refreshed + PAUSE)
		refresh(showing, now);
	if (needs_refresh(showing, now))
		next = showing->refreshed + PAUSE;
	/* What is known to need the refresh is not looked at again before it. */
	ARRAY_EACH(news, &showing->news) {
		if (news->due <= now)
			news->due = showing->refreshed + PAUSE;
		next = news->due < next ? news->due : next;
	}
	return next == INT64_MAX ? -1 : (int)((next - now) / (SECOND / 1000)) + 1;
}

void showing_cleanup(struct showing *showing)
{
	for (size_t i = 0; i < showing->session->layout.layers.count; i++) {
		fd_cleanup(&showing->views[i].root);
		fd_cleanup(&showing->views[i].context);
		fd_cleanup(&showing->views[i].host);
		fd_cleanup(&showing->views[i].upper);
	}
	ARRAY_EACH(news, &showing->news)
		free(news->path);
	free(showing->news.items);
	free(showing->views);
	fd_cleanup(&showing->log);
}

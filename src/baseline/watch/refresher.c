#include "baseline/watch/refresher.h"

#include <linux/mount.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/zone.h"
#include "baseline/run_log.h"
#include "overlay/marks.h"

/* A refresh costs the command its cache of names, so there is a pause between two. */
#define PAUSE (SECOND / 10)
/* A save is several steps. A refresh amid them would forget the file that is about to be replaced.
 */
#define SAVE_TIME (SECOND / 50)
#define LONGEST_PAUSE (30 * SECOND)

enum {
	HASH_LIMIT = 16 << 20,
	MOST_HOST_EDIT = 20000, /* of more, the overlay is only refreshed */
};

int refresher_send_views(int socket, const void *context, struct error *err)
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

struct refresher refresher_new(const struct session *session, bool records)
{
	size_t layers = session->layout.layers.count;
	struct refresher refresher = {.session = session,
				      .views = mem_zeroed(layers, sizeof(struct overlay_view)),
				      .log = records ? run_log_open(session, SEEN_SHOWN) : -1};

	for (size_t i = 0; i < layers; i++)
		refresher.views[i] = (struct overlay_view){-1, -1, -1, -1, LOWERS_INIT, false};
	return refresher;
}

int refresher_receive_view(struct refresher *refresher, int socket)
{
	const struct session *session = refresher->session;
	int layer, fds[2];

	if (fd_receive(socket, &layer, sizeof(layer), fds, 2) != sizeof(layer))
		return -1;
	refresher->views[layer] = (struct overlay_view){
		.root = fds[0],
		.context = fds[1],
		.host = fs_open_dir(AT_FDCWD, session->layout.layers.items[layer].root),
		.upper = session_open_layer(session, (size_t)layer, "upper"),
		.lowers = lowers_open(session, layer)};
	return layer;
}

void refresher_add(struct refresher *refresher, int layer, const char *path, unsigned flags)
{
	struct host_edit *last =
		refresher->host_edit.count
			? &refresher->host_edit.items[refresher->host_edit.count - 1]
			: NULL;

	/* An overlay that has seen a directory in a slot gives ESTALE for it in its place. */
	if (text_after(path, NEARBY_SLOTS) &&
	    text_after(text_after(path, NEARBY_SLOTS), refresher->session->id))
		return;
	if (!last && refresher->next_refresh <= clock_monotonic())
		refresher->next_refresh = clock_monotonic() + SAVE_TIME;
	if ((flags & HOST_EDIT_UNSEEN) || refresher->host_edit.count >= MOST_HOST_EDIT)
		refresher->views[layer].is_stale = true;
	if (last && last->layer == layer && last->pause == 0 && text_equal(last->path, path))
		last->flags = flags;
	else if (refresher->host_edit.count < MOST_HOST_EDIT)
		*ARRAY_PUSH(&refresher->host_edit) =
			(struct host_edit){.path = text_copy(path), .layer = layer, .flags = flags};
}

void refresher_invalidate(struct refresher *refresher, int layer)
{
	refresher->views[layer].is_stale = true;
}

/* An overlay has inode numbers of its own for directories, and sets high bits in the others. */
static bool is_same(const struct entry *inside, const struct entry *host)
{

	bool has_same_times = inside->mtime == host->mtime && inside->ctime == host->ctime &&
			      inside->btime == host->btime;
	bool is_same_file =
		inside->links == host->links && (uint32_t)inside->inode == (uint32_t)host->inode;

	if (inside->mode != host->mode || inside->size != host->size || !has_same_times)
		return false;
	return S_ISDIR(host->mode) || is_same_file;
}

/* Gives false if the version changed meanwhile, or is too young to be known by its times alone. */
static bool record(const struct refresher *refresher, const struct host_edit *host_edit,
		   const struct entry *host)
{
	const struct overlay_view *view = &refresher->views[host_edit->layer];
	AUTO(mem)
	char *path = path_join(refresher->session->layout.layers.items[host_edit->layer].root,
			       host_edit->path);
	AUTO(bytes) struct bytes out = {0};
	struct base base = {.path = path, .entry = *host};
	bool came_by_rename = host_edit->flags & HOST_EDIT_RENAMED;

	base.is_racy = host->mode && !entry_is_older(host, clock_file_time());
	if (host->size <= HASH_LIMIT)
		base_add_hash(&base, view->host, host_edit->path);
	if (base.is_racy && !base.has_hash)
		return false;
	run_log_put(&out, SEEN_SHOWN,
		    &(struct sighting){.base = base, .came_by_rename = came_by_rename});
	/* A save that is not logged counts as a conflict, which is safe. */
	if (!marks_is_touched(view->upper, host_edit->path))
		best_effort(fd_append_whole(refresher->log, out.data, out.size));
	return true;
}

/* Gives true once there is no more to do about it. */
static bool examine(struct refresher *refresher, struct host_edit *host_edit)
{
	struct overlay_view *view = &refresher->views[host_edit->layer];
	struct entry host, inside;

	if (marks_is_touched(view->upper, host_edit->path) ||
	    lowers_cover(&view->lowers, host_edit->path) ||
	    fs_stat(view->host, host_edit->path, &host) < 0)
		return true;
	if (fs_stat(view->root, host_edit->path, &inside) < 0 || !is_same(&inside, &host)) {
		view->is_stale = host_edit->is_outdated = true;
		return false;
	}
	if (refresher->log >= 0 && !record(refresher, host_edit, &host))
		return false;
	if (S_ISREG(host.mode))
		file_events_add(&refresher->events, view->root, host_edit->path);
	return true;
}

/* Keeps the edits that are not done with. After a refresh, what failed is put off ever longer. */
static void examine_due(struct refresher *refresher, int64_t now, bool is_refreshed)
{
	size_t count = 0;

	ARRAY_EACH(host_edit, &refresher->host_edit) {
		bool is_due = host_edit->due <= now;

		if (is_due && examine(refresher, host_edit)) {
			free(host_edit->path);
			continue;
		}
		if (is_due && is_refreshed) {
			if (host_edit->pause < LONGEST_PAUSE)
				host_edit->pause += host_edit->pause / 8 + PAUSE / 2;
			host_edit->due = now + host_edit->pause;
		}
		refresher->host_edit.items[count++] = *host_edit;
	}
	refresher->host_edit.count = count;
}

static bool needs_refresh(const struct refresher *refresher, int64_t now)
{
	for (size_t i = 0; i < refresher->session->layout.layers.count; i++)
		if (refresher->views[i].is_stale)
			return true;
	ARRAY_EACH(host_edit, &refresher->host_edit)
		if (host_edit->due <= now)
			return true;
	return false;
}

/* We own the sandbox's user namespace, so we may do this from outside. */
void refresher_refresh_now(const struct refresher *refresher, int layer)
{
	if (refresher->views[layer].context >= 0)
		syscall(SYS_fsconfig, refresher->views[layer].context, FSCONFIG_CMD_RECONFIGURE,
			NULL, NULL, 0);
}

static void refresh(struct refresher *refresher, int64_t now)
{
	size_t layers = refresher->session->layout.layers.count;

	/* A file that was replaced or deleted can be reached only until the refresh. */
	ARRAY_EACH(host_edit, &refresher->host_edit)
		if (host_edit->is_outdated && host_edit->due <= now && host_edit->pause < PAUSE)
			file_event_raise(refresher->views[host_edit->layer].root, host_edit->path);
	for (size_t i = 0; i < layers; i++)
		if (refresher->views[i].is_stale)
			refresher_refresh_now(refresher, (int)i);
	examine_due(refresher, now, true);
	for (size_t i = 0; i < layers; i++)
		refresher->views[i].is_stale = false;
	refresher->next_refresh = clock_monotonic() + PAUSE;
}

int refresher_work(struct refresher *refresher)
{
	int64_t now = clock_monotonic();

	examine_due(refresher, now, false);
	if (needs_refresh(refresher, now) && now >= refresher->next_refresh)
		refresh(refresher, now);
	int64_t next = file_events_work(&refresher->events, now);

	if (needs_refresh(refresher, now))
		next = MIN(next, refresher->next_refresh);
	/* What is known to need the refresh is not looked at again before it. */
	ARRAY_EACH(host_edit, &refresher->host_edit) {
		if (host_edit->due <= now)
			host_edit->due = refresher->next_refresh;
		next = host_edit->due < next ? host_edit->due : next;
	}
	return next == INT64_MAX ? -1 : (int)((next - now) / (SECOND / 1000)) + 1;
}

void refresher_cleanup(struct refresher *refresher)
{
	for (size_t i = 0; i < refresher->session->layout.layers.count; i++) {
		fd_cleanup(&refresher->views[i].root);
		fd_cleanup(&refresher->views[i].context);
		fd_cleanup(&refresher->views[i].host);
		fd_cleanup(&refresher->views[i].upper);
		lowers_cleanup(&refresher->views[i].lowers);
	}
	ARRAY_EACH(host_edit, &refresher->host_edit)
		free(host_edit->path);
	free(refresher->host_edit.items);
	file_events_cleanup(&refresher->events);
	free(refresher->views);
	fd_cleanup(&refresher->log);
}

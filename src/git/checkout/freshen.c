#include "git/checkout/freshen.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs/copy.h"
#include "base/path.h"
#include "base/zone.h"
#include "overlay/lowers.h"

static int give_time(const struct session *session, const char *path,
		     const struct index_entry *entry, int64_t time)
{
	size_t layer = (size_t)layout_overlay_for(&session->layout, path);
	AUTO(mem) char *checkout = session_checkout_path(session, layer);
	AUTO(mem)
	char *cached =
		path_join(checkout, path_below(path, session->layout.layers.items[layer].root));
	AUTO(mem) char *parent = path_parent(path);
	AUTO(fd) int dir = lowers_make_dirs(session, LAYER_PIN, parent);
	const char *name = path_name(path);
	struct entry file, copy;

	if (dir < 0 || fs_stat(AT_FDCWD, cached, &file) < 0 || fs_stat(dir, name, &copy) < 0)
		return -1;
	file.mtime = time;
	/* A copy of another size is one that a kill cut short. */
	if (copy.mode && copy.size != file.size && unlinkat(dir, name, 0) < 0)
		return -1;
	if (!copy.mode || copy.size != file.size) {
		if (copy_entry(AT_FDCWD, cached, dir, name, &file) < 0)
			return -1;
	} else if (copy.mtime < time && copy_set_mtime(dir, name, time) < 0) {
		return -1;
	}
	return index_entry_restamp(entry, dir, name);
}

static bool is_shown(const struct session *session, const char *path)
{
	int layer = layout_overlay_for(&session->layout, path);

	return zone_is_reviewed(&session->layout, path) && layer >= 0 &&
	       path_below(session->layout.layers.items[layer].root, session->layout.workspace);
}

int freshen_files(const struct session *session, const struct cached_part *part,
		  const struct host_survey *survey, struct index_file *index, struct error *err)
{
	AUTO(mem) char *tree = path_join(session->layout.workspace, part->place);
	AUTO(fd) int top = fs_open_dir(AT_FDCWD, tree);
	AUTO(cursor) struct cursor hosts = CURSOR_AT(top);
	int64_t now = clock_now();
	struct index_entry entry;
	struct entry host;

	while (index_file_next(index, &entry)) {
		if (entry.is_skipped || !S_ISREG(entry.mode))
			continue;
		if (cursor_stat(&hosts, entry.name, &host) < 0 && fs_is_fault(errno))
			return error_errno(err, "cannot look at %s/%s", tree, entry.name);

		/* The same file, but the host has written it since: its output may be from before.
		 */
		int64_t time = strings_search(&survey->differing, entry.name) ? now : host.mtime;

		if (time <= entry.mtime)
			continue;

		AUTO(mem) char *path = path_join(tree, entry.name);

		if (is_shown(session, path) && give_time(session, path, &entry, time) < 0)
			return error_errno(err, "cannot copy %s into the session", path);
	}
	return 0;
}

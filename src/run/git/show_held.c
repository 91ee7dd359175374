#include "run/git/show_held.h"

#include <stdio.h>
#include <unistd.h>

#include "base/fs/open_files.h"
#include "base/fs/remove.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "baseline/compare.h"
#include "overlay/marks.h"

#define ASIDE ".ephemeral-held"

/* The command may have written to it just before it was moved. */
static bool is_only_hosts(int dir, struct version host)
{
	struct version moved;

	return version_find(&moved, dir, ASIDE) == 0 && compare_versions(moved, host) == 0 &&
	       !open_files_include(dir, ASIDE, OPEN_FOR_WRITING);
}

static void replace(int dir, const char *name, struct version held, struct version shown,
		    struct version host)
{
	unsigned how = held.entry.mode && shown.entry.mode ? RENAME_EXCHANGE : RENAME_NOREPLACE;

	if (held.entry.mode && version_copy(held, dir, ASIDE) < 0)
		return;
	if (held.entry.mode)
		best_effort(renameat2(dir, ASIDE, dir, name, how));
	else if (renameat2(dir, name, dir, ASIDE, how) < 0)
		return;

	struct version aside;

	/* If the move did not happen, what is aside is our own copy. */
	if (version_find(&aside, dir, ASIDE) < 0 || !aside.entry.mode)
		return;
	if (compare_versions(aside, held) != 0 && !is_only_hosts(dir, host) &&
	    renameat2(dir, ASIDE, dir, name, how) < 0)
		return;
	unlinkat(dir, ASIDE, 0);
}

/* A directory cannot be renamed, so the files of one that the start lacks go one by one. */
static void remove_directory(const struct overlay_view *view, const char *path)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_at(view->root, path, path);
	struct version shown, host;

	while (tree_walk_next(&walk)) {
		if (walk.is_leaving)
			unlinkat(walk.dir, walk.name, AT_REMOVEDIR);
		else if (walk.type == DT_DIR)
			tree_walk_enter_and_return(&walk);
		else if (version_find(&shown, walk.dir, walk.name) == 0 &&
			 version_find(&host, view->host, walk.path) == 0)
			replace(walk.dir, path_name(walk.name), (struct version){0}, shown, host);
	}
}

void show_held(const struct refresher *refresher, const char *path)
{
	const struct session *session = refresher->session;
	size_t layer = (size_t)layout_overlay_for(&session->layout, path);
	const struct overlay_view *view = &refresher->views[layer];
	const char *relative = path_below(path, session->layout.layers.items[layer].root);
	AUTO(fd) int pin = session_open_layer(session, layer, LAYER_PIN);
	struct version held, shown, host;

	if (view->root < 0 || version_find(&held, pin, relative) < 0 ||
	    version_find(&shown, view->root, relative) < 0 ||
	    version_find(&host, view->host, relative) < 0)
		return;
	if (held.entry.whiteout)
		held.entry = (struct entry){0};

	bool is_shown =
		held.entry.mode == shown.entry.mode && held.entry.mtime == shown.entry.mtime;

	if (is_shown || marks_is_touched(view->upper, relative) ||
	    compare_versions(held, shown) == 0)
		return;
	if (S_ISDIR(shown.entry.mode)) {
		remove_directory(view, relative);
		shown.entry = (struct entry){0};
	}

	AUTO(mem) char *parent = path_parent(relative);
	AUTO(fd) int dir = fs_make_dirs(view->root, parent, 0777);

	if (dir >= 0 && (held.entry.mode || shown.entry.mode))
		replace(dir, path_name(relative), held, shown, host);
}

/*
 * sandbox/rename/copy_up_dir.h says what a half-moved tree looks like. The command can make one up;
 * that only moves its own files within the layer, before anything reads them.
 */
#include "overlay/rename_recover.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "overlay/marks.h"

/* Each level holds two descriptors, and the usual limit is 1024. */
enum {
	DEPTH_LIMIT = 400
};

static void move_entries_back(int twin, int dir, int depth);

/* A directory that takes a whiteout's place must go on hiding what that hid. */
static void replace_whiteout(int twin, int dir, const char *name, const struct entry *moved)
{
	if ((!S_ISDIR(moved->mode) || marks_set_opaque(twin, name) == 0) &&
	    renameat2(twin, name, dir, name, RENAME_EXCHANGE) == 0)
		unlinkat(twin, name, 0);
}

static void merge(int twin_parent, int parent, const char *name, mode_t mode, int depth)
{
	AUTO(fd) int twin = fs_open_dir(twin_parent, name);
	AUTO(fd) int dir = fs_open_dir(parent, name);

	if (!could_read(twin, name) || !could_read(dir, name) || fchmod(dir, mode & ALLPERMS) < 0)
		return;
	move_entries_back(twin, dir, depth + 1);
	unlinkat(twin_parent, name, AT_REMOVEDIR);
}

static void move_entries_back(int twin, int dir, int depth)
{
	AUTO(strings) struct strings names = {0};

	could_read(fs_list(twin, &names), "a directory that was being renamed");
	ARRAY_EACH(name, &names) {
		struct entry moved, there;

		if (!could_read(fs_stat(twin, *name, &moved), *name) ||
		    !could_read(fs_stat(dir, *name, &there), *name))
			continue;
		if (moved.whiteout)
			unlinkat(twin, *name, 0);
		else if (!there.mode)
			renameat2(twin, *name, dir, *name, RENAME_NOREPLACE);
		else if (there.whiteout)
			replace_whiteout(twin, dir, *name, &moved);
		else if (S_ISDIR(moved.mode) && S_ISDIR(there.mode) && depth <= DEPTH_LIMIT)
			merge(twin, dir, *name, there.mode & ACCESSPERMS ? there.mode : moved.mode,
			      depth);
	}
}

static bool is_holder(int dir, const char *name)
{
	struct entry entry;

	return text_after(name, COPY_UP_HOLDER) && could_read(fs_stat(dir, name, &entry), name) &&
	       !(entry.mode & ACCESSPERMS);
}

static void search(int dir, int depth)
{
	AUTO(strings) struct strings names = {0};

	could_read(fs_list_dirs(dir, &names), "a directory of the session's");
	ARRAY_EACH(name, &names) {
		AUTO(fd) int below = fs_open_dir(dir, *name);

		if (!could_read(below, *name))
			continue;
		if (is_holder(dir, *name)) {
			move_entries_back(below, dir, depth);
			/* After a fault it stays a holder, for the next attempt. */
			if (unlinkat(dir, *name, AT_REMOVEDIR) < 0 && !failure_is_noted())
				fchmod(below, S_IRWXU);
		} else if (depth < DEPTH_LIMIT) {
			search(below, depth + 1);
		}
	}
}

void rename_recover(const struct session *session)
{
	for (size_t layer = 0; layer < session->layout.layers.count; layer++) {
		if (session->layout.layers.items[layer].kind != LAYER_OVERLAY)
			continue;

		AUTO(fd) int upper = session_open_layer(session, layer, "upper");

		search(upper, 0);
	}
}

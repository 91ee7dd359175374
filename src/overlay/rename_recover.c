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
#include "base/fs/tree_walk.h"
#include "overlay/marks.h"

/* A directory that takes a whiteout's place must go on hiding what that hid. */
static void replace_whiteout(int twin, int dir, const char *name, const struct entry *moved)
{
	if ((!S_ISDIR(moved->mode) || marks_set_opaque(twin, name) == 0) &&
	    renameat2(twin, name, dir, name, RENAME_EXCHANGE) == 0)
		unlinkat(twin, name, 0);
}

/* Gives true for a directory that both trees have, whose entries must then go back one by one. */
static bool move_entry_back(int twin, int dir, const char *name)
{
	struct entry moved, there;

	if (!could_read(fs_stat(twin, name, &moved), name) ||
	    !could_read(fs_stat(dir, name, &there), name))
		return false;
	if (moved.whiteout) {
		unlinkat(twin, name, 0);
	} else if (!there.mode) {
		renameat2(twin, name, dir, name, RENAME_NOREPLACE);
	} else if (there.whiteout) {
		replace_whiteout(twin, dir, name, &moved);
	} else if (S_ISDIR(moved.mode) && S_ISDIR(there.mode)) {
		/* A directory that was being emptied has no permissions. Its twin has them. */
		return (there.mode & ACCESSPERMS) ||
		       fchmodat(dir, name, moved.mode & ALLPERMS, 0) == 0;
	}
	return false;
}

static void empty_holder(int parent, const char *name)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(parent, name, "");
	AUTO(cursor) struct cursor originals = CURSOR_AT(parent);

	while (tree_walk_next(&walk)) {
		if (walk.is_leaving)
			unlinkat(walk.dir, walk.name, AT_REMOVEDIR);
		else if (move_entry_back(walk.dir, cursor_parent(&originals, walk.path),
					 walk.name) &&
			 walk.depth <= TWO_TREES_DEPTH_LIMIT + 1)
			tree_walk_enter_and_return(&walk);
	}
	could_read(tree_walk_check(&walk), "a directory that was being renamed");
	/* After a fault it stays a holder, for the next attempt. */
	if (unlinkat(parent, name, AT_REMOVEDIR) < 0 && !failure_is_noted())
		fchmodat(parent, name, S_IRWXU, 0);
}

static bool is_holder(int dir, const char *name)
{
	struct entry entry;

	return text_after(name, COPY_UP_HOLDER) && could_read(fs_stat(dir, name, &entry), name) &&
	       !(entry.mode & ACCESSPERMS);
}

static void find_holders(int upper)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(upper, "", "");

	while (tree_walk_next(&walk)) {
		if (walk.type != DT_DIR)
			continue;
		if (is_holder(walk.dir, walk.name))
			empty_holder(walk.dir, walk.name);
		else if (!tree_walk_is_at_leaf(&walk))
			tree_walk_enter(&walk);
	}
	could_read(tree_walk_check(&walk), "a directory of the session's");
}

void rename_recover(const struct session *session)
{
	for (size_t layer = 0; layer < session->layout.layers.count; layer++) {
		if (session->layout.layers.items[layer].kind != LAYER_OVERLAY)
			continue;

		AUTO(fd) int upper = session_open_layer(session, layer, "upper");

		find_holders(upper);
	}
}

#include "checkpoint/swap.h"

#include <stdio.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "baseline/baseline.h"
#include "checkpoint/rewinds.h"
#include "session/moment.h"

#define NEW_DIR "rewinding"
#define OLD_DIR "rewound" /* what is replaced goes there in one step, to be removed in many */
#define STAYING_FILE "staying"

static const char *const parts[] = {"layers",	  "git",	   BASELINE_FILE,
				    REWINDS_FILE, "withheld.past", "record.json"};

static bool has(int dir, const char *path)
{
	struct entry entry;

	return could_read(fs_stat(dir, path, &entry), path) && entry.mode;
}

bool swap_is_unfinished(const struct session *session)
{
	return has(session->fd, NEW_DIR);
}

/* Once a part has been swapped, the new state no longer has the place, and nothing moves. */
static int move_staying(const struct session *session, int new, struct error *err)
{
	AUTO(table) struct table table = {0};
	AUTO(strings) struct strings paths = {0};
	AUTO(cursor) struct cursor old_side = CURSOR_AT(session->fd);
	AUTO(cursor) struct cursor new_side = CURSOR_AT(new);

	if (table_load(&table, session, NEW_DIR "/" STAYING_FILE, STAYING_FILE, err) < 0)
		return -1;
	table_strings(&table, &paths);
	if (table.unsound)
		return session_damaged(session, NEW_DIR "/" STAYING_FILE, err);
	ARRAY_EACH(path, &paths) {
		int from = cursor_parent(&old_side, *path), to = cursor_parent(&new_side, *path);

		if (from == FS_ABSENT || to == FS_ABSENT)
			continue;
		if (from < 0 || to < 0 ||
		    (renameat(from, path_name(*path), to, path_name(*path)) < 0 && errno != ENOENT))
			return error_errno(err, "cannot move %s/%s", session->path, *path);
	}
	return 0;
}

static int swap_part(const struct session *session, int new, int old, const char *name)
{
	struct entry entry;

	if (fs_stat(new, name, &entry) < 0)
		return -1;
	if (!entry.mode)
		return 0;
	if (S_ISDIR(entry.mode) && renameat(session->fd, name, old, name) < 0 && errno != ENOENT)
		return -1;
	return renameat(new, name, session->fd, name);
}

int swap_finish(const struct session *session, struct error *err)
{
	AUTO(fd) int new = fs_open_dir(session->fd, NEW_DIR);
	AUTO(fd) int old = new < 0 ? -1 : fs_make_dirs(new, OLD_DIR, 0700);

	if (old < 0)
		return error_errno(err, "cannot open %s/" NEW_DIR, session->path);
	if (move_staying(session, new, err) < 0)
		return -1;
	/* What stays must have left the old state, also on the disk, before that can go. */
	if (syncfs(session->fd) < 0)
		return error_errno(err, "cannot write session %s to disk", session->name);
	for (size_t i = 0; i < LENGTH(parts); i++)
		if (swap_part(session, new, old, parts[i]) < 0)
			return error_errno(err, "cannot replace %s/%s", session->path, parts[i]);
	if (fsync(session->fd) < 0 || remove_tree(session->fd, OLD_DIR) < 0 ||
	    renameat(session->fd, NEW_DIR, session->fd, OLD_DIR) < 0 || fsync(session->fd) < 0)
		return error_errno(err, "cannot write to %s", session->path);

	best_effort(remove_tree(session->fd, OLD_DIR)); /* the next rewind clears it too */
	return 0;
}

static int save_staying(const struct session *moment, const struct strings *staying,
			struct error *err)
{
	AUTO(strings) struct strings all = {0};
	AUTO(bytes) struct bytes out = {0};

	ARRAY_EACH(path, staying) {
		AUTO(fd) int place = fs_open_parent(moment->fd, *path);

		if (place < 0)
			return error_errno(err, "cannot make room for %s/%s", moment->running->path,
					   *path);
		strings_add(&all, *path);
	}
	strings_add(&all, "git/kept");
	for (size_t layer = 0; layer < moment->layout.layers.count; layer++) {
		strings_take(&all, text_format("layers/%zu." LAYER_SKELETON, layer));
		strings_take(&all, text_format("layers/%zu." LAYER_ADOPTED, layer));
	}
	table_begin(&out, STAYING_FILE);
	table_put_strings(&out, &all);
	return table_save_unsynced(moment, STAYING_FILE, &out, err);
}

int swap_state(const struct session *session, const struct session *moment,
	       const struct strings *staying, struct error *err)
{
	AUTO(mem) char *staged = path_join(MOMENTS_DIR, moment_id(moment));
	AUTO(fd) int git = fs_make_dirs(moment->fd, "git", 0700);

	if (save_staying(moment, staying, err) < 0 || failure_check(err) < 0)
		return -1;
	if (git < 0 || syncfs(moment->fd) < 0 ||
	    renameat(session->fd, staged, session->fd, NEW_DIR) < 0)
		return error_errno(err, "cannot write to %s", session->path);
	if (fsync(session->fd) < 0)
		(void)error_errno(err, "cannot write to %s", session->path);
	else if (swap_finish(session, err) == 0)
		return 0;
	return error_hint(err, "the next command on the session finishes the rewind");
}

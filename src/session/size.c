#include "session/size.h"

#include <dirent.h>
#include <sys/param.h>

#include "base/failure.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "session/table.h"

#define KIND "size"

uint64_t size_of_tree(int dir, const char *path, const char *shown)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(dir, path, shown);
	uint64_t bytes = 0;
	struct stat status;

	while (tree_walk_next(&walk)) {
		/* The links to the host's git objects take no room of their own. */
		if (text_equal(path_below(walk.path, shown), "git/kept"))
			continue;
		if (could_read(fstatat(walk.dir, walk.name, &status, AT_SYMLINK_NOFOLLOW),
			       walk.path))
			bytes += (uint64_t)status.st_blocks * S_BLKSIZE;
		if (walk.type == DT_DIR)
			tree_walk_enter(&walk);
	}
	could_read(tree_walk_check(&walk), shown);
	return bytes;
}

uint64_t size_of_session(const struct session *session)
{
	AUTO(table) struct table table = {0};
	AUTO(bytes) struct bytes out = {0};
	struct error ignored;

	if (!session_is_held(session))
		return size_of_tree(session->fd, "", session->path);
	if (table_load(&table, session, KIND, KIND, &ignored) > 0 &&
	    (int64_t)table_number(&table) == session->changed)
		return table_number(&table);

	uint64_t size = size_of_tree(session->fd, "", session->path);

	table_begin(&out, KIND);
	table_put_number(&out, (uint64_t)session->changed);
	table_put_number(&out, size);
	if (!failure_is_noted())
		best_effort(table_save_unsynced(session, KIND, &out,
						&ignored)); /* it only saves time */
	return size;
}

void removals_cleanup(struct removals *removals)
{
	ARRAY_EACH(removal, removals)
		free(removal->what);
	free(removals->items);
}

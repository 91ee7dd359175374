#include "baseline/deferred.h"

#include <errno.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/path.h"
#include "overlay/lowers.h"
#include "overlay/marks.h"
#include "session/table.h"

int deferred_load(struct deferred *deferred, const struct session *session, struct error *err)
{
	AUTO(table) struct table table = {0};
	int found = table_load(&table, session, DEFERRED_FILE, DEFERRED_FILE, err);

	if (found <= 0)
		return found;
	table_paths(&table, &deferred->deleted_if_absent);
	table_paths(&table, &deferred->marked);
	table_paths(&table, &deferred->unmarked);
	return table.unsound ? session_damaged(session, DEFERRED_FILE, err) : 0;
}

static void put_once_each(struct bytes *out, struct strings *paths)
{
	AUTO(strings) struct strings unique = {0};

	strings_sort(paths);
	ARRAY_EACH(path, paths)
		if (path == paths->items || !text_equal(path[0], path[-1]))
			strings_add(&unique, *path);
	table_put_strings(out, &unique);
}

int deferred_save(struct deferred *deferred, const struct session *session, struct error *err)
{
	AUTO(bytes) struct bytes out = {0};

	table_begin(&out, DEFERRED_FILE);
	put_once_each(&out, &deferred->deleted_if_absent);
	put_once_each(&out, &deferred->marked);
	put_once_each(&out, &deferred->unmarked);
	return table_save(session, DEFERRED_FILE, &out, err);
}

/* Looks at one path after another in the upper layers. */
struct uppers {
	const struct session *session;
	int layer, root;
	struct cursor cursor;
	int dir;	    /* that holds the latest path; borrowed */
	struct entry entry; /* at that path */
};

#define UPPERS_OF(of)                                                                              \
	((struct uppers){.session = (of), .layer = -1, .root = -1, .cursor = CURSOR_AT(-1)})

static void uppers_cleanup(struct uppers *uppers)
{
	cursor_cleanup(&uppers->cursor);
	fd_cleanup(&uppers->root);
}

/* Gives whether the upper layer has the path's parent. A fault is noted. */
static bool look_at(struct uppers *uppers, const char *path)
{
	const struct layout *layout = &uppers->session->layout;
	int layer = layout_layer_for(layout, path);
	const char *relative = layer < 0 ? "" : path_below(path, layout->layers.items[layer].root);

	if (!*relative)
		return false;
	if (layer != uppers->layer) {
		uppers_cleanup(uppers);
		uppers->layer = layer;
		uppers->root = session_open_layer(uppers->session, (size_t)layer, "upper");
	}
	uppers->dir = cursor_parent_in(&uppers->cursor, uppers->root, relative);
	return could_read(uppers->dir, path) &&
	       could_read(fs_stat(uppers->dir, path_name(path), &uppers->entry), path);
}

static bool lacks_whiteout(struct uppers *uppers, const char *path)
{
	struct entry below;

	if (!look_at(uppers, path) || uppers->entry.mode)
		return false;
	if (could_read(fs_stat(AT_FDCWD, path, &below), path) && below.mode)
		return true;

	AUTO(mem) char *given = lowers_locate(uppers->session, path, &below);

	return given && below.mode;
}

static bool is_directory(struct uppers *uppers, const char *path)
{
	return look_at(uppers, path) && S_ISDIR(uppers->entry.mode);
}

/* Whether the host has something in a directory that the session's copy lacks. */
static bool hides_something(struct uppers *uppers, const char *path)
{
	if (!is_directory(uppers, path))
		return false;

	AUTO(fd) int own = fs_open_dir(uppers->dir, path_name(path));
	AUTO(fd) int host = fs_open_dir(AT_FDCWD, path);
	AUTO(strings) struct strings owns = {0};
	AUTO(strings) struct strings hosts = {0};

	if (!could_read(fs_list(own, &owns), path) || !could_read(fs_list(host, &hosts), path))
		return true;
	ARRAY_EACH(name, &hosts)
		if (!strings_search(&owns, *name))
			return true;
	return false;
}

int deferred_matters(const struct session *session, struct error *err)
{
	AUTO(deferred) struct deferred deferred = {0};
	AUTO(uppers) struct uppers uppers = UPPERS_OF(session);
	bool matters = false;

	if (deferred_load(&deferred, session, err) < 0)
		return -1;
	ARRAY_EACH(path, &deferred.unmarked)
		matters = matters || hides_something(&uppers, *path);
	ARRAY_EACH(path, &deferred.deleted_if_absent)
		matters = matters || lacks_whiteout(&uppers, *path);
	return failure_check(err) < 0 ? -1 : matters;
}

/* In the order that keeps each step harmless. */
static int apply_all(const struct deferred *deferred, const struct session *session,
		     struct error *err)
{
	AUTO(uppers) struct uppers uppers = UPPERS_OF(session);

	ARRAY_EACH(path, &deferred->deleted_if_absent)
		if (lacks_whiteout(&uppers, *path) &&
		    marks_make_whiteout(uppers.dir, path_name(*path)) < 0)
			return error_errno(err, "cannot record that %s was removed", *path);
	ARRAY_EACH(path, &deferred->marked)
		if (is_directory(&uppers, *path) &&
		    marks_set_opaque(uppers.dir, path_name(*path)) < 0)
			return error_errno(err, "cannot settle %s in session %s", *path,
					   session->name);
	if (failure_check(err) < 0)
		return -1;
	ARRAY_EACH(path, &deferred->unmarked)
		if (is_directory(&uppers, *path) &&
		    marks_clear_opaque(uppers.dir, path_name(*path)) < 0)
			return error_errno(err, "cannot settle %s in session %s", *path,
					   session->name);
	return failure_check(err);
}

int deferred_apply(const struct session *session, struct error *err)
{
	AUTO(deferred) struct deferred deferred = {0};

	if (deferred_load(&deferred, session, err) < 0)
		return -1;
	/* After a power cut, what is absent may just never have reached the disk. */
	if (!session->unsynced && apply_all(&deferred, session, err) < 0)
		return -1;
	if (unlinkat(session->fd, DEFERRED_FILE, 0) < 0 && errno != ENOENT)
		return error_errno(err, "cannot write to %s", session->path);
	return 0;
}

void deferred_cleanup(struct deferred *deferred)
{
	strings_cleanup(&deferred->deleted_if_absent);
	strings_cleanup(&deferred->marked);
	strings_cleanup(&deferred->unmarked);
}

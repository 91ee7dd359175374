#include "overlay/lowers.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/path.h"
#include "overlay/marks.h"

static int open_noting(int dir, const char *path)
{
	int fd = fs_open_dir(dir, path);

	return could_read(fd, path) ? fd : FS_ABSENT;
}

struct lowers lowers_open(const struct session *session, int layer)
{
	AUTO(mem) char *pin = session_layer_path(session, (size_t)layer, LAYER_PIN);
	AUTO(mem) char *mask = session_layer_path(session, (size_t)layer, LAYER_MASK);
	AUTO(mem) char *checkout = session_checkout_path(session, (size_t)layer);
	struct lowers lowers = LOWERS_INIT;

	lowers.dirs[LOWER_PIN] = open_noting(AT_FDCWD, pin);
	if (checkout) {
		lowers.dirs[LOWER_CHECKOUT] = open_noting(AT_FDCWD, checkout);
		lowers.dirs[LOWER_MASK] = open_noting(AT_FDCWD, mask);
	}
	return lowers;
}

static struct entry look(int dir, const char *name)
{
	struct entry entry;

	could_read(fs_stat(dir, name, &entry), name);
	return entry;
}

/* As overlayfs looks a directory up: down to the first layer that has anything else there. */
struct lowers lowers_enter(const struct lowers *lowers, const char *name)
{
	struct lowers inside = LOWERS_INIT;

	inside.hides_host = lowers->hides_host;
	for (enum lower_kind kind = 0; kind < LOWER_COUNT; kind++) {
		struct entry entry = look(lowers->dirs[kind], name);

		if (!entry.mode)
			continue;
		if (S_ISDIR(entry.mode))
			inside.dirs[kind] = open_noting(lowers->dirs[kind], name);
		if (!S_ISDIR(entry.mode) || marks_is_opaque(inside.dirs[kind])) {
			inside.hides_host = true;
			break;
		}
	}
	return inside;
}

bool lowers_find(const struct lowers *lowers, const char *name, struct version *given)
{
	*given = (struct version){.dir = FS_ABSENT, .path = name};
	for (enum lower_kind kind = 0; kind < LOWER_COUNT; kind++) {
		struct entry entry = look(lowers->dirs[kind], name);

		if (!entry.mode)
			continue;
		if (!entry.whiteout)
			*given = version_at(lowers->dirs[kind], name, &entry);
		if (!S_ISDIR(entry.mode))
			return true;

		/* A directory of the pin's or the mask's alone only leads to other entries. */
		AUTO(lowers) struct lowers inside = lowers_enter(lowers, name);

		return inside.hides_host || inside.dirs[LOWER_CHECKOUT] >= 0;
	}
	return lowers->hides_host;
}

static bool is_empty(const struct lowers *lowers)
{
	for (enum lower_kind kind = 0; kind < LOWER_COUNT; kind++)
		if (lowers->dirs[kind] >= 0)
			return false;
	return true;
}

// NOLINTNEXTLINE(misc-no-recursion): it ends with the directories that ephemeral made
bool lowers_cover(const struct lowers *lowers, const char *path)
{
	const char *slash = strchr(path, '/');
	AUTO(mem) char *name = text_copy_n(path, strcspn(path, "/"));
	struct version given;

	if (lowers->hides_host || is_empty(lowers) || !*path)
		return lowers->hides_host;
	if (!slash)
		return lowers_find(lowers, name, &given);

	AUTO(lowers) struct lowers inside = lowers_enter(lowers, name);

	return lowers_cover(&inside, slash + 1);
}

char *lowers_locate(const struct session *session, const char *path, struct entry *entry)
{
	size_t layer = (size_t)layout_overlay_for(&session->layout, path);
	const char *relative = path_below(path, session->layout.layers.items[layer].root);
	AUTO(lowers) struct lowers lowers = lowers_open(session, (int)layer);
	AUTO(mem) char *names = text_copy(relative);
	char *rest = names;
	struct version given;

	while (strchr(rest, '/')) {
		AUTO(lowers) struct lowers above = lowers;

		lowers = lowers_enter(&above, strsep(&rest, "/"));
	}
	lowers_find(&lowers, rest, &given);
	*entry = given.entry;
	if (!entry->mode)
		return NULL;

	AUTO(mem)
	char *top = given.dir == lowers.dirs[LOWER_CHECKOUT]
			    ? session_checkout_path(session, layer)
			    : session_layer_path(session, layer, LAYER_PIN);

	return path_join(top, relative);
}

void lowers_list(const struct lowers *lowers, struct strings *names)
{
	could_read(fs_list(lowers->dirs[LOWER_PIN], names), "a directory of the session's");
	could_read(fs_list(lowers->dirs[LOWER_CHECKOUT], names), "a cached checkout");
}

void lowers_cleanup(struct lowers *lowers)
{
	for (enum lower_kind kind = 0; kind < LOWER_COUNT; kind++)
		if (lowers->dirs[kind] >= 0)
			fd_cleanup(&lowers->dirs[kind]);
	*lowers = LOWERS_INIT;
}

/* An overlay takes a directory's mode from the highest layer, so it must be that of the model. */
static int make_like(int dir, const char *name, const char *model)
{
	struct entry entry;

	if (fs_stat(AT_FDCWD, model, &entry) < 0)
		return -1;
	if (!S_ISDIR(entry.mode))
		return mkdirat(dir, name, 0777);
	return copy_entry(AT_FDCWD, model, dir, name, &entry);
}

// NOLINTNEXTLINE(misc-no-recursion): once for each name of a path that git gave
static int make_dirs(int root, const char *path, const char *models)
{
	int fd = fs_open_dir(root, path);

	if (fd != FS_ABSENT || errno != ENOENT)
		return fd < 0 ? -1 : fd;

	AUTO(mem) char *above = path_parent(path);
	AUTO(mem) char *model = path_join(models, path);
	AUTO(fd) int parent = make_dirs(root, above, models);

	if (parent < 0 || make_like(parent, path_name(path), model) < 0)
		return -1;
	fd = fs_open_dir(parent, path_name(path));
	return fd < 0 ? -1 : fd;
}

int lowers_make_dirs(const struct session *session, const char *part, const char *path)
{
	size_t layer = (size_t)layout_overlay_for(&session->layout, path);
	const char *host = session->layout.layers.items[layer].root;
	AUTO(mem) char *top = session_layer_path(session, layer, part);
	AUTO(fd) int root = fs_make_dirs(AT_FDCWD, top, 0700);

	return root < 0 ? -1 : make_dirs(root, path_below(path, host), host);
}

void lowers_remove_empty(const struct session *session, const char *part, const char *path)
{
	size_t layer = (size_t)layout_overlay_for(&session->layout, path);
	AUTO(fd) int root = session_open_layer(session, layer, part);
	AUTO(mem) char *dir = text_copy(path_below(path, session->layout.layers.items[layer].root));

	while (*dir && unlinkat(root, dir, AT_REMOVEDIR) == 0) {
		AUTO(mem) char *removed = dir;

		dir = path_parent(removed);
	}
}

int lowers_find_written(const struct session *session, const char *path, struct version *own)
{
	size_t layer = (size_t)layout_overlay_for(&session->layout, path);
	const char *relative = path_below(path, session->layout.layers.items[layer].root);
	int upper = session_open_layer(session, layer, "upper");

	could_read_own(version_find(own, upper, relative), path);
	return upper;
}

bool lowers_are_written_over(const struct session *session, const char *path)
{
	int layer = layout_overlay_for(&session->layout, path);

	if (layer < 0)
		return false;

	AUTO(fd) int upper = session_open_layer(session, (size_t)layer, "upper");

	return marks_is_touched(upper, path_below(path, session->layout.layers.items[layer].root));
}

#include "sandbox/root/covers.h"

#include <sys/inotify.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "base/path.h"
#include "sandbox/root/mounts.h"

/* A bind needs a source that is mounted inside. Nothing here is secret, and /dev gets read-only. */
#define CONTENTS "dev/.covers"

int covers_prepare(struct covers *covers, const struct plan *plan, int root, struct error *err)
{
	ARRAY_EACH(place, plan) {
		if (!place_needs_guard(place))
			continue;

		struct cover *cover = ARRAY_PUSH(covers);
		const struct bytes *content = place->content ? place->content : &(struct bytes){0};

		*cover = (struct cover){.path = place->path, .top = place->holder->path};
		if (place->rule && place->rule->access == ACCESS_RO)
			continue;

		AUTO(fd) int dir = fs_make_dirs(root, CONTENTS, 0755);

		cover->content = text_format("/" CONTENTS "/%zu", covers->count);
		if (dir < 0 || fs_create(dir, path_name(cover->content), content->data,
					 content->size, 0644) < 0)
			return error_errno(err, "cannot prepare to keep %s covered", place->path);
	}
	if (covers->count > 0 && (covers->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) < 0)
		return error_errno(err, "cannot watch %s, to keep it covered",
				   covers->items[0].path);
	return 0;
}

/* From the top down, so that a directory which appears meanwhile is either seen or reported. */
// NOLINTNEXTLINE(misc-no-recursion): once for each name of a rule's path
static int watch_way_to(const struct covers *covers, const char *top, const char *path)
{
	AUTO(mem) char *parent = path_parent(path);

	if (!text_equal(parent, top) && watch_way_to(covers, top, parent) < 0)
		return -1;
	if (inotify_add_watch(covers->inotify, parent,
			      IN_CREATE | IN_MOVED_TO | IN_DONT_FOLLOW | IN_ONLYDIR) < 0 &&
	    fs_is_fault(errno))
		return -1;
	return 0;
}

static int put_cover(const struct cover *cover, int point, mode_t mode)
{
	if (!cover->content)
		return mounts_bind(point, point, MOUNT_READ_ONLY);
	if (S_ISDIR(mode))
		return mounts_new(point, "tmpfs", MS_RDONLY | MS_NODEV, "mode=755");

	AUTO(fd) int source = fs_open(AT_FDCWD, cover->content, O_PATH);

	return mounts_bind(source, point, MOUNT_READ_ONLY);
}

/* A path that goes again meanwhile needs no cover, and its successor will be reported. */
static int renew(const struct covers *covers, const struct cover *cover)
{
	if (watch_way_to(covers, cover->top, cover->path) < 0)
		return -1;

	AUTO(fd) int point = fs_open(AT_FDCWD, cover->path, O_PATH | O_NOFOLLOW);
	struct entry entry;

	if (point < 0 || fs_stat(point, "", &entry) < 0)
		return fs_is_fault(errno) ? -1 : 0;
	if (entry.is_mounted || S_ISLNK(entry.mode) || put_cover(cover, point, entry.mode) == 0)
		return 0;
	return errno == ENOENT ? 0 : -1;
}

int covers_renew(struct covers *covers, struct error *err)
{
	char events[16 << 10];

	if (covers->count > 0 && read(covers->inotify, events, sizeof(events)) < 0 &&
	    errno != EAGAIN)
		return error_errno(err, "cannot watch %s, to keep it covered",
				   covers->items[0].path);
	ARRAY_EACH(cover, covers)
		if (renew(covers, cover) < 0)
			return error_errno(err, "cannot keep %s covered", cover->path);
	return 0;
}

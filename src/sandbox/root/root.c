/*
 * Trusts the layout, but not the layers: an earlier run may have left links anywhere in them. So
 * every path in the new root is opened from its descriptor, and no symlink is followed.
 */
#include "sandbox/root/root.h"

#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "sandbox/remedy.h"
#include "sandbox/root/identity.h"
#include "sandbox/root/mounts.h"
#include "sandbox/root/overlay.h"
#include "sandbox/root/proc_dev.h"

#define STAGE ".ephemeral-stage"

struct root {
	int fd;
	int stage; /* a tmpfs for shims and generated files, detached before the command starts */
	struct plan plan;
	struct identity identity;
};

static void root_cleanup(struct root *root)
{
	fd_cleanup(&root->fd);
	fd_cleanup(&root->stage);
	plan_cleanup(&root->plan);
	identity_cleanup(&root->identity);
}

static int open_inside(const struct root *root, const char *path)
{
	return fs_open(root->fd, path + 1, O_PATH | O_NOFOLLOW);
}

/* A link that an earlier run left in a private directory gives way. */
static void remove_link(int dir, const char *name)
{
	struct entry entry;

	if (fs_stat(dir, name, &entry) == 0 && S_ISLNK(entry.mode))
		unlinkat(dir, name, 0);
}

/* Opens the directory for a new entry at path, and makes what is missing of it. */
static int make_parent(const struct root *root, const char *path)
{
	AUTO(mem) char *parent = path_parent(path);
	int fd = fs_open(root->fd, parent + 1, O_PATH | O_DIRECTORY);

	if (fd >= 0 || !fs_is_missing(errno))
		return fd;

	AUTO(fd) int above = make_parent(root, parent);

	if (above < 0)
		return -1;
	remove_link(above, path_name(parent));
	return fs_make_dirs(above, path_name(parent), 0755);
}

static int make_point(int dir, const char *name, const struct place *place)
{
	return place_is_dir(place) ? mkdirat(dir, name, 0755)
				   : mknodat(dir, name, S_IFREG | 0600, 0);
}

/* In an overlay it comes from the host or a shim, and in a bind it must be the host's. */
static int open_mount_point(const struct root *root, const struct place *place)
{
	if (place_shows_host(place->holder))
		return open_inside(root, place->path);

	AUTO(fd) int dir = make_parent(root, place->path);
	const char *name = path_name(place->path);

	if (dir < 0)
		return -1;
	if (make_point(dir, name, place) < 0) {
		if (errno != EEXIST)
			return -1;
		remove_link(dir, name);
		if (make_point(dir, name, place) < 0 && errno != EEXIST)
			return -1;
	}
	return fs_open(dir, name, O_PATH);
}

static int copy_link(const struct root *root, const struct place *place)
{
	AUTO(bytes) struct bytes target = {0};
	AUTO(fd) int dir = make_parent(root, place->path);
	const char *name = path_name(place->path);

	if (dir < 0 || fs_read_link(AT_FDCWD, place->path, &target) < 0)
		return -1;
	remove_link(dir, name);
	return symlinkat(bytes_text(&target), dir, name) < 0 && errno != EEXIST ? -1 : 0;
}

static int bind_path(const char *path, int point, enum mount_limits limits)
{
	AUTO(fd) int source = fs_open(AT_FDCWD, path, O_PATH);

	return mounts_bind(source, point, limits);
}

static int bind_content(const struct root *root, const struct place *place, int point,
			const struct bytes *content)
{
	AUTO(mem) char *name = text_format("file-%td", place - root->plan.items);

	if (fs_create(root->stage, name, content->data, content->size, 0644 | place->mode) < 0)
		return -1;

	AUTO(fd) int source = fs_open(root->stage, name, O_PATH);

	return mounts_bind(source, point, MOUNT_READ_ONLY);
}

/* A mount point cannot be renamed, so the command cannot put another directory at path. */
static int pin_parents(const struct root *root, const struct place *holder, const char *path)
{
	AUTO(mem) char *parent = path_parent(path);

	if (text_equal(parent, holder->path))
		return 0;
	if (pin_parents(root, holder, parent) < 0)
		return -1;

	AUTO(fd) int dir = open_inside(root, parent);

	return mounts_bind(dir, dir, MOUNT_WRITABLE);
}

static int cover(const struct root *root, const struct place *place, int point)
{
	if (!place_is_dir(place))
		return bind_content(root, place, point, &(struct bytes){0});
	if (mounts_tmpfs(point, 0755) < 0)
		return -1;
	return place->rule->own ? pin_parents(root, place->holder, place->path) : 0;
}

static const struct bytes *content_of(const struct root *root, const struct place *place)
{
	return place->content ? place->content : identity_file(&root->identity, place->path);
}

/* The root's own filesystem becomes read-only, so a generated file needs no mount there. */
static int write_content(const struct root *root, const struct place *place)
{
	AUTO(fd) int dir = make_parent(root, place->path);
	const struct bytes *content = content_of(root, place);

	return dir < 0 ? -1
		       : fs_create(dir, path_name(place->path), content->data, content->size,
				   0644 | place->mode);
}

static int mount_plain(const struct root *root, const struct place *place, int point)
{
	switch (place->kind) {
	case PLACE_TMPFS:
		return mounts_tmpfs(point, place->mode);
	case PLACE_COVER:
		return cover(root, place, point);
	case PLACE_PRIVATE:
		if (place->layer->lowers[0])
			return overlay_mount_private(place->layer, point);
		return bind_path(place->layer->upper, point, MOUNT_WRITABLE);
	case PLACE_IDENTITY:
		return bind_content(root, place, point, content_of(root, place));
	default:
		if (place->source)
			return bind_path(place->source, point,
					 place->is_writable ? MOUNT_WRITABLE : MOUNT_READ_ONLY);
		if (!place->rule || place->rule->access != ACCESS_RW)
			return bind_path(place->path, point, MOUNT_READ_ONLY);
		return bind_path(place->path, point, MOUNT_DEVICES);
	}
}

static int add_mount(const struct root *root, const struct place *place, struct error *err)
{
	AUTO(fd) int point = open_mount_point(root, place);

	if (point < 0)
		return error_errno(err, "cannot make room for %s in the sandbox", place->path);
	if (place->kind == PLACE_OVERLAY)
		return overlay_mount(root->stage, &root->plan, place, point, err);
	if (place->kind == PLACE_PROC)
		return proc_dev_mount_proc(root->fd, point, err);
	if (place->kind == PLACE_DEV)
		return proc_dev_mount_dev(root->fd, point, err);
	if (mount_plain(root, place, point) == 0)
		return 0;
	(void)error_errno(err, "cannot mount %s in the sandbox", place->path);
	return remedy_for_access(err);
}

static int add_place(const struct root *root, const struct place *place, struct error *err)
{
	if (place->kind == PLACE_NOTHING || place->kind == PLACE_WHITEOUT)
		return 0;
	if (place->kind == PLACE_COPY) {
		if (!place_shows_host(place->holder) && copy_link(root, place) < 0)
			return error_errno(err, "cannot make the link %s in the sandbox",
					   place->path);
		return 0;
	}
	if (place->kind != PLACE_IDENTITY || place->holder)
		return add_mount(root, place, err);
	if (write_content(root, place) < 0)
		return error_errno(err, "cannot make %s in the sandbox", place->path);
	return 0;
}

static int add_places(const struct root *root, struct error *err)
{
	ARRAY_EACH(place, &root->plan)
		if (add_place(root, place, err) < 0)
			return -1;
	return 0;
}

static int add_memory(const struct root *root, struct storage *storage, uint64_t max_disk,
		      struct error *err)
{
	ARRAY_EACH(place, &root->plan)
		if (place->kind == PLACE_TMPFS &&
		    usage_add_tmpfs(storage, open_inside(root, place->path), max_disk) < 0)
			return error_errno(err, "cannot limit the size of %s", place->path);
	return 0;
}

/* XDG_RUNTIME_DIR. It is left out where a rule has put something else at /run. */
static void add_runtime_dir(const struct root *root, const struct layout *layout)
{
	AUTO(mem) char *path = text_format("/run/user/%u", geteuid());
	AUTO(fd)
	int dir = layout_rule_for(layout, path) ? -1 : fs_make_dirs(root->fd, path + 1, 0755);

	if (dir >= 0)
		fchmod(dir, 0700);
}

/*
 * The new root is mounted over "/", where it covers no path of the host: lookups start beneath it.
 * Only ".." steps onto it, which is also why no symlink of the host's may be followed from here on.
 */
static int begin(struct root *root, struct error *err)
{
	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
	    mount("tmpfs", "/", "tmpfs", MS_NOSUID | MS_NODEV, "mode=755") < 0) {
		(void)error_errno(err, "cannot mount in a user namespace");
		return remedy_for_namespaces(err);
	}
	root->fd = open("/..", O_PATH | O_DIRECTORY | O_CLOEXEC);

	AUTO(fd) int point = root->fd < 0 ? -1 : fs_make_dirs(root->fd, STAGE, 0700);

	if (point < 0 || mounts_tmpfs(point, 0700) < 0 ||
	    (root->stage = fs_open(root->fd, STAGE, O_PATH)) < 0)
		return error_errno(err, "cannot set up the sandbox's root");
	return 0;
}

static int seal(const struct root *root, struct error *err)
{
	ARRAY_EACH(place, &root->plan) {
		if (place->kind != PLACE_COVER && place->kind != PLACE_DEV)
			continue;

		AUTO(fd) int fd = open_inside(root, place->path);

		if (fd < 0 || mounts_seal(fd) < 0)
			return error_errno(err, "cannot make %s read-only", place->path);
	}
	/* An unmount waits for every processor, so the stage leaves with the old root. */
	if (mounts_move(root->stage, "/proc") < 0 || fchdir(root->fd) < 0 || rmdir(STAGE) < 0 ||
	    mounts_seal(root->fd) < 0)
		return error_errno(err, "cannot make the sandbox's root read-only");
	return 0;
}

/* The old root ends up stacked on the new one, and is detached from there. */
static int pivot(struct error *err)
{
	if (syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0 || chdir("/") < 0)
		return error_errno(err, "cannot enter the sandbox's root");
	return 0;
}

int root_enter(const struct sandbox *sandbox, struct storage *storage, struct covers *covers,
	       struct error *err)
{
	AUTO(root) struct root root = {.fd = -1, .stage = -1};

	identity_make(&root.identity, sandbox);
	if (failure_check(err) < 0 || plan_make(&root.plan, sandbox, err) < 0 ||
	    begin(&root, err) < 0 || add_places(&root, err) < 0 ||
	    covers_prepare(covers, &root.plan, root.fd, err) < 0 ||
	    (sandbox->max_disk && add_memory(&root, storage, sandbox->max_disk, err) < 0))
		return -1;
	add_runtime_dir(&root, sandbox->layout);
	if (seal(&root, err) < 0 || pivot(err) < 0)
		return -1;
	return covers_renew(covers, err);
}

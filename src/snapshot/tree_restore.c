#include "snapshot/tree_restore.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/attrs.h"
#include "base/fs/copy.h"
#include "base/path.h"
#include "base/userns.h"
#include "overlay/marks.h"

/* One name of a file that has several. */
struct linked_name {
	const struct tree_node *node;
	char *path; /* relative to the directory that holds the top */
};

struct restore_walk {
	const struct tree_restoring *restoring;

	const char *top_name, *top_path;
	int64_t now;
	struct error *err;
	struct {
		struct linked_name *items;
		size_t count, capacity;
	} linked;
};

static void restore_walk_cleanup(struct restore_walk *walk)
{
	ARRAY_EACH(name, &walk->linked)
		free(name->path);
	free(walk->linked.items);
}

struct restore_place {
	int dir;
	const char *name, *path;
};

static int compare_inodes(const void *left, const void *right)
{
	uint64_t a = ((const struct linked_name *)left)->node->original.inode;
	uint64_t b = ((const struct linked_name *)right)->node->original.inode;

	return (a > b) - (a < b);
}

static int64_t time_for(const struct restore_walk *walk, const struct tree_node *node,
			const struct tree_node *other)
{
	if (walk->restoring->use_of_other != OTHER_IS_REPLACED)
		return node->original.mtime;
	return other && tree_node_is_alike(node, other) ? other->original.mtime : walk->now;
}

/* Users and groups have no number in our namespace, so an ACL that names any is the host's. */
static int set_attrs(int fd, const struct tree_node *node, const char *path)
{
	int left = attrs_write(fd, &node->attrs);
	AUTO(fd) int host = left > 0 ? fs_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK) : -1;

	if (left < 0 || (left > 0 && could_read(host, path) && userns_copy_acls(host, fd) < 0))
		return -1;
	if ((node->flags & TREE_COPIED_UP) && marks_set_origin(fd) < 0)
		return -1;
	return fchmod(fd, node->original.mode & ALLPERMS);
}

/* Each name was written as a file of its own. */
static int join_links(struct restore_walk *walk, int top_dir)
{
	const struct linked_name *first = NULL;

	mem_sort(walk->linked.items, walk->linked.count, sizeof(*first), compare_inodes);
	ARRAY_EACH(name, &walk->linked) {
		if (!first || compare_inodes(first, name) != 0 ||
		    !tree_node_is_alike(first->node, name->node)) {
			first = name;
			continue;
		}

		AUTO(fd) int from = fs_open_parent(top_dir, first->path);
		AUTO(fd) int to = fs_open_parent(top_dir, name->path);

		if (from < 0 || to < 0 || unlinkat(to, path_name(name->path), 0) < 0 ||
		    linkat(from, path_name(first->path), to, path_name(name->path), 0) < 0)
			return error_errno(walk->err, "cannot restore the hard link %s",
					   name->path);
	}
	return 0;
}

static int make_file(struct restore_walk *walk, const struct tree_node *node,
		     const struct restore_place *place)
{
	if (node->flags & TREE_LINKED)
		*ARRAY_PUSH(&walk->linked) = (struct linked_name){
			node, path_join(walk->top_name, path_below(place->path, walk->top_path))};

	AUTO(fd)
	int fd = openat(place->dir, place->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0 || content_store_copy(walk->restoring->store, &node->content, fd) < 0 ||
	    set_attrs(fd, node, place->path) < 0)
		return -1;
	return close(fd_take(&fd));
}

static int make_other(const struct restore_walk *walk, const struct tree_node *node,
		      const struct restore_place *place)
{
	AUTO(bytes) struct bytes target = {0};
	mode_t mode = node->original.mode;

	if (node->flags & TREE_WHITEOUT)
		return marks_make_whiteout(place->dir, place->name);
	if (!S_ISLNK(mode))
		return mknodat(place->dir, place->name, mode, 0) < 0
			       ? -1
			       : fchmodat(place->dir, place->name, mode & ALLPERMS, 0);
	if (content_store_read(walk->restoring->store, &node->content, &target) < 0)
		return -1;
	return symlinkat(target.data, place->dir, place->name);
}

/*
 * Beneath an opaque mark, what is not written reads as deleted. That is the same on both sides, as
 * long as both have the mark.
 */
static bool is_left_unwritten(const struct restore_walk *walk, const struct tree_node *node,
			      const struct tree_node *other)
{
	if (walk->restoring->use_of_other != OTHER_IS_COMPARED)
		return false;
	if (text_equal(node->name, ".git"))
		return true;
	return other && tree_node_is_alike(node, other) && !(node->flags & TREE_LEFT_OUT) &&
	       content_id_equal(&node->content, &other->content);
}

static int restore(struct restore_walk *walk, struct tree_node *node, struct tree_node *other,
		   const struct restore_place *place);

static int cannot_restore(const struct restore_walk *walk, const struct restore_place *place)
{
	if (errno == EBADMSG)
		return error_set(walk->err, "the stored copy of %s is damaged", place->path);
	return error_errno(walk->err, "cannot restore %s", place->path);
}

// NOLINTNEXTLINE(misc-no-recursion): a tree is no deeper than TWO_TREES_DEPTH_LIMIT
static int make_directory(struct restore_walk *walk, struct tree_node *node,
			  struct tree_node *other, const struct restore_place *place)
{
	const struct tree_restoring *restoring = walk->restoring;

	if (other && restoring->use_of_other == OTHER_IS_COMPARED &&
	    ((node->flags ^ other->flags) & TREE_OPAQUE))
		other = NULL;
	if (tree_load(node, restoring->store) < 0 ||
	    (other && tree_load(other, restoring->store) < 0) ||
	    mkdirat(place->dir, place->name, 0700) < 0)
		return cannot_restore(walk, place);

	AUTO(fd) int dir = fs_open_dir(place->dir, place->name);

	/* The attributes come first, for the entries to inherit an ACL. */
	if (dir < 0 || set_attrs(dir, node, place->path) < 0 ||
	    ((node->flags & TREE_OPAQUE) && marks_set_opaque(dir, "") < 0))
		return cannot_restore(walk, place);
	ARRAY_EACH(entry, &node->entries) {
		AUTO(mem) char *path = path_join(place->path, entry->name);
		struct tree_node *others = tree_find(other, entry->name);

		if (entry->original.mode && !is_left_unwritten(walk, entry, others) &&
		    restore(walk, entry, others, &(struct restore_place){dir, entry->name, path}) <
			    0)
			return -1;
	}
	return 0;
}

// NOLINTNEXTLINE(misc-no-recursion)
static int restore(struct restore_walk *walk, struct tree_node *node, struct tree_node *other,
		   const struct restore_place *place)
{
	if (walk->restoring->tell)
		walk->restoring->tell(place->path, node, walk->restoring->context);
	if (node->flags & TREE_LEFT_OUT)
		return 0;
	if (S_ISDIR(node->original.mode)) {
		if (make_directory(walk, node, other, place) < 0)
			return -1;
	} else if ((S_ISREG(node->original.mode) ? make_file(walk, node, place)
						 : make_other(walk, node, place)) < 0) {
		return cannot_restore(walk, place);
	}
	if (copy_set_mtime(place->dir, place->name, time_for(walk, node, other)) < 0)
		return cannot_restore(walk, place);
	return 0;
}

int tree_restore(const struct tree_restoring *restoring, struct tree_node *node,
		 struct tree_node *other, int dir, const char *name, const char *path,
		 struct error *err)
{
	AUTO(restore_walk)
	struct restore_walk walk = {restoring, name, path, clock_now(), .err = err};

	if (restore(&walk, node, other, &(struct restore_place){dir, name, path}) < 0 ||
	    join_links(&walk, dir) < 0)
		return -1;
	return failure_check(err);
}

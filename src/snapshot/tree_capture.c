#include "snapshot/tree_capture.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/fs/attrs.h"
#include "base/fs/tree_walk.h"
#include "base/fs/version.h"
#include "base/path.h"
#include "overlay/marks.h"

enum {
	LARGE_FILE = 1 << 18
};

struct capture_pass {
	struct tree_capture *capture;
	int64_t began; /* as file times go */
	struct error *err;
};

struct capture_place {
	int dir;
	const char *name, *path;
	struct entry now;
	int depth, state;
};

/* The functions below give whether the node has changed, or -1. */

static int drop(struct tree_node *node)
{
	bool was_there = node->original.mode != 0;

	tree_node_clear(node);
	return was_there;
}

/* After a call has failed: it is no fault if a writer has just removed, replaced or cut the entry.
 */
static int weigh_failure(const struct capture_pass *pass, struct tree_node *node, const char *path)
{
	if (!fs_is_missing(errno) && errno != EINVAL && errno != ENODATA && errno != ENXIO)
		return error_errno(pass->err, "cannot store %s", path);
	pass->capture->result = MIRROR_TORN;
	tree_node_clear(node);
	return 1;
}

/* For an entry of which only the type counts. All whiteouts share an inode, so its ctime is noise.
 */
static int set_bare(struct tree_node *node, unsigned flags, struct entry entry)
{
	if (node->flags == flags && node->original.mode == entry.mode &&
	    node->original.mtime == entry.mtime)
		return 0;
	tree_node_clear(node);
	node->flags = flags;
	node->original = entry;
	return 1;
}

static bool is_current(const struct capture_pass *pass, const struct tree_node *node,
		       const struct capture_place *place)
{
	if (pass->capture->reads_all || (node->flags & (TREE_RACY | TREE_LEFT_OUT)))
		return false;
	if (pass->capture->trusts_mtime && S_ISREG(place->now.mode) && place->now.size > LARGE_FILE)
		return node->original.mode == place->now.mode &&
		       node->original.size == place->now.size &&
		       node->original.mtime == place->now.mtime;
	return entry_is_untouched(&node->original, &place->now);
}

static void set_original(const struct capture_pass *pass, struct tree_node *node,
			 const struct capture_place *place)
{
	node->original = place->now;
	node->flags = place->now.ctime >= pass->began ? TREE_RACY : 0;
	if (S_ISREG(place->now.mode) && place->now.links > 1)
		node->flags |= TREE_LINKED;
}

static int read_marks_and_attrs(struct tree_node *node, int fd)
{
	if (marks_has_origin(fd))
		node->flags |= TREE_COPIED_UP;
	if (S_ISDIR(node->original.mode) && marks_is_opaque(fd))
		node->flags |= TREE_OPAQUE;
	bytes_cleanup(&node->attrs);
	return attrs_read(fd, &node->attrs);
}

static int store_content(struct content_store *store, struct tree_node *node,
			 const struct capture_place *place)
{
	AUTO(bytes) struct bytes target = {0};

	if (S_ISLNK(place->now.mode))
		return fs_read_link(place->dir, place->name, &target) < 0
			       ? -1
			       : content_store_add(store, &target, &node->content);
	if (!S_ISREG(place->now.mode))
		return 0;

	AUTO(fd) int fd = fs_open_file(place->dir, place->name);

	if (fd < 0 || read_marks_and_attrs(node, fd) < 0)
		return -1;
	return content_store_add_file(store, fd, place->now.size, &node->content);
}

static int update_file(const struct capture_pass *pass, struct tree_node *node,
		       const struct capture_place *place)
{
	bool is_mapped = strings_search(pass->capture->mapped, place->path);

	if (!is_mapped && is_current(pass, node, place))
		return 0;
	tree_node_clear(node);
	set_original(pass, node, place);
	/* The mapping may be written to and closed before the next pass, and leave no trace. */
	if (is_mapped)
		node->flags |= TREE_RACY;
	if (store_content(pass->capture->store, node, place) < 0)
		return weigh_failure(pass, node, place->path);
	return 1;
}

static int update_entry(const struct capture_pass *pass, struct tree_node *node, int dir,
			const struct capture_place *parent);

// NOLINTNEXTLINE(misc-no-recursion)
static int update_directory(const struct capture_pass *pass, struct tree_node *node,
			    const struct capture_place *place)
{
	struct content_store *store = pass->capture->store;
	AUTO(fd) int dir = fs_open_dir(place->dir, place->name);
	AUTO(strings) struct strings names = {0};
	bool is_changed = !is_current(pass, node, place);

	if (dir < 0)
		return weigh_failure(pass, node, place->path);

	/* The earlier tree only spares work, so its damage must not spread to this one. */
	if (tree_load(node, store) < 0 || !node->is_loaded) {
		tree_node_clear(node);
		is_changed = true;
	}
	if (is_changed)
		set_original(pass, node, place);
	if ((is_changed && read_marks_and_attrs(node, dir) < 0) || fs_list(dir, &names) < 0)
		return weigh_failure(pass, node, place->path);
	is_changed |= tree_match_names(node, &names);
	ARRAY_EACH(entry, &node->entries) {
		int changed = update_entry(pass, entry, dir, place);

		if (changed < 0)
			return -1;
		is_changed |= changed;
	}
	if (is_changed && tree_save(node, store) < 0)
		return error_errno(pass->err, "cannot store %s", place->path);
	return is_changed;
}

// NOLINTNEXTLINE(misc-no-recursion)
static int update_taken(const struct capture_pass *pass, struct tree_node *node,
			const struct capture_place *place)
{
	const struct entry *now = &place->now;

	if (!now->mode)
		return drop(node);
	/* A pin is dated by the mtime of a whiteout. */
	if (now->whiteout)
		return set_bare(
			node, TREE_WHITEOUT,
			(struct entry){.mode = now->mode, .mtime = now->mtime, .whiteout = true});
	return S_ISDIR(now->mode) ? update_directory(pass, node, place)
				  : update_file(pass, node, place);
}

// NOLINTNEXTLINE(misc-no-recursion)
static int update_entry(const struct capture_pass *pass, struct tree_node *node, int dir,
			const struct capture_place *parent)
{
	const struct tree_capture *capture = pass->capture;
	AUTO(mem) char *path = path_join(parent->path, node->name);
	struct capture_place place = {dir, node->name, path, .depth = parent->depth + 1};
	struct tree_question question = {path, &place.now, node, parent->state};
	enum tree_choice choice = TREE_TAKE;

	if (fs_stat(dir, node->name, &place.now) < 0)
		return weigh_failure(pass, node, path);
	if (place.now.mode && capture->choose)
		choice = capture->choose(&question, capture->context);
	if (choice == TREE_TAKE && S_ISDIR(place.now.mode) && place.depth > TWO_TREES_DEPTH_LIMIT)
		choice = TREE_LEAVE_OUT;
	place.state = question.state;
	if (choice == TREE_TAKE)
		return update_taken(pass, node, &place);
	if (capture->not_taken)
		strings_add(capture->not_taken, path);
	if (choice == TREE_PASS_OVER)
		return drop(node);
	return set_bare(node, TREE_LEFT_OUT, (struct entry){.mode = place.now.mode & S_IFMT});
}

int tree_capture_pass(struct tree_capture *capture, struct tree_node *node, int dir,
		      const char *name, const char *path, int state, struct error *err)
{
	const struct capture_pass pass = {capture, clock_file_time(), err};
	struct capture_place place = {dir, name, path, .state = state};

	if (fs_stat(dir, name, &place.now) < 0)
		return error_errno(err, "cannot look at %s", path);

	int changed = update_taken(&pass, node, &place);

	if (changed > 0)
		capture->result = MAX(capture->result, MIRROR_UPDATED);
	return changed < 0 ? -1 : 0;
}

#include "overlay/host_copies.h"

#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/mountinfo.h"
#include "base/fs/remove.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "base/zone.h"
#include "overlay/marks.h"

struct copying {
	const struct layout *layout;
	int layer;
	uid_t uid;
	gid_t gid;
	size_t whole_below; /* deeper than this, all is copied; elsewhere only what is foreign */
	struct error *err;
};

static bool is_foreign(const struct copying *copying, const struct entry *entry)
{
	return entry->owner != copying->uid || entry->group != copying->gid;
}

/* Root can read another user's private directory; the sandbox, which maps only root, cannot. */
static bool is_closed_to_sandbox(const struct copying *copying, const struct entry *dir,
				 mode_t needed)
{
	return copying->uid == 0 && dir->owner != 0 && (dir->mode & needed) != needed;
}

/* Git never writes to an object that it has, and they are most of a repository's bytes. */
static bool is_readable_object(const char *path, const struct entry *entry)
{
	const char *git = strstr(path, ".git/");

	return git && strstr(git, "/objects/") && !strstr(git, "/objects/info/") &&
	       (entry->mode & S_IROTH);
}

/* Whether the rules let an entry be copied. A hidden directory may lead to something shown. */
static bool is_shown(const struct copying *copying, const char *path, bool takes_all)
{
	const struct rule *rule = layout_rule_for(copying->layout, path);

	if (rule->access == ACCESS_HIDE)
		return takes_all && zone_has_rules_below(copying->layout, path);
	return takes_all || rule->layer == copying->layer;
}

static int cannot_copy(const struct copying *copying, const char *path)
{
	return error_errno(copying->err, "cannot copy %s into the session", path);
}

static int copy_file(const struct copying *copying, const struct tree_walk *walk, int copy,
		     const struct entry *entry)
{
	if (copy_entry(walk->dir, walk->name, copy, walk->name, entry) == 0)
		return 0;

	/* Unreadable, a device, or changing under us: the session can do without. */
	bool is_dispensable =
		errno == EACCES || errno == ENOTSUP || errno == ENODATA || fs_is_missing(errno);

	if (!is_dispensable)
		return cannot_copy(copying, walk->path);
	unlinkat(copy, walk->name, 0);
	return 0;
}

/* The copy of a directory stays if it is needed itself, or holds anything. */
static int finish_directory(const struct copying *copying, const struct tree_walk *walk, int copy,
			    const struct entry *entry, bool is_needed)
{
	if (!is_needed && unlinkat(copy, walk->name, AT_REMOVEDIR) == 0)
		return 0;

	AUTO(fd) int from = fs_open_dir(walk->dir, walk->name);
	AUTO(fd) int to = fs_open_dir(copy, walk->name);

	if (from < 0 && !fs_is_fault(errno))
		return 0;
	return from < 0 || to < 0 || copy_metadata(from, to, entry) < 0
		       ? cannot_copy(copying, walk->path)
		       : 0;
}

static int copy_directory(struct copying *copying, struct tree_walk *walk, int copy,
			  const struct entry *entry, bool takes_all)
{
	const struct rule *rule = layout_rule_for(copying->layout, walk->path);
	bool is_mount_point = rule->access != ACCESS_HIDE && rule->layer != copying->layer;
	bool is_closed = !takes_all && is_closed_to_sandbox(copying, entry, S_IROTH | S_IXOTH);

	if (mkdirat(copy, walk->name, 0700) < 0 ||
	    (is_closed && marks_set_opaque(copy, walk->name) < 0))
		return cannot_copy(copying, walk->path);
	if (!is_mount_point && tree_walk_enter_and_return(walk)) {
		if (is_closed)
			copying->whole_below = walk->depth;
		return 0;
	}
	/* Without the entries, a copy would only stand in the way of the host's own. */
	return finish_directory(copying, walk, copy, entry, takes_all);
}

static int visit(struct copying *copying, struct tree_walk *walk, int copy)
{
	bool takes_all = walk->depth > copying->whole_below;
	struct entry entry;

	if (walk->is_leaving && !takes_all)
		copying->whole_below = SIZE_MAX;
	if (!is_shown(copying, walk->path, takes_all))
		return 0;
	if (fs_stat(walk->dir, walk->name, &entry) < 0)
		return errno == EACCES ? 0
				       : error_errno(copying->err, "cannot look at %s", walk->path);

	bool is_needed = takes_all || is_foreign(copying, &entry);

	if (walk->is_leaving)
		return finish_directory(copying, walk, copy, &entry, is_needed);
	if (S_ISDIR(entry.mode))
		return copy_directory(copying, walk, copy, &entry, takes_all);
	if (!entry.mode || !is_needed ||
	    layout_rule_for(copying->layout, walk->path)->access == ACCESS_HIDE)
		return 0;
	if (!takes_all && is_readable_object(walk->path, &entry))
		return 0;
	return copy_file(copying, walk, copy, &entry);
}

static int copy_tree(struct copying *copying, int host, int copy, const char *root)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(host, "", root);
	AUTO(cursor) struct cursor copies = CURSOR_AT(copy);

	while (tree_walk_next(&walk)) {
		int dir = cursor_parent(&copies, path_below(walk.path, root));

		if (dir < 0)
			return cannot_copy(copying, walk.path);
		if (visit(copying, &walk, dir) < 0)
			return -1;
	}
	if (tree_walk_check(&walk) < 0 && fs_is_fault(errno))
		return error_errno(copying->err, "cannot list all of %s", root);
	return 0;
}

static bool is_out_of_reach(const struct copying *copying, const char *path, mode_t needed)
{
	AUTO(mem) char *parent = path_parent(path);
	struct entry entry;

	if (copying->uid != 0 || !*path_name(path) || fs_stat(AT_FDCWD, path, &entry) < 0)
		return false;
	return is_closed_to_sandbox(copying, &entry, needed) ||
	       is_out_of_reach(copying, parent, S_IXOTH);
}

static int prepare_layer(const struct session *session, struct copying *copying,
			 const struct strings *mounts, bool adopt)
{
	const char *root = session->layout.layers.items[copying->layer].root;
	AUTO(mem)
	char *skeleton = session_layer_path(session, (size_t)copying->layer, LAYER_SKELETON);
	AUTO(mem)
	char *adopted = session_layer_path(session, (size_t)copying->layer, LAYER_ADOPTED);
	AUTO(fd) int host = fs_open_dir(AT_FDCWD, root);
	bool all = mountinfo_lie_below(mounts, root) ||
		   is_out_of_reach(copying, root, S_IROTH | S_IXOTH);
	struct entry entry;

	adopt |= could_read(access(adopted, F_OK), adopted);
	if (remove_tree(AT_FDCWD, skeleton) < 0 || remove_tree(AT_FDCWD, adopted) < 0)
		return error_errno(copying->err, "cannot clear the old copy of %s", root);
	if (!could_read(fs_stat(host, "", &entry), root) || !entry.mode)
		return 0;
	bool adopts =
		(adopt || is_foreign(copying, &entry)) && zone_is_reviewed(&session->layout, root);

	if (!all && !adopts)
		return 0;

	AUTO(fd) int copy = fs_make_dirs(AT_FDCWD, all ? skeleton : adopted, 0700);

	if (copy < 0)
		return error_errno(copying->err, "cannot copy %s into the session", root);
	copying->whole_below = all ? 0 : SIZE_MAX;
	return copy_tree(copying, host, copy, root);
}

int host_copies_prepare(const struct session *session, bool adopt, struct error *err)
{
	struct copying copying = {
		.layout = &session->layout, .uid = geteuid(), .gid = getegid(), .err = err};
	AUTO(strings) struct strings mounts = {0};

	mountinfo_list(&mounts);
	for (; copying.layer < (int)session->layout.layers.count; copying.layer++)
		if (session->layout.layers.items[copying.layer].kind == LAYER_OVERLAY &&
		    prepare_layer(session, &copying, &mounts, adopt) < 0)
			return -1;
	return failure_check(err);
}

static bool has_host_copy(const struct session *session, int layer)
{
	AUTO(fd) int skeleton = session_open_layer(session, (size_t)layer, LAYER_SKELETON);
	AUTO(fd) int adopted = session_open_layer(session, (size_t)layer, LAYER_ADOPTED);

	return skeleton >= 0 || adopted >= 0;
}

/* It takes a sample, for a warning, so what cannot be read is passed over. */
char *host_copies_find_foreign(const struct session *session, size_t budget)
{
	const struct layout *layout = &session->layout;
	const struct copying user = {.uid = geteuid(), .gid = getegid()};
	struct entry entry;

	if (!zone_is_reviewed(layout, layout->workspace))
		return NULL;

	AUTO(tree_walk)
	struct tree_walk walk = tree_walk_below(AT_FDCWD, layout->workspace, layout->workspace);

	for (; budget > 0 && tree_walk_next(&walk); budget--) {
		if (fs_stat(walk.dir, walk.name, &entry) < 0 || !entry.mode)
			continue;
		if (!S_ISDIR(entry.mode) && !is_foreign(&user, &entry))
			continue;

		const struct rule *rule = layout_rule_for(layout, walk.path);

		if (rule->access != ACCESS_COW || text_equal(walk.name, ".git"))
			continue;
		if (is_foreign(&user, &entry) && !has_host_copy(session, rule->layer))
			return text_copy(walk.path);
		if (S_ISDIR(entry.mode))
			tree_walk_enter_later(&walk);
	}
	return NULL;
}

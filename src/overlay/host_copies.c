#include "overlay/host_copies.h"

#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/mountinfo.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/zone.h"
#include "overlay/marks.h"

struct copying {
	const struct layout *layout;
	int layer;
	uid_t uid;
	gid_t gid;
	struct error *err;
};

static int copy_entries(const struct copying *copying, int host, int copy, const char *path,
			bool all);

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

/* Gives 1 if the copy is needed, 0 if it was not made. */
static int copy_directory(const struct copying *copying, int host, int copy, const char *path,
			  const struct entry *entry, bool all, bool is_mount_point)
{
	const char *name = path_name(path);
	AUTO(fd) int from = fs_open_dir(host, name);
	bool is_closed = !all && is_closed_to_sandbox(copying, entry, S_IROTH | S_IXOTH);

	if (from < 0 && !(all && errno == EACCES))
		return errno == EACCES || fs_is_missing(errno)
			       ? 0
			       : error_errno(copying->err, "cannot open %s", path);

	AUTO(fd) int to = fs_make_dirs(copy, name, 0700);

	if (to < 0 || (is_closed && marks_set_opaque(copy, name) < 0))
		return error_errno(copying->err, "cannot copy %s into the session", path);

	int held = is_mount_point ? 0 : copy_entries(copying, from, to, path, all || is_closed);

	if (held < 0)
		return -1;
	if (!held && !all && !is_foreign(copying, entry))
		return unlinkat(copy, name, AT_REMOVEDIR) < 0;
	if (from >= 0 && copy_metadata(from, to, entry) < 0)
		return error_errno(copying->err, "cannot copy %s into the session", path);
	return 1;
}

static int copy_one(const struct copying *copying, int host, int copy, const char *path, bool all)
{
	const struct rule *rule = layout_rule_for(copying->layout, path);
	bool is_hidden = rule->access == ACCESS_HIDE;
	bool is_ours = rule->layer == copying->layer;
	const char *name = path_name(path);
	struct entry entry;

	if (is_hidden ? !all || !zone_has_rules_below(copying->layout, path) : !all && !is_ours)
		return 0;
	if (fs_stat(host, name, &entry) < 0)
		return errno == EACCES ? 0 : error_errno(copying->err, "cannot look at %s", path);
	if (S_ISDIR(entry.mode))
		return copy_directory(copying, host, copy, path, &entry, all,
				      !is_hidden && !is_ours);
	if (!entry.mode || is_hidden ||
	    (!all && (!is_foreign(copying, &entry) || is_readable_object(path, &entry))))
		return 0;
	if (copy_entry(host, name, copy, name, &entry) == 0)
		return 1;
	/* Unreadable, a device, or changing under us: the session can do without. */
	if (errno != EACCES && errno != ENOTSUP && errno != ENODATA && !fs_is_missing(errno))
		return error_errno(copying->err, "cannot copy %s into the session", path);
	unlinkat(copy, name, 0);
	return 0;
}

static int copy_entries(const struct copying *copying, int host, int copy, const char *path,
			bool all)
{
	AUTO(strings) struct strings names = {0};
	int held = 0;

	if (fs_list(host, &names) < 0)
		return error_errno(copying->err, "cannot list %s", path);
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *below = path_join(path, *name);
		int copied = copy_one(copying, host, copy, below, all);

		if (copied < 0)
			return -1;
		held |= copied;
	}
	return held;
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

static int prepare_layer(const struct session *session, const struct copying *copying,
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
	if (!all &&
	    !((adopt || is_foreign(copying, &entry)) && zone_is_reviewed(&session->layout, root)))
		return 0;

	AUTO(fd) int copy = fs_make_dirs(AT_FDCWD, all ? skeleton : adopted, 0700);

	if (copy < 0)
		return error_errno(copying->err, "cannot copy %s into the session", root);
	return copy_entries(copying, host, copy, root, all) < 0 ? -1 : 0;
}

int host_copies_prepare(const struct session *session, bool adopt, struct error *err)
{
	struct copying copying = {&session->layout, 0, geteuid(), getegid(), err};
	AUTO(strings) struct strings mounts = {0};

	mountinfo_list(&mounts);
	for (; copying.layer < (int)session->layout.layers.count; copying.layer++)
		if (session->layout.layers.items[copying.layer].kind == LAYER_OVERLAY &&
		    prepare_layer(session, &copying, &mounts, adopt) < 0)
			return -1;
	return failure_check(err);
}

static bool has_stand_in(const struct session *session, int layer)
{
	AUTO(fd) int skeleton = session_open_layer(session, (size_t)layer, LAYER_SKELETON);
	AUTO(fd) int adopted = session_open_layer(session, (size_t)layer, LAYER_ADOPTED);

	return skeleton >= 0 || adopted >= 0;
}

struct straying {
	const struct session *session;
	struct copying who;
	struct strings queue;
	const char *dir;
	int fd;
	size_t budget;
	char *found;
};

static void look_for_stray(const char *name, uint64_t inode, int type, void *context)
{
	struct straying *search = context;
	struct entry entry;

	(void)inode;
	(void)type;
	if (search->found || search->budget == 0)
		return;
	search->budget--;
	if (fs_stat(search->fd, name, &entry) < 0 || !entry.mode ||
	    !(S_ISDIR(entry.mode) || is_foreign(&search->who, &entry)))
		return;

	AUTO(mem) char *path = path_join(search->dir, name);
	const struct rule *rule = layout_rule_for(search->who.layout, path);

	if (rule->access != ACCESS_COW || text_equal(name, ".git"))
		return;
	if (is_foreign(&search->who, &entry) && !has_stand_in(search->session, rule->layer))
		search->found = text_copy(path);
	else if (S_ISDIR(entry.mode))
		strings_add(&search->queue, path);
}

char *host_copies_find_stray(const struct session *session, size_t budget)
{
	const struct layout *layout = &session->layout;
	struct straying search = {
		session, {layout, 0, geteuid(), getegid(), NULL}, .budget = budget};

	if (zone_is_reviewed(layout, layout->workspace))
		strings_add(&search.queue, layout->workspace);
	for (size_t next = 0; next < search.queue.count && search.budget > 0 && !search.found;
	     next++) {
		AUTO(fd) int fd = fs_open_dir(AT_FDCWD, search.queue.items[next]);

		search.dir = search.queue.items[next];
		search.fd = fd;
		best_effort(
			fs_each(fd, look_for_stray, &search)); /* it is a sample, for a warning */
	}
	strings_cleanup(&search.queue);
	return search.found;
}

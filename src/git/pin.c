#include "git/pin.h"

#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"

/* How many directories are looked at for repositories below the workspace, and how many taken. */
enum {
	SEARCH_LIMIT = 128,
	NESTED_LIMIT = 64
};

/* Loose refs come before packed-refs, as git reads them: "git pack-refs" then loses us none. */
static const struct {
	const char *name;
	const char *pinned;
	bool per_worktree;
} state_entries[] = {
	{"refs", "refs", false},	 {"packed-refs", "packed-refs", false},
	{"reftable", "reftable", false}, {"logs", "logs/refs/stash", false},
	{"HEAD", "HEAD", true},		 {"index", "index", true},
};

enum pin_part pin_part_of(const struct repository *repository, const char *dir, const char *name)
{
	for (size_t i = 0; i < LENGTH(state_entries); i++)
		if (text_equal(name, state_entries[i].name) &&
		    (!state_entries[i].per_worktree || text_equal(dir, repository->git_dir)))
			return PIN_STATE;
	if (text_equal(name, "objects") && text_equal(dir, repository->common_dir))
		return PIN_OBJECTS;
	return PIN_OTHER;
}

bool repository_is_reviewed(const struct layout *layout, const struct repository *repository)
{
	const struct rule *common = layout_rule_for(layout, repository->common_dir);
	const struct rule *own = layout_rule_for(layout, repository->git_dir);

	if (!common || !own || common->access != ACCESS_COW)
		return false;

	int overlay = layout_overlay_for(layout, repository->common_dir);

	return overlay >= 0 && common->layer == overlay && own->layer == overlay;
}

int repository_layer(const struct session *session, const struct repository *repository)
{
	return layout_overlay_for(&session->layout, repository->common_dir);
}

int repository_open_upper(const struct session *session, const struct repository *repository,
			  const char *dir)
{
	int layer = repository_layer(session, repository);
	AUTO(fd) int upper = session_open_layer(session, (size_t)layer, "upper");

	return fs_open_dir(upper, path_below(dir, session->layout.layers.items[layer].root));
}

static bool has_entry(int dir, const char *name)
{
	struct entry entry;

	return could_read(fs_stat(dir, name, &entry), name) && entry.mode != 0;
}

static bool is_written_in(const struct session *session, const struct repository *repository,
			  const char *dir, enum pin_part part)
{
	AUTO(fd) int upper = repository_open_upper(session, repository, dir);
	AUTO(strings) struct strings names = {0};

	if (fs_list(upper, &names) < 0)
		failure_note_read(dir);
	ARRAY_EACH(name, &names)
		if (pin_part_of(repository, dir, *name) == part)
			return true;
	return false;
}

bool pin_is_written(const struct session *session, const struct repository *repository,
		    enum pin_part part)
{
	return is_written_in(session, repository, repository->common_dir, part) ||
	       is_written_in(session, repository, repository->git_dir, part);
}

/*
 * A repository whose refs an earlier run wrote as plain files stays unpinned: a pin would drop
 * those refs.
 */
static void add_repository(struct session *session, const char *git_dir, const char *common_dir)
{
	struct repository found = {(char *)git_dir, (char *)common_dir};

	ARRAY_EACH(known, &session->repositories)
		if (text_equal(known->git_dir, git_dir))
			return;
	if (repository_is_reviewed(&session->layout, &found) &&
	    !pin_is_written(session, &found, PIN_STATE))
		*ARRAY_PUSH(&session->repositories) =
			(struct repository){text_copy(git_dir), text_copy(common_dir)};
}

/*
 * A submodule's name may hold slashes, so its git directory lies at any depth below "modules". That
 * may have submodules of its own.
 */
static void find_submodules(struct session *session, const char *git_dir)
{
	AUTO(strings) struct strings git_dirs = {0};

	strings_add(&git_dirs, git_dir);
	for (size_t i = 0; i < git_dirs.count; i++) {
		AUTO(mem) char *modules = path_join(git_dirs.items[i], "modules");
		AUTO(tree_walk) struct tree_walk walk = tree_walk_below(AT_FDCWD, modules, modules);

		while (tree_walk_next(&walk)) {
			AUTO(fd) int fd = fs_open_dir(walk.dir, walk.name);

			if (has_entry(fd, "HEAD") && has_entry(fd, "objects")) {
				add_repository(session, walk.path, walk.path);
				strings_add(&git_dirs, walk.path);
			} else {
				tree_walk_enter(&walk);
			}
		}
		could_read(tree_walk_check(&walk), modules);
	}
}

static void add_with_submodules(struct session *session, const char *git_dir,
				const char *common_dir)
{
	AUTO(fd) int fd = fs_open_dir(AT_FDCWD, git_dir);
	if (!has_entry(fd, "HEAD"))
		return;
	add_repository(session, git_dir, common_dir);
	find_submodules(session, git_dir);
}

/* Breadth first and bounded, since every start pays for it. */
static void find_nested(struct session *session)
{
	const char *workspace = session->layout.workspace;
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(AT_FDCWD, workspace, workspace);
	size_t searched = 1;

	while (searched < SEARCH_LIMIT && session->repositories.count < NESTED_LIMIT &&
	       tree_walk_next(&walk)) {
		if (walk.type != DT_DIR || *walk.name == '.' ||
		    text_equal(walk.name, "node_modules"))
			continue;

		AUTO(mem) char *git_dir = path_join(walk.path, ".git");

		add_with_submodules(session, git_dir, git_dir);
		tree_walk_enter_later(&walk);
		searched++;
	}
	could_read(tree_walk_check(&walk), workspace);
}

void pin_find_repositories(struct session *session)
{
	const struct layout *layout = &session->layout;

	if (layout->git_dir && layout->git_common_dir &&
	    path_below(layout->git_dir, layout->git_common_dir))
		add_with_submodules(session, layout->git_dir, layout->git_common_dir);
	find_nested(session);
}

/* Git works on meanwhile, so what vanishes under us is passed over. */
static int copy_tree(int host, int pin, const char *name)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_at(host, name, name);
	AUTO(cursor) struct cursor copies = CURSOR_AT(pin);
	struct entry entry;

	while (tree_walk_next(&walk)) {
		int to = cursor_parent(&copies, walk.path);

		if (to < 0 || fs_stat(walk.dir, walk.name, &entry) < 0)
			return -1;
		if (!entry.mode || text_ends_with(walk.name, ".lock"))
			continue;
		if (copy_entry(walk.dir, walk.name, to, walk.name, &entry) < 0) {
			if (errno != ENOENT)
				return -1;
		} else if (S_ISDIR(entry.mode)) {
			tree_walk_enter(&walk);
		}
	}
	return tree_walk_check(&walk);
}

/* Copies name until it holds still, since a size that is out of date gives half a file. */
static int copy_settled(int host, int pin, const char *name, struct entry entry)
{
	for (int attempt = 0;; attempt++) {
		int result = copy_tree(host, pin, name);
		int code = errno;
		struct entry now;

		if (fs_stat(host, name, &now) < 0)
			return -1;
		errno = code;
		if ((now.inode == entry.inode && now.ctime == entry.ctime) || attempt == 20)
			return result;
		if (remove_tree(pin, name) < 0)
			return -1;
		if (!now.mode)
			return mknodat(pin, name, S_IFCHR, 0);
		entry = now;
	}
}

/* Mirrors the directories on the way. What the host lacks is whited out, to stay absent. */
static int pin_path(int host, int pin, const char *path)
{
	const char *slash = strchr(path, '/');
	AUTO(mem) char *name = text_copy_n(path, strcspn(path, "/"));
	struct entry entry;

	if (fs_stat(host, name, &entry) < 0)
		return -1;
	if (!entry.mode)
		return mknodat(pin, name, S_IFCHR, 0) < 0 && errno != EEXIST ? -1 : 0;
	if (slash && !S_ISDIR(entry.mode))
		return 0;
	if (slash ? !has_entry(pin, name) && copy_entry(host, name, pin, name, &entry) < 0
		  : copy_settled(host, pin, name, entry) < 0)
		return -1;

	AUTO(fd) int to = fs_open_dir(pin, name);

	if (!slash && to == FS_ABSENT)
		return 0;
	if (!slash)
		return to < 0 ? -1 : fsetxattr(to, "user.overlay.opaque", "y", 1, 0);

	AUTO(fd) int from = fs_open_dir(host, name);

	return from < 0 || to < 0 ? -1 : pin_path(from, to, slash + 1);
}

static int pin_directory(const struct session *session, const struct repository *repository,
			 const char *dir, struct error *err)
{
	int layer = repository_layer(session, repository);
	const char *root = session->layout.layers.items[layer].root;
	AUTO(mem) char *pin_dir = session_layer_path(session, (size_t)layer, "pin");
	AUTO(fd) int pin = fs_make_dirs(AT_FDCWD, pin_dir, 0700);
	AUTO(fd) int host = fs_open_dir(AT_FDCWD, root);

	/*
	 * The repository has left the host since an earlier run. A pin would cover its place with
	 * whiteouts.
	 */
	if (!has_entry(AT_FDCWD, dir))
		return 0;
	for (size_t i = 0; i < LENGTH(state_entries); i++) {
		AUTO(mem) char *path = path_join(path_below(dir, root), state_entries[i].pinned);

		if (pin_part_of(repository, dir, state_entries[i].name) == PIN_STATE &&
		    (pin < 0 || host < 0 || pin_path(host, pin, path) < 0))
			return error_errno(err, "cannot copy %s/%s into the session", root, path);
	}
	return 0;
}

static int drop_written_in(const struct session *session, const struct repository *repository,
			   const char *dir, struct error *err)
{
	AUTO(fd) int upper = repository_open_upper(session, repository, dir);

	if (upper == -1)
		return error_errno(err, "cannot open the session's copy of %s", dir);
	for (size_t i = 0; upper >= 0 && i < LENGTH(state_entries); i++)
		if (pin_part_of(repository, dir, state_entries[i].name) == PIN_STATE &&
		    remove_tree(upper, state_entries[i].name) < 0)
			return error_errno(err, "cannot remove the session's copy of %s/%s", dir,
					   state_entries[i].name);
	return 0;
}

int pin_drop_written(const struct session *session, const struct repository *repository,
		     struct error *err)
{
	if (drop_written_in(session, repository, repository->common_dir, err) < 0)
		return -1;
	return drop_written_in(session, repository, repository->git_dir, err);
}

int pin_take(const struct session *session, struct error *err)
{
	if (failure_check(err) < 0)
		return -1;
	ARRAY_EACH(repository, &session->repositories) {
		int layer = repository_layer(session, repository);

		AUTO(mem) char *old = session_layer_path(session, (size_t)layer, "pin");

		if (pin_drop_written(session, repository, err) < 0)
			return -1;
		if (remove_tree(AT_FDCWD, old) < 0)
			return error_errno(err, "cannot remove %s", old);
	}
	ARRAY_EACH(repository, &session->repositories)
		if (pin_directory(session, repository, repository->common_dir, err) < 0 ||
		    (!text_equal(repository->git_dir, repository->common_dir) &&
		     pin_directory(session, repository, repository->git_dir, err) < 0))
			return -1;
	return failure_check(err);
}

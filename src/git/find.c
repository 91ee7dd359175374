#include "git/find.h"

#include <dirent.h>

#include "base/failure.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "base/zone.h"
#include "git/repository.h"

/* How many directories are looked at below each rule's, and how many repositories are taken. */
enum {
	SEARCH_LIMIT = 128,
	NESTED_LIMIT = 64
};

struct repository *find_add_repository(struct session *session, const char *git_dir)
{
	AUTO(mem) char *common_dir = repository_common_dir_of(git_dir);
	struct repository found = {.git_dir = (char *)git_dir, .common_dir = common_dir};

	if (repository_find(session, git_dir) || !repository_is_reviewed(&session->layout, &found))
		return NULL;

	struct repository *added = ARRAY_PUSH(&session->repositories);

	added->git_dir = text_copy(git_dir);
	added->common_dir = text_copy(common_dir);
	return added;
}

/* One that the session made and has committed stays its own files, which an undo needs. */
static void add_unless_written(struct session *session, const char *git_dir)
{
	struct repository found = {.git_dir = (char *)git_dir, .common_dir = (char *)git_dir};

	if (repository_is_reviewed(&session->layout, &found) &&
	    !repository_is_written_in(session, &found, git_dir, NAME_STATE))
		find_add_repository(session, git_dir);
}

/*
 * A submodule's name may hold slashes, so its git directory lies at any depth below "modules". That
 * may have submodules of its own.
 */
static void add_with_submodules(struct session *session, const char *git_dir)
{
	AUTO(strings) struct strings git_dirs = {0};

	add_unless_written(session, git_dir);
	strings_add(&git_dirs, git_dir);
	for (size_t i = 0; i < git_dirs.count; i++) {
		AUTO(mem) char *modules = path_join(git_dirs.items[i], "modules");
		AUTO(tree_walk) struct tree_walk walk = tree_walk_below(AT_FDCWD, modules, modules);

		while (tree_walk_next(&walk)) {
			AUTO(fd) int fd = fs_open_dir(walk.dir, walk.name);

			if (git_dir_has(fd, "HEAD") && git_dir_has(fd, "objects")) {
				add_unless_written(session, walk.path);
				strings_add(&git_dirs, walk.path);
			} else {
				tree_walk_enter(&walk);
			}
		}
		could_read(tree_walk_check(&walk), modules);
	}
}

/* Only those whose files the session sees. */
static void add_worktrees(struct session *session, const char *common_dir)
{
	AUTO(mem) char *list = path_join(common_dir, "worktrees");
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, list);
	AUTO(strings) struct strings names = {0};

	could_read(fs_list_dirs(dir, &names), list);
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *git_dir = path_join(list, *name);
		AUTO(mem) char *tree = repository_work_tree(session, git_dir);

		if (tree && zone_is_reviewed(&session->layout, tree))
			add_with_submodules(session, git_dir);
	}
}

static void add_if_repository(struct session *session, const char *git_dir)
{
	AUTO(fd) int fd = fs_open_dir(AT_FDCWD, git_dir);

	if (!git_dir_has(fd, "HEAD") || !git_dir_has(fd, "objects"))
		return;
	add_with_submodules(session, git_dir);
	add_worktrees(session, git_dir);
}

static void add_repository_of(struct session *session, const char *dir)
{
	AUTO(mem) char *dot_git = path_join(dir, ".git");
	const char *git_dir =
		text_ends_with(dir, ".git") && !git_dir_has(AT_FDCWD, dot_git) ? dir : dot_git;

	/* Of a linked worktree's common directory, the main worktree's part is not the session's.
	 */
	if (!text_equal(git_dir, session->layout.git_common_dir))
		add_if_repository(session, git_dir);
}

static void search_below(struct session *session, const char *top)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(AT_FDCWD, top, top);
	size_t searched = 1;

	while (searched < SEARCH_LIMIT && session->repositories.count < NESTED_LIMIT &&
	       tree_walk_next(&walk)) {
		if (walk.type != DT_DIR || *walk.name == '.' ||
		    text_equal(walk.name, "node_modules"))
			continue;
		searched++;
		if (tree_walk_is_at_leaf(&walk))
			continue;
		add_repository_of(session, walk.path);
		tree_walk_enter_later(&walk);
	}
	could_read(tree_walk_check(&walk), top);
}

static bool is_searched(const struct layout *layout, const struct rule *rule)
{
	if (rule->access != ACCESS_COW || rule->type != RULE_DIR || rule->of_agent)
		return false;
	return !text_equal(rule->path, layout->git_common_dir);
}

void find_repositories(struct session *session, bool with_nested)
{
	const struct layout *layout = &session->layout;

	if (layout->git_dir && git_dir_has(AT_FDCWD, layout->git_dir)) {
		add_with_submodules(session, layout->git_dir);
		add_worktrees(session, layout->git_common_dir);
	}
	ARRAY_EACH(rule, &layout->rules) {
		if (!is_searched(layout, rule))
			continue;
		add_repository_of(session, rule->path);
		if (with_nested)
			search_below(session, rule->path);
	}
}

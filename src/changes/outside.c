#include "changes/outside.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "base/failure.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "base/zone.h"
#include "changes/unreviewed.h"
#include "git/repository.h"
#include "session/agent_dirs.h"

enum {
	DROPPED_NAMED = 8,
	REPOSITORY_DEPTH = 3 /* how far down in /tmp one is looked for */
};

/* What tools leave in /tmp, or beside a project. */
static const char *const tools_names[] = {
	"*-cache",	"*_cache",  "__pycache__", "cargo-install*", "claude-*",
	"codex-*",	"gemini-*", "go-build*",   "hsperfdata_*",   "jest*",
	"node_modules", "npm-*",    "opencode",	   "pip-*",	     "playwright*",
	"pytest-of-*",	"tmp*",	    "tmux-*",	   "tsx-*",	     "v8-compile-cache*",
	"yarn--*",
};

struct work_search {
	struct outside *outside;
	const struct session *session;
	const struct layout *layout;
	const struct layer *layer;
	const char *around; /* the directory that holds the workspace */
};

static bool is_temporary(const struct layer *layer)
{
	return text_equal(layer->root, "/tmp") || text_equal(layer->root, "/var/tmp");
}

bool outside_is_in_layer(const struct session *session, int index)
{
	const struct layout *layout = &session->layout;
	const struct layer *layer = &layout->layers.items[index];
	AUTO(mem) char *around = path_parent(layout->workspace);

	return layer->kind == LAYER_PRIVATE &&
	       (is_temporary(layer) || text_equal(layer->root, layout->home) ||
		text_equal(layer->root, around) || agent_dirs_has(session, layer->root));
}

static int find_worktrees(const struct session *session, const struct repository *repository,
			  struct outside *outside)
{
	AUTO(mem) char *list = path_join(repository->common_dir, "worktrees");
	AUTO(fd) int dir = repository_open_upper(session, repository, list);
	AUTO(strings) struct strings names = {0};

	if (fs_list_dirs(dir, &names) < 0)
		return -1;
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *own = path_join(list, *name);
		AUTO(mem) char *file = path_join(*name, "gitdir");
		AUTO(bytes) struct bytes link = {0};

		if (!could_read(fs_read(dir, file, PATH_MAX, &link), own))
			continue;
		bytes_truncate(&link, link.size - text_ends_with(link.data, "\n"));

		AUTO(mem) char *dot_git = path_absolute(own, link.data);

		strings_take(&outside->worktrees, path_parent(dot_git));
		strings_add(&outside->worktree_git_dirs, own);
	}
	return 0;
}

static bool leads_to_worktree(const struct work_search *search, const char *path)
{
	ARRAY_EACH(worktree, &search->outside->worktrees)
		if (path_below(*worktree, path))
			return true;
	return false;
}

/* What cannot be read may hold one. */
static bool holds_a_file(int dir, const char *name)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_at(dir, name, "");

	while (tree_walk_next(&walk)) {
		if (walk.type != DT_DIR)
			return true;
		tree_walk_enter(&walk);
	}
	return !could_read(tree_walk_check(&walk), name);
}

static bool is_repository_store(const char *name)
{
	static const char *const stores[] = {".git", ".hg", ".jj", ".sl", ".svn"};

	for (size_t i = 0; i < LENGTH(stores); i++)
		if (text_equal(name, stores[i]))
			return true;
	return false;
}

static bool holds_repository(int dir, const char *name, size_t depth)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(dir, name, "");

	while (tree_walk_next(&walk)) {
		if (walk.type != DT_DIR)
			continue;
		if (is_repository_store(walk.name))
			return true;
		if (walk.depth < depth)
			tree_walk_enter(&walk);
	}
	could_read(tree_walk_check(&walk), name);
	return false;
}

static bool is_left_by_tool(const char *name)
{
	for (size_t i = 0; i < LENGTH(tools_names); i++)
		if (fnmatch(tools_names[i], name, 0) == 0)
			return true;
	return false;
}

/* Files in /tmp are meant to go. A repository is not, nor what lies beside a workspace there. */
static bool is_work_in_temporary(const struct work_search *search, int dir, const char *path)
{
	const char *name = path_name(path);
	AUTO(mem) char *parent = path_parent(path);
	struct entry entry;

	if (leads_to_worktree(search, path))
		return true;
	if (*name == '.' || is_left_by_tool(name) || !could_read(fs_stat(dir, name, &entry), path))
		return false;
	if (!text_equal(parent, search->around))
		return holds_repository(dir, name, REPOSITORY_DEPTH);
	return S_ISDIR(entry.mode) || !text_equal(parent, search->layer->root);
}

static bool is_below_a_dot(const char *relative)
{
	return *relative == '.' || strstr(relative, "/.");
}

/* Below a dot, programs keep their own state, and much of that runs later. */
static bool is_work_in_home(const struct work_search *search, int dir, const char *path)
{
	const char *name = path_name(path), *rest = path_below(path, search->layer->root);
	AUTO(mem) char *parent = path_parent(path);

	if (strings_contain(&search->outside->worktrees, path))
		return true;
	if (is_below_a_dot(rest))
		return *name != '.' && text_equal(parent, search->around) &&
		       holds_repository(dir, name, 1);
	return !unreviewed_is_known(rest) && !text_equal(name, "node_modules") &&
	       !text_equal(name, "__pycache__");
}

static void classify_agents_entry(struct work_search *search, const struct tree_walk *walk,
				  enum agent_entry entry)
{
	bool is_content = walk->type == DT_REG || walk->type == DT_DIR || walk->type == DT_LNK;

	if (entry == AGENT_ENTRY_BOOKKEEPING || !is_content ||
	    layout_is_history(search->layout, walk->path) ||
	    zone_has_rules_below(search->layout, walk->path) ||
	    !holds_a_file(walk->dir, walk->name))
		return;
	strings_add(entry == AGENT_ENTRY_NEW ? &search->outside->work : &search->outside->dropped,
		    walk->path);
}

/* Puts the entry at hand into the list that it belongs to, or enters it. */
static void classify_entry(struct work_search *search, struct tree_walk *walk)
{
	const char *path = walk->path, *rest = path_below(path, search->layer->root);
	const struct rule *rule = layout_rule_for(search->layout, path);
	bool in_temporary = is_temporary(search->layer);
	bool is_hidden = rule->access == ACCESS_HIDE;

	enum agent_entry entry = agent_dirs_judge(search->session, path);

	/* One that the host does not have lies in the layer of the home. */
	if (agent_dirs_has(search->session, path) && rule->type == RULE_ABSENT) {
		tree_walk_enter(walk);
		return;
	}
	if (entry != AGENT_ENTRY_NONE) {
		if (!text_equal(rule->path, path))
			classify_agents_entry(search, walk, entry);
		return;
	}
	if (!is_hidden && !text_equal(rule->path, search->layer->root))
		return;
	if (zone_has_rules_below(search->layout, path)) {
		tree_walk_enter(walk);
		return;
	}

	bool is_work = !is_hidden && (in_temporary ? is_work_in_temporary(search, walk->dir, path)
						   : is_work_in_home(search, walk->dir, path));
	bool is_users_own = (is_hidden || is_below_a_dot(rest)) && !unreviewed_is_known(rest);

	if (is_work && holds_a_file(walk->dir, walk->name))
		strings_add(&search->outside->work, path);
	else if (in_temporary)
		strings_add(&search->outside->temporary, path);
	else if (leads_to_worktree(search, path))
		tree_walk_enter(walk);
	else if (is_users_own && holds_a_file(walk->dir, walk->name))
		strings_add(&search->outside->dropped, path);
}

static int search_layer(struct work_search *search, int upper)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(upper, "", search->layer->root);

	while (tree_walk_next(&walk))
		classify_entry(search, &walk);
	return tree_walk_check(&walk);
}

static void add_ancestors(struct strings *ancestors, const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
		strings_take(ancestors, text_copy_n(path, (size_t)(slash - path)));
}

int outside_find(struct outside *outside, const struct session *session, struct error *err)
{
	const struct layout *layout = &session->layout;
	AUTO(mem) char *around = path_parent(layout->workspace);
	struct work_search search = {
		.outside = outside, .session = session, .layout = layout, .around = around};

	ARRAY_EACH(repository, &session->repositories)
		if (find_worktrees(session, repository, outside) < 0)
			return error_errno(err, "cannot list the worktrees of session %s",
					   session->name);
	for (int layer = 0; layer < (int)layout->layers.count; layer++) {
		if (!outside_is_in_layer(session, layer))
			continue;

		AUTO(fd) int upper = session_open_layer(session, (size_t)layer, "upper");

		search.layer = &layout->layers.items[layer];
		if (search_layer(&search, upper) < 0)
			return error_errno(err, "cannot list what session %s has in %s",
					   session->name, search.layer->root);
	}
	ARRAY_EACH(path, &outside->work)
		add_ancestors(&outside->ancestors, *path);
	strings_sort(&outside->work);
	strings_sort(&outside->ancestors);
	return failure_check(err);
}

void outside_cleanup(struct outside *outside)
{
	strings_cleanup(&outside->work);
	strings_cleanup(&outside->ancestors);
	strings_cleanup(&outside->worktrees);
	strings_cleanup(&outside->worktree_git_dirs);
	strings_cleanup(&outside->dropped);
	strings_cleanup(&outside->temporary);
}

int outside_settle(struct session *session, struct error *err)
{
	AUTO(outside) struct outside outside = {0};

	if (outside_find(&outside, session, err) < 0)
		return -1;
	strings_cleanup(&session->dropped);
	session->dropped_count = outside.dropped.count;
	for (size_t i = 0; i < outside.dropped.count && i < DROPPED_NAMED; i++)
		strings_add(&session->dropped, outside.dropped.items[i]);
	return 0;
}

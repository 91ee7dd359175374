/* No file knows which symlinks lead to it, so the host's directories are searched for them. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/failure.h"
#include "base/fd.h"
#include "base/fs/fs.h"
#include "base/fs/symlinks.h"
#include "base/fs/tree_walk.h"
#include "base/parallel.h"
#include "base/path.h"
#include "changes/internal.h"
#include "changes/sensitive/reach.h"

enum {
	/* Agents keep thousands of transcripts deeper than their settings. */
	DEPTH_IN_HOME = 3,
	SHARE = 4 /* directories */
};

/* No setting in these takes effect. */
static const char *const unsearched[] = {".git", "__pycache__", "node_modules", "site-packages"};

struct link_search {
	const char *dir;
	struct strings links, subdirs;
	bool is_cache;
	int failure; /* errno, if it could not be listed */
};

static void see_entry(const char *name, uint64_t inode, int type, void *context)
{
	struct link_search *search = context;

	(void)inode;
	search->is_cache |= *name == 'C' && text_equal(name, "CACHEDIR.TAG");
	if (type == DT_LNK)
		strings_take(&search->links, path_join(search->dir, name));
	if (type != DT_DIR)
		return;
	for (size_t i = 0; i < LENGTH(unsearched); i++)
		if (text_equal(name, unsearched[i]))
			return;
	strings_take(&search->subdirs, path_join(search->dir, name));
}

static void list_share(size_t first, size_t end, void *context)
{
	struct link_search *searches = context;

	for (size_t i = first; i < end; i++) {
		AUTO(fd) int fd = fs_open_dir(AT_FDCWD, searches[i].dir);

		if (fs_each(fd, see_entry, &searches[i]) < 0)
			searches[i].failure = errno;
	}
}

/* Adds the links in dirs, and the directories to search next. */
static void search_level(const char *top, const struct strings *dirs, struct strings *links,
			 struct strings *next)
{
	AUTO(mem) struct link_search *searches = mem_zeroed(dirs->count, sizeof(*searches));

	for (size_t i = 0; i < dirs->count; i++)
		searches[i].dir = dirs->items[i];
	parallel_run(dirs->count, SHARE, list_share, searches);
	for (struct link_search *search = searches; search < searches + dirs->count; search++) {
		errno = search->failure;
		could_read(search->failure ? -1 : 0, search->dir);
		strings_add_all(links, (const char *const *)search->links.items);
		if (!search->is_cache || text_equal(search->dir, top))
			strings_add_all(next, (const char *const *)search->subdirs.items);
		strings_cleanup(&search->links);
		strings_cleanup(&search->subdirs);
	}
}

/* Level by level. It only lists, and so takes a fraction of a tree_walk's time. */
static void search_below(const char *top, size_t depth, struct strings *links)
{
	AUTO(strings) struct strings level = {0};

	for (strings_add(&level, top); level.count > 0 && depth > 0; depth--) {
		AUTO(strings) struct strings dirs = level;

		level = (struct strings){0};
		search_level(top, &dirs, links, &level);
	}
}

/* The workspace may be where the user keeps their dot files. */
static void search_home(struct reach *reach)
{
	const char *home = reach->changes->session->layout.home, *pattern;

	for (size_t i = 0; (pattern = places_pattern_at(i)); i++) {
		AUTO(mem) char *literal = text_copy_n(pattern, strcspn(pattern, "*"));
		AUTO(mem) char *path = path_join(home, literal);
		AUTO(route) struct route route = {0};

		if (!*literal)
			continue;
		route_find(&route, path, home);
		ARRAY_EACH(hop, &route.hops)
			strings_add(&reach->links, hop->path);
		if (S_ISDIR(route.mode))
			search_below(route.target, DEPTH_IN_HOME, &reach->links);
	}
}

static void add_alias(struct reach *reach, const char *link, const char *named, const char *reason)
{
	AUTO(route) struct route route = {0};
	const struct path_verdict verdict = {reason, TEST_NONE};

	route_find(&route, named, NULL);
	reach_add(reach, REACH_ALIAS, route.target, link, verdict);
	ARRAY_EACH(hop, &route.hops)
		reach_add(reach, REACH_FILE, hop->path, NULL, verdict);
}

/* Gives whether it lies in a sensitive place. The host's target counts, and the session's. */
static bool follow(struct reach *reach, const char *link)
{
	const struct changes *changes = reach->changes;
	const char *reason = reach_judge(reach, &(struct subject){link, S_IFLNK, S_IFLNK}).reason;
	const struct change *change = changes_find(changes, link);
	AUTO(bytes) struct bytes target = {0};

	if (!reason)
		return false;
	if (!change || S_ISLNK(change->host.mode))
		add_alias(reach, link, link, reason);
	if (!change || !S_ISLNK(change->upper.mode) ||
	    !could_read_own(
		    version_read(changes_version(changes, change, SIDE_SESSION), PATH_MAX, &target),
		    link))
		return true;

	AUTO(mem) char *parent = path_parent(link);
	AUTO(mem)
	char *named = *target.data == '/' ? text_copy(target.data) : path_join(parent, target.data);

	add_alias(reach, link, named, reason);
	return true;
}

/* A link becomes sensitive by lying where another leads, so this goes round until none does. */
static void follow_all(struct reach *reach)
{
	for (size_t before = SIZE_MAX; reach->links.count < before;) {
		AUTO(strings) struct strings links = reach->links;

		before = links.count;
		reach->links = (struct strings){0};
		ARRAY_EACH(link, &links)
			if (!follow(reach, *link))
				strings_add(&reach->links, *link);
	}
}

void reach_add_links(struct reach *reach)
{
	const struct changes *changes = reach->changes;
	const char *workspace = changes->session->layout.workspace;

	search_below(workspace, SIZE_MAX, &reach->links);
	ARRAY_EACH(tree, &changes->state->work_trees)
		if (!path_below(*tree, workspace))
			search_below(*tree, SIZE_MAX, &reach->links);
	search_home(reach);
	ARRAY_EACH(change, changes)
		if (S_ISLNK(change->upper.mode) && !S_ISLNK(change->host.mode) &&
		    !places_is_installed(change->path))
			strings_add(&reach->links, change->path);
	follow_all(reach);
}

#include "snapshot/mirror.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/fs/tree_walk.h"
#include "base/fs/version.h"
#include "base/path.h"
#include "base/progress.h"
#include "overlay/marks.h"

struct pass {
	const struct mirror *mirror;
	const struct strings *mapped;
	int64_t began; /* as file times go */
	char *links;   /* a directory with one copy of each file that has several names */
	enum mirror_result result;
	struct error *err;
};

/* One entry, on both sides. */
struct mirror_place {
	int from, to;
	const char *name, *path;
	int depth;
	enum mirror_choice choice;
};

// NOLINTNEXTLINE(misc-no-recursion)
static void node_cleanup(struct mirror_node *node)
{
	ARRAY_EACH(entry, &node->entries)
		node_cleanup(entry);
	free(node->entries.items);
	free(node->name);
	*node = (struct mirror_node){0};
}

static void note(struct pass *pass, enum mirror_result result)
{
	pass->result = MAX(pass->result, result);
}

/* After a call has failed: it is no fault if the writer has just removed, replaced or cut the
 * entry. */
static int weigh_failure(struct pass *pass, struct mirror_node *node, const char *path)
{
	if (!fs_is_missing(errno) && errno != EINVAL && errno != ENODATA && errno != ENXIO)
		return error_errno(pass->err, "cannot copy %s", path);
	node->is_racy = true;
	note(pass, MIRROR_TORN);
	return 0;
}

static int remove_copy(struct pass *pass, struct mirror_node *node, int to)
{
	char *name = node->name;

	if (node->original.mode && remove_tree(to, name) < 0)
		return error_errno(pass->err, "cannot write to %s", pass->mirror->to);
	if (node->original.mode)
		note(pass, MIRROR_UPDATED);
	node->name = NULL;
	node_cleanup(node);
	node->name = name;
	return 0;
}

static int copy_marked(const struct mirror_place *place, int to, const char *name,
		       const struct entry *entry)
{
	if (copy_entry(place->from, place->name, to, name, entry) < 0)
		return -1;
	return S_ISREG(entry->mode) ? marks_copy(place->from, place->name, to, name) : 0;
}

static int copy_linked(const struct pass *pass, const struct mirror_place *place,
		       const struct entry *entry)
{
	AUTO(fd) int links = fs_make_dirs(AT_FDCWD, pass->links, 0700);
	AUTO(mem) char *name = text_format("%llu", (unsigned long long)entry->inode);
	struct entry first;

	if (links < 0 || fs_stat(links, name, &first) < 0 ||
	    (!first.mode && copy_marked(place, links, name, entry) < 0))
		return -1;
	return linkat(links, name, place->to, place->name, 0);
}

static int copy_anew(const struct pass *pass, const struct mirror_place *place,
		     const struct entry *entry)
{
	if (entry->whiteout)
		return marks_make_whiteout(place->to, place->name);
	if (S_ISDIR(entry->mode))
		return mkdirat(place->to, place->name, 0700);
	if (S_ISREG(entry->mode) && entry->links > 1)
		return copy_linked(pass, place, entry);
	return copy_marked(place, place->to, place->name, entry);
}

static bool is_current(const struct pass *pass, const struct mirror_node *node,
		       const struct entry *now, const char *path)
{
	/* All whiteouts share one inode, whose times mean nothing. */
	if (now->whiteout || node->original.whiteout)
		return now->whiteout == node->original.whiteout;
	return !node->is_racy && entry_is_untouched(&node->original, now) &&
	       !strings_search(pass->mapped, path);
}

static int update_entries(struct pass *pass, struct mirror_node *dir,
			  const struct mirror_place *place, int from, int to);

// NOLINTNEXTLINE(misc-no-recursion)
static int update_directory(struct pass *pass, struct mirror_node *node,
			    const struct mirror_place *place, bool is_changed)
{
	AUTO(fd) int from = fs_open_dir(place->from, place->name);
	AUTO(fd) int to = from < 0 ? -1 : fs_open_dir(place->to, place->name);

	if (to < 0)
		return weigh_failure(pass, node, place->path);
	/* What lies deeper is a conflict, whatever it is. */
	if (place->depth <= TWO_TREES_DEPTH_LIMIT &&
	    update_entries(pass, node, place, from, to) < 0)
		return -1;
	if (!is_changed)
		return 0;
	if (marks_copy(place->from, place->name, place->to, place->name) < 0 ||
	    copy_metadata(from, to, &node->original) < 0)
		return weigh_failure(pass, node, place->path);
	return 0;
}

// NOLINTNEXTLINE(misc-no-recursion)
static int update(struct pass *pass, struct mirror_node *node, const struct mirror_place *place)
{
	struct entry now;

	progress_tick();
	if (fs_stat(place->from, place->name, &now) < 0)
		return weigh_failure(pass, node, place->path);

	bool is_changed = !is_current(pass, node, &now, place->path);
	bool is_same_directory = S_ISDIR(now.mode) && S_ISDIR(node->original.mode) &&
				 now.inode == node->original.inode &&
				 now.btime == node->original.btime;

	if (is_changed && !is_same_directory && remove_copy(pass, node, place->to) < 0)
		return -1;
	if (!now.mode)
		return 0;
	if (is_changed) {
		node->original = now;
		node->is_racy = now.ctime >= pass->began;
		note(pass, MIRROR_UPDATED);
		if (!is_same_directory && copy_anew(pass, place, &now) < 0)
			return weigh_failure(pass, node, place->path);
	}
	return S_ISDIR(now.mode) ? update_directory(pass, node, place, is_changed) : 0;
}

/* Gives the directory a node for each of the names, and removes the copies of all others. */
static int match_names(struct pass *pass, struct mirror_node *dir, const struct strings *names,
		       int to)
{
	struct mirror_node old = {.entries = dir->entries};
	size_t next = 0;
	int result = 0;

	memset(&dir->entries, 0, sizeof(dir->entries));
	ARRAY_EACH(name, names) {
		struct mirror_node *node = ARRAY_PUSH(&dir->entries);

		while (next < old.entries.count && strcmp(old.entries.items[next].name, *name) < 0)
			next++;
		if (next < old.entries.count && text_equal(old.entries.items[next].name, *name)) {
			*node = old.entries.items[next];
			old.entries.items[next++] = (struct mirror_node){0};
		} else {
			node->name = text_copy(*name);
		}
	}
	ARRAY_EACH(gone, &old.entries)
		if (result == 0)
			result = remove_copy(pass, gone, to);
	node_cleanup(&old);
	return result;
}

// NOLINTNEXTLINE(misc-no-recursion)
static int update_entries(struct pass *pass, struct mirror_node *dir,
			  const struct mirror_place *place, int from, int to)
{
	AUTO(strings) struct strings names = {0};

	if (fs_list(from, &names) < 0)
		return weigh_failure(pass, dir, place->path);
	if (match_names(pass, dir, &names, to) < 0)
		return -1;
	ARRAY_EACH(node, &dir->entries) {
		AUTO(mem) char *path = path_join(place->path, node->name);
		struct mirror_place inner = {from,	   to, node->name, path, place->depth + 1,
					     place->choice};

		if (inner.choice == MIRROR_SOME)
			inner.choice = pass->mirror->choose(path, pass->mirror);
		if ((inner.choice == MIRROR_SKIP ? remove_copy(pass, node, to)
						 : update(pass, node, &inner)) < 0)
			return -1;
	}
	return 0;
}

int mirror_pass(struct mirror *mirror, const struct strings *mapped, struct error *err)
{
	AUTO(mem) char *links = text_format("%s.links", mirror->to);
	AUTO(mem) char *parent = path_parent(mirror->to);
	AUTO(fd) int to = fs_make_dirs(AT_FDCWD, parent, 0700);

	if (to < 0)
		return error_errno(err, "cannot make %s", parent);

	AUTO(fd) int from = fs_open_parent(AT_FDCWD, mirror->from);
	struct pass pass = {mirror, mapped, clock_file_time(), links, MIRROR_SAME, err};
	const struct mirror_place place = {
		from,	      to, path_name(mirror->to),
		mirror->root, 0,  mirror->choose ? MIRROR_SOME : MIRROR_ALL};

	if (!mirror->top.name)
		mirror->top.name = text_copy(place.name);
	if (update(&pass, &mirror->top, &place) < 0 || failure_check(err) < 0)
		return -1;
	if (remove_tree(AT_FDCWD, links) < 0)
		return error_errno(err, "cannot remove %s", links);
	return (int)pass.result;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void visit_all(const struct mirror_node *node, const char *path,
		      void (*visit)(const char *, const struct entry *, void *), void *context)
{
	if (node->original.mode && !node->original.whiteout)
		visit(path, &node->original, context);
	ARRAY_EACH(entry, &node->entries) {
		AUTO(mem) char *inner = path_join(path, entry->name);

		visit_all(entry, inner, visit, context);
	}
}

void mirror_each(const struct mirror *mirror,
		 void (*visit)(const char *path, const struct entry *original, void *context),
		 void *context)
{
	visit_all(&mirror->top, mirror->root, visit, context);
}

void mirror_cleanup(struct mirror *mirror)
{
	node_cleanup(&mirror->top);
	free(mirror->from);
	free(mirror->to);
}

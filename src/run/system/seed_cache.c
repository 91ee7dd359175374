/*
 * One lock on the cache's directory covers finding, making and removing. A seed's list of sources
 * is written last and removed first, so one without it was left by a kill.
 */
#include "run/system/seed_cache.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fd.h"
#include "base/fs/lock.h"
#include "base/fs/remove.h"
#include "base/notice.h"
#include "base/path.h"
#include "run/system/public_files.h"
#include "run/system/tools.h"
#include "session/system/system.h"

#define SEEDS_DIR "seeds"
#define FORMAT "1-"
#define SOURCES "sources"
#define ROOT "root"
#define AWAITED "another start to prepare the system for --sudo"

enum {
	SOURCES_LIMIT = 256 << 20
};

/* How the name starts of each seed that was made by the same rules. */
static char *make_prefix(const struct system_trees *trees, const struct strings *public_paths)
{
	AUTO(bytes) struct bytes rules = {0};
	struct hash hash = hash_begin();
	char sum[HASH_TEXT_SIZE];

	bytes_printf(&rules, "%s %u %u\n", PACKAGE_VERSION, geteuid(), getegid());
	ARRAY_EACH(tree, trees)
		bytes_printf(&rules, "%d %s\n", tree->kind, tree->path);
	ARRAY_EACH(path, public_paths)
		bytes_add_field(&rules, *path);
	hash_add(&hash, rules.data, rules.size);
	tools_hash(&hash);
	hash_end_text(&hash, sum);
	return text_format(FORMAT "%.16s-", sum);
}

static bool is_current(int dir)
{
	AUTO(bytes) struct bytes sources = {0};

	return fs_read(dir, SOURCES, SOURCES_LIMIT, &sources) == 0 &&
	       seed_sources_are_current(&sources);
}

static int add_tree(struct seed *seed, const struct system_tree *tree)
{
	if (seed_make_dir(seed, tree->path) < 0)
		return -1;
	if (tree->kind == TREE_SPLIT)
		return seed_copy_files_in(seed, tree->path);
	if (!text_equal(tree->path, APT_STATE))
		return tree->kind == TREE_SHOWN ? seed_add_skeleton(seed, tree->path) : 0;
	/* Only these are written, and a skeleton would be outdated by the host's daily update. */
	if (seed_make_opaque_dir(seed, APT_LISTS "/partial") < 0)
		return -1;
	return seed_make_opaque_dir(seed, APT_LISTS "/auxfiles");
}

/* With a copy of dpkg's status, a run keeps the packages that it began with. */
static int fill(struct seed *seed, const struct system_trees *trees,
		const struct strings *public_paths)
{
	if (seed->root < 0 || seed_copy(seed, DPKG_STATUS) < 0)
		return -1;
	ARRAY_EACH(tree, trees)
		if (add_tree(seed, tree) < 0)
			return -1;
	return public_files_add(seed, public_paths) < 0 ? -1 : tools_add(seed);
}

static int make(int dir, const struct system_trees *trees, const struct strings *public_paths)
{
	mode_t mask = umask(022);
	struct seed seed = {.root = fs_make_dirs(dir, ROOT, 0755)};
	int result = fill(&seed, trees, public_paths);

	umask(mask);
	if (result == 0)
		result = syncfs(dir);
	if (result == 0)
		result = fs_save(dir, SOURCES, seed.sources.data, seed.sources.size);
	fd_cleanup(&seed.root);
	bytes_cleanup(&seed.sources);
	return result;
}

/* Gives whether it is unused. */
static int remove_if_unused(int cache, const char *name, bool dry_run)
{
	AUTO(fd) int dir = fs_open_dir(cache, name);

	if (dir >= 0 && flock(dir, LOCK_EX | LOCK_NB) < 0)
		return errno == EWOULDBLOCK ? 0 : -1;
	if (dry_run)
		return 1;
	unlinkat(dir, SOURCES, 0);
	return remove_tree(cache, name) < 0 ? -1 : 1;
}

/* Gives the name of a current seed. */
static char *find_or_make(int cache, const struct system_trees *trees,
			  const struct strings *public_paths)
{
	AUTO(mem) char *prefix = make_prefix(trees, public_paths);
	AUTO(strings) struct strings names = {0};

	if (fs_list(cache, &names) < 0)
		return NULL;
	ARRAY_EACH(name, &names) {
		AUTO(fd) int dir = text_after(*name, prefix) ? fs_open_dir(cache, *name) : -1;

		if (dir >= 0 && is_current(dir))
			return text_copy(*name);
	}
	notice("preparing the system's directories for --sudo; later starts are quick");
	ARRAY_EACH(name, &names)
		if (remove_if_unused(cache, *name, false) < 0)
			return NULL;

	AUTO(mem) char *name = text_format("%s%" PRId64, prefix, clock_now());
	AUTO(fd) int dir = fs_make_dirs(cache, name, 0700);

	return dir < 0 || make(dir, trees, public_paths) < 0 ? NULL : text_copy(name);
}

int seed_cache_open(const struct store *store, const struct system_trees *trees,
		    const struct strings *public_paths, char **root, struct error *err)
{
	AUTO(fd) int cache = fs_make_dirs(store->fd, SEEDS_DIR, 0700);

	if (cache < 0 || lock_wait(cache, LOCK_EX, AWAITED) < 0)
		return error_errno(err, "cannot lock %s/" SEEDS_DIR, store->path);

	AUTO(mem) char *name = find_or_make(cache, trees, public_paths);
	AUTO(fd) int dir = name ? fs_open_dir(cache, name) : -1;

	if (dir < 0 || flock(dir, LOCK_SH) < 0 || futimens(dir, NULL) < 0)
		return error_errno(err, "cannot prepare the system for --sudo in %s/" SEEDS_DIR,
				   store->path);
	*root = text_format("%s/" SEEDS_DIR "/%s/" ROOT, store->path, name);
	return fd_take(&dir);
}

static bool is_stale(int cache, const char *name, int64_t age)
{
	AUTO(fd) int dir = fs_open_dir(cache, name);
	struct entry entry;

	return !text_after(name, FORMAT) || fs_stat(dir, "", &entry) < 0 ||
	       clock_now() - entry.mtime >= age || !is_current(dir);
}

int seed_cache_expire(const struct store *store, int64_t age, bool dry_run,
		      struct removals *removed, struct error *err)
{
	AUTO(fd) int cache = fs_open_dir(store->fd, SEEDS_DIR);
	AUTO(strings) struct strings names = {0};

	if (cache == FS_ABSENT)
		return 0;
	if (cache < 0 || lock_wait(cache, LOCK_EX, AWAITED) < 0 || fs_list(cache, &names) < 0)
		return error_errno(err, "cannot read %s/" SEEDS_DIR, store->path);
	ARRAY_EACH(name, &names) {
		int went =
			is_stale(cache, *name, age) ? remove_if_unused(cache, *name, dry_run) : 0;

		if (went < 0)
			return error_errno(err, "cannot remove %s/" SEEDS_DIR "/%s", store->path,
					   *name);
		if (went)
			*ARRAY_PUSH(removed) =
				(struct removal){text_copy("the cache for --sudo (stale)"),
						 dry_run ? size_of_tree(cache, *name, *name) : 0};
	}
	return failure_check(err);
}

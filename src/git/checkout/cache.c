#include "git/checkout/cache.h"

#include <errno.h>
#include <limits.h>
#include <nettle/base16.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/lock.h"
#include "base/fs/remove.h"
#include "base/hash.h"
#include "base/notice.h"
#include "base/path.h"
#include "git/checkout/index_file.h"
#include "git/checkout/likeness.h"
#include "git/objects.h"
#include "git/repository.h"
#include "git/run.h"
#include "git/smudge.h"

#define KIND "checkout"
#define PARTS_FILE "parts"
#define SYNCED_FILE "synced"
#define SHAPING_KEYS "^(filter\\.|core\\.(autocrlf|eol|symlinks|sparse|attributesfile))"

enum {
	GITLINK = 0160000,
	RULES_LIMIT = 16 << 20
};

static void hash_file(struct hash *hash, const char *dir, const char *name)
{
	AUTO(mem) char *path = path_join(dir, name);
	AUTO(bytes) struct bytes text = {0};

	could_read(fs_read(AT_FDCWD, path, RULES_LIMIT, &text), path);
	hash_add(hash, bytes_text(&text), text.size + 1);
}

char *cache_name(const struct session *session)
{
	const struct layout *layout = &session->layout;
	AUTO(bytes) struct bytes facts = {0};
	struct hash hash = hash_begin();
	char name[HASH_TEXT_SIZE];
	mode_t mask = umask(0);

	umask(mask);
	best_effort(
		git_ask(&(struct git_call){.git_dir = layout->git_dir, .out = &facts},
			GIT("config", "-z", "--get-regexp", SHAPING_KEYS))); /* 1: none is set */
	bytes_printf(&facts, "%s %o\n", session->from_commit, mask);
	ARRAY_EACH(repository, &session->repositories)
		if (path_below(repository->git_dir, layout->git_dir) &&
		    !strstr(repository->git_dir + strlen(layout->git_dir), "/worktrees/"))
			bytes_add_field(&facts, repository->git_dir);
	hash_add(&hash, facts.data, facts.size);
	hash_file(&hash, layout->git_dir, "info/sparse-checkout");
	hash_file(&hash, layout->git_common_dir, "info/attributes");
	hash_end_text(&hash, name);
	return text_copy_n(name, HASH_SIZE);
}

struct repository *cache_find_repository(const struct session *session, const char *place)
{
	AUTO(mem) char *path = path_join(session->layout.workspace, place);

	ARRAY_EACH(repository, &session->repositories) {
		AUTO(mem) char *tree = repository_work_tree(session, repository->git_dir);

		if (text_equal(tree, path))
			return repository;
	}
	return NULL;
}

static void add_part(struct cached_parts *parts, const char *dir, const char *place,
		     const char *commit)
{
	struct cached_part part = {text_copy(place), text_copy(commit),
				   text_format("%s/%zu.index", dir, parts->count)};

	*ARRAY_PUSH(parts) = part;
}

void cached_parts_cleanup(struct cached_parts *parts)
{
	ARRAY_EACH(part, parts) {
		free(part->place);
		free(part->commit);
		free(part->index);
	}
	free(parts->items);
	*parts = (struct cached_parts){0};
}

/* A filter has no network, so LFS must have the commit's files already. Gives whether it fetched.
 */
static bool fetch_for_lfs(const struct repository *repository, const char *commit)
{
	struct git_call call = {.git_dir = repository_host_dir(repository), .may_fetch = true};
	AUTO(mem) char *origin = git_ask_line(call, GIT("config", "remote.origin.url"));
	AUTO(mem) char *remote = origin ? text_copy("origin") : git_ask_line(call, GIT("remote"));

	return remote && git_ask(&call, GIT("lfs", "fetch", remote, commit)) == 0;
}

/* Adds the names of the files that the index does not know as they are now. */
static int check_out(const struct session *session, const struct repository *repository,
		     const struct cached_part *part, const char *tree, struct strings *filtered,
		     struct error *err)
{
	static const char *const settings[] = {"checkout.workers=0",	    "core.splitIndex=false",
					       "core.untrackedCache=false", "core.ignoreStat=false",
					       "index.sparse=false",	    NULL};
	AUTO(strings) struct strings env = {0};

	strings_take(&env, text_format("GIT_INDEX_FILE=%s", part->index));
	strings_add(&env, "GIT_INDEX_VERSION=2");
	objects_add_environment(session, repository_index(session, repository), OBJECTS_KNOWN,
				&env);

	struct git_call call = {.git_dir = repository_host_dir(repository),
				.work_tree = tree,
				.config = settings,
				.env = (const char *const *)env.items,
				.may_fetch = true};

	if (git_run(&call,
		    GIT("read-tree", "--reset", "-u", "--no-recurse-submodules", part->commit),
		    err) < 0)
		return -1;
	if (smudge_checkout(session, repository, &call, filtered, err) == 0)
		return 0;
	if (git_met_fault(err) || !strstr(err->message, "lfs") ||
	    !fetch_for_lfs(repository, part->commit))
		return -1;
	strings_cleanup(filtered);
	return smudge_checkout(session, repository, &call, filtered, err);
}

/* Its .git is the host's, where that is a directory; see mask.h. */
static int link_submodule(const struct repository *repository, const char *host, const char *tree)
{
	AUTO(mem) char *theirs = path_join(host, ".git");
	AUTO(mem) char *ours = path_join(tree, ".git");
	AUTO(bytes) struct bytes link = {0};

	if (text_equal(theirs, repository->git_dir))
		return 0;
	if (!could_read(fs_read(AT_FDCWD, theirs, PATH_MAX, &link), theirs))
		bytes_printf(&link, "gitdir: %s\n", repository->git_dir);
	return fs_create(AT_FDCWD, ours, link.data, link.size, 0644);
}

static void add_submodule(const struct session *session, const char *dir,
			  struct cached_parts *parts, const char *place, const char *commit)
{
	const struct repository *repository = cache_find_repository(session, place);

	if (!repository)
		return; /* the user has not set it up, so it is an empty directory here too */
	if (git_ask(&(struct git_call){.git_dir = repository->git_dir},
		    GIT("cat-file", "-e", commit)) == 0)
		add_part(parts, dir, place, commit);
	else
		notice("the submodule %s is empty inside: it lacks the commit %.12s", place,
		       commit);
}

static int make_part(const struct session *session, const char *dir, struct cached_parts *parts,
		     size_t number, struct error *err)
{
	const struct cached_part part = parts->items[number];
	const struct repository *repository = cache_find_repository(session, part.place);
	AUTO(mem) char *top = path_join(dir, "tree");
	AUTO(mem) char *tree = path_join(top, part.place);
	AUTO(mem) char *host = path_join(session->layout.workspace, part.place);
	AUTO(fd) int ours = fs_make_dirs(AT_FDCWD, tree, 0777);
	AUTO(index_file) struct index_file index = {0};
	AUTO(strings) struct strings filtered = {0};
	struct index_entry entry;

	if (ours < 0)
		return error_errno(err, "cannot make %s", tree);
	if (check_out(session, repository, &part, tree, &filtered, err) < 0 ||
	    index_file_load(&index, part.index, part.commit, err) < 0)
		return -1;

	AUTO(fd) int theirs = fs_open_dir(AT_FDCWD, host);

	if (likeness_give(&index, ours, theirs) < 0)
		return error_errno(err, "cannot set the times in %s", tree);
	while (index_file_next(&index, &entry)) {
		if (strings_search(&filtered, entry.name) &&
		    index_entry_restamp(&entry, ours, entry.name) < 0)
			return error_errno(err, "cannot look at %s", entry.name);
		if (entry.is_skipped || entry.mode != GITLINK)
			continue;

		AUTO(mem) char *place = path_join(part.place, entry.name);
		char commit[HASH_TEXT_SIZE] = "";

		base16_encode_update(commit, index.id_size, entry.id);
		add_submodule(session, dir, parts, place, commit);
	}
	if (number > 0 && link_submodule(repository, host, tree) < 0)
		return error_errno(err, "cannot write to %s", tree);
	return index_file_save(&index, AT_FDCWD, part.index, err);
}

static int empty_directory(int fd)
{
	AUTO(strings) struct strings names = {0};

	if (remove_tree(fd, PARTS_FILE) < 0 || fs_list(fd, &names) < 0)
		return -1;
	ARRAY_EACH(name, &names)
		if (remove_tree(fd, *name) < 0)
			return -1;
	return 0;
}

/* The list of parts comes last, and says that it is whole. */
static int make(const struct session *session, const char *dir, int fd, struct cached_parts *parts,
		struct error *err)
{
	AUTO(bytes) struct bytes list = {0};
	char boot_id[BOOT_ID_SIZE];

	if (empty_directory(fd) < 0)
		return error_errno(err, "cannot empty %s", dir);
	add_part(parts, dir, "", session->from_commit);
	for (size_t number = 0; number < parts->count; number++)
		if (make_part(session, dir, parts, number, err) < 0)
			return error_prefix(err, "cannot check out %s", session->from);
	clock_read_boot_id(boot_id);
	bytes_add_text(&list, "ephemeral " KIND " 1\n");
	bytes_add_field(&list, boot_id);
	ARRAY_EACH(part, parts) {
		bytes_add_field(&list, part->commit);
		bytes_add_field(&list, part->place);
	}
	if (fs_create(fd, PARTS_FILE ".new", list.data, list.size, 0600) < 0 ||
	    renameat(fd, PARTS_FILE ".new", fd, PARTS_FILE) < 0)
		return error_errno(err, "cannot write to %s", dir);
	return failure_check(err);
}

/* To sync a checkout would cost more than to make it. So it counts after a reboot only if it was.
 */
static bool load(const char *dir, int fd, struct cached_parts *parts)
{
	AUTO(bytes) struct bytes list = {0};
	char boot_id[BOOT_ID_SIZE];
	size_t at = 0;

	if (!could_read(fs_read(fd, PARTS_FILE, SIZE_MAX, &list), dir) ||
	    !text_equal(bytes_next(&list, &at, '\n'), "ephemeral " KIND " 1"))
		return false;
	clock_read_boot_id(boot_id);
	if (!text_equal(bytes_next(&list, &at, '\0'), boot_id) && !git_dir_has(fd, SYNCED_FILE))
		return false;
	for (const char *commit, *place;
	     (commit = bytes_next(&list, &at, '\0')) && (place = bytes_next(&list, &at, '\0'));)
		add_part(parts, dir, place, commit);
	return parts->count > 0;
}

static char *dir_of(const struct session *session)
{
	return text_format("%s/" CHECKOUTS_DIR "/%s", session->store->path, session->checkout);
}

/* Gc may remove it while we wait for the lock. */
static int open_locked(const char *dir)
{
	for (;;) {
		AUTO(fd) int fd = fs_make_dirs(AT_FDCWD, dir, 0700);
		struct stat status;

		if (fd < 0 ||
		    lock_wait(fd, LOCK_EX, "another session to check out the same commit") < 0 ||
		    fstat(fd, &status) < 0)
			return -1;
		if (status.st_nlink > 0)
			return fd_take(&fd);
	}
}

int cache_ensure(const struct session *session, struct cached_parts *parts, struct error *err)
{
	AUTO(mem) char *dir = dir_of(session);
	AUTO(fd) int fd = open_locked(dir);

	if (fd < 0)
		return error_errno(err, "cannot use %s", dir);
	if (!load(dir, fd, parts) &&
	    (failure_check(err) < 0 || make(session, dir, fd, parts, err) < 0))
		return -1;
	/* Its time says when it was last used. */
	return copy_set_mtime(fd, NULL, clock_now()) < 0 ? error_errno(err, "cannot use %s", dir)
							 : 0;
}

void cache_note_synced(const struct session *session)
{
	char boot_id[BOOT_ID_SIZE];

	if (!session->checkout)
		return;
	clock_read_boot_id(boot_id);

	AUTO(mem) char *dir = dir_of(session);
	AUTO(fd) int fd = fs_open_dir(AT_FDCWD, dir);

	/* Without the mark it is only made again after a reboot. */
	if (fd >= 0 && text_equal(boot_id, session->boot_id))
		best_effort(fs_create(fd, SYNCED_FILE, "", 0, 0600));
}

#include "git/pin.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/fs/tree_walk.h"
#include "base/fs/version.h"
#include "base/path.h"
#include "git/alternate.h"
#include "overlay/lowers.h"
#include "overlay/marks.h"

/* The first whiteout of a pin. The others are links to it, and its mtime dates the pin. */
#define FIRST_WHITEOUT "HEAD.lock"

/* A file's time may lag behind the clock by as much. */
#define LONGEST_TICK (SECOND / 100)

enum {
	LINKED_FROM_SIZE = 64 << 10,
	COPY_ATTEMPTS = 20
};

/* One git directory, on both sides. */
struct pinning {
	const struct session *session;
	const struct repository *repository;
	const char *dir;
	int host, pin;
	bool only_state;
};

/* Git only ever replaces these by a rename, so a second name is as good as a copy. */
static bool is_worth_linking(const char *path, const struct entry *entry)
{
	bool is_replaced_whole = text_equal(path, "index") || text_equal(path, "packed-refs") ||
				 text_after(path, "sharedindex.") || text_ends_with(path, ".ref");

	return is_replaced_whole && S_ISREG(entry->mode) && entry->size >= LINKED_FROM_SIZE &&
	       entry->owner == geteuid() && entry->group == getegid();
}

/* "git pull https://me:token@host" stands in a reflog as it was typed. Gives whether there was any.
 */
static bool mask_logins(struct bytes *log)
{
	bool found = false;

	for (char *at = log->data; at && (at = strstr(at, "://"));) {
		at += strlen("://");

		char *sign = memrchr(at, '@', strcspn(at, "/ \t\n"));

		if (sign)
			memset(at, '*', (size_t)(sign - at));
		found |= sign != NULL;
	}
	return found;
}

static int copy_one(const struct tree_walk *walk, int to, const struct entry *entry, bool is_log)
{
	struct version version = version_at(walk->dir, walk->name, entry);
	AUTO(bytes) struct bytes log = {0};

	if (is_log && S_ISREG(entry->mode) && version_read(version, SIZE_MAX, &log) < 0)
		return -1;
	if (mask_logins(&log))
		version.content = &log;
	return version_copy(version, to, walk->name);
}

/* Git works on meanwhile, so what vanishes under us is passed over. */
static int copy_tree(int host, int pin, const char *name, bool is_log)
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
		if (is_worth_linking(walk.path, &entry) &&
		    linkat(walk.dir, walk.name, to, walk.name, 0) == 0)
			continue;
		if (copy_one(&walk, to, &entry, is_log) < 0) {
			if (errno != ENOENT)
				return -1;
		} else if (S_ISDIR(entry.mode)) {
			tree_walk_enter(&walk);
		}
	}
	return tree_walk_check(&walk);
}

/* Copies name until it holds still, since a size that is out of date gives half a file. */
static int copy_settled(int host, int pin, const char *name, struct entry entry, bool is_log)
{
	for (int attempt = 0;; attempt++) {
		int result = copy_tree(host, pin, name, is_log);
		int code = errno;
		struct entry now;

		if (fs_stat(host, name, &now) < 0)
			return -1;
		errno = code;
		if (entry_same_version(&now, &entry) || attempt == COPY_ATTEMPTS)
			return result;
		if (remove_tree(pin, name) < 0)
			return -1;
		if (!now.mode)
			return marks_make_whiteout(pin, name);
		entry = now;
	}
}

static int white_out(const struct pinning *pinning, int dir, const char *name)
{
	if (linkat(pinning->pin, FIRST_WHITEOUT, dir, name, 0) == 0 || errno == EEXIST)
		return 0;
	return marks_make_whiteout(dir, name);
}

static int pin_objects(const struct pinning *pinning, const struct entry *entry)
{
	AUTO(bytes) struct bytes list = {0};

	if (copy_entry(pinning->host, "objects", pinning->pin, "objects", entry) < 0 ||
	    marks_set_opaque(pinning->pin, "objects") < 0 ||
	    mkdirat(pinning->pin, "objects/pack", 0777) < 0)
		return -1;

	AUTO(fd) int info = fs_make_dirs(pinning->pin, "objects/info", 0777);

	alternate_list(pinning->session, repository_index(pinning->session, pinning->repository),
		       '\n', &list);
	return info < 0 ? -1 : fs_create(info, "alternates", list.data, list.size, 0644);
}

static bool is_hidden(const struct pinning *pinning, const char *name)
{
	AUTO(mem) char *path = path_join(pinning->dir, name);

	return layout_rule_for(&pinning->session->layout, path)->access == ACCESS_HIDE;
}

/* Mirrors the directories on the way. What the host lacks is whited out, to stay absent. */
// NOLINTNEXTLINE(misc-no-recursion)
static int pin_path(const struct pinning *pinning, int host, int pin, const char *path, bool is_log)
{
	const char *slash = strchr(path, '/');
	AUTO(mem) char *name = text_copy_n(path, strcspn(path, "/"));
	struct entry entry, pinned;

	if (fs_stat(host, name, &entry) < 0 || fs_stat(pin, name, &pinned) < 0)
		return -1;
	if (pinned.mode && !(slash && S_ISDIR(pinned.mode)))
		return 0;
	if (!entry.mode)
		return white_out(pinning, pin, name);
	if (!slash) {
		if (copy_settled(host, pin, name, entry, is_log) < 0)
			return -1;
		return S_ISDIR(entry.mode) && git_dir_has(pin, name) ? marks_set_opaque(pin, name)
								     : 0;
	}
	if (!S_ISDIR(entry.mode))
		return 0;
	if (!pinned.mode && copy_entry(host, name, pin, name, &entry) < 0)
		return -1;

	AUTO(fd) int from = fs_open_dir(host, name);
	AUTO(fd) int to = fs_open_dir(pin, name);

	return from < 0 || to < 0 ? -1 : pin_path(pinning, from, to, slash + 1, is_log);
}

static int pin_name(const struct pinning *pinning, const struct git_name *name,
		    const struct strings *on_host)
{
	AUTO(mem) char *top = text_copy_n(name->path, strcspn(name->path, "/"));
	struct entry entry;

	if (pinning->only_state && name->kind != NAME_STATE && name->kind != NAME_OBJECTS)
		return 0;
	if (name->kind == NAME_SETTING && unlinkat(pinning->pin, name->path, 0) < 0 &&
	    errno != ENOENT)
		return -1;
	if (name->kind == NAME_LOCK || !strings_search(on_host, top) ||
	    is_hidden(pinning, name->path))
		return white_out(pinning, pinning->pin, top);
	if (name->kind != NAME_OBJECTS)
		return pin_path(pinning, pinning->host, pinning->pin, name->path,
				text_equal(top, "logs"));
	if (git_dir_has(pinning->pin, "objects"))
		return 0;
	if (fs_stat(pinning->host, "objects", &entry) < 0)
		return -1;
	/* A link to a store elsewhere stays a link, and the rules say what shows there. */
	return S_ISDIR(entry.mode) ? pin_objects(pinning, &entry) : 0;
}

static int date_pin(const struct pinning *pinning)
{
	if (mknodat(pinning->pin, FIRST_WHITEOUT, S_IFCHR, 0) < 0)
		return errno == EEXIST ? 0 : -1;
	return copy_set_mtime(pinning->pin, FIRST_WHITEOUT, pinning->session->started);
}

static int pin_names(const struct pinning *pinning, unsigned places, struct error *err)
{
	AUTO(strings) struct strings on_host = {0};
	const struct git_name *name;

	if (pinning->pin < 0 || fs_list(pinning->host, &on_host) < 0 || date_pin(pinning) < 0)
		return error_errno(err, "cannot copy %s into the session", pinning->dir);
	for (size_t i = 0; (name = git_name_at(i)); i++)
		if ((name->places & places) && pin_name(pinning, name, &on_host) < 0)
			return error_errno(err, "cannot copy %s/%s into the session", pinning->dir,
					   name->path);
	/* The other half of a split index. */
	ARRAY_EACH(entry, &on_host)
		if ((places & IN_OWN_DIR) && text_after(*entry, "sharedindex.") &&
		    pin_path(pinning, pinning->host, pinning->pin, *entry, false) < 0)
			return error_errno(err, "cannot copy %s/%s into the session", pinning->dir,
					   *entry);
	return 0;
}

static int pin_directory(struct pinning pinning, const char *dir, unsigned places,
			 struct error *err)
{
	AUTO(fd) int host = fs_open_dir(AT_FDCWD, dir);

	/* The repository has left the host. A pin would cover its place with whiteouts. */
	if (host == FS_ABSENT)
		return 0;

	AUTO(fd) int pin = lowers_make_dirs(pinning.session, LAYER_PIN, dir);

	pinning.dir = dir;
	pinning.host = host;
	pinning.pin = pin;
	return pin_names(&pinning, places, err);
}

static int pin_both(struct pinning pinning, struct error *err)
{
	const struct repository *repository = pinning.repository;
	bool is_linked = !text_equal(repository->git_dir, repository->common_dir);

	if (pin_directory(pinning, repository->common_dir,
			  is_linked ? IN_COMMON_DIR : IN_COMMON_DIR | IN_OWN_DIR, err) < 0)
		return -1;
	if (is_linked && pin_directory(pinning, repository->git_dir, IN_OWN_DIR, err) < 0)
		return -1;
	return failure_check(err);
}

int pin_complete(const struct session *session, const struct repository *repository,
		 struct error *err)
{
	return pin_both((struct pinning){.session = session, .repository = repository}, err);
}

int pin_take_late(const struct session *session, const struct repository *repository,
		  struct error *err)
{
	return pin_both(
		(struct pinning){.session = session, .repository = repository, .only_state = true},
		err);
}

static int drop_written_in(const struct session *session, const struct repository *repository,
			   const char *dir, struct error *err)
{
	AUTO(fd) int upper = repository_open_upper(session, repository, dir);
	AUTO(strings) struct strings names = {0};

	if (fs_list(upper, &names) < 0)
		return error_errno(err, "cannot open the session's copy of %s", dir);
	ARRAY_EACH(name, &names) {
		enum git_name_kind kind = git_name_kind_of(*name);

		if (kind == NAME_STATE && remove_tree(upper, *name) < 0)
			return error_errno(err, "cannot remove the session's copy of %s/%s", dir,
					   *name);
		if (kind == NAME_OBJECTS && alternate_uncover(upper) < 0)
			return error_errno(err, "cannot repair the session's copy of %s/%s", dir,
					   *name);
	}
	return 0;
}

int pin_drop_written(const struct session *session, const struct repository *repository,
		     struct error *err)
{
	if (drop_written_in(session, repository, repository->common_dir, err) < 0)
		return -1;
	return drop_written_in(session, repository, repository->git_dir, err);
}

/* The git directories of submodules and worktrees lie inside, and have pins of their own. */
static int empty_pin(const struct session *session, const struct repository *repository,
		     const char *dir, struct error *err)
{
	AUTO(mem) char *path = repository_path_in(session, repository, LAYER_PIN, dir);
	AUTO(fd) int pin = fs_open_dir(AT_FDCWD, path);
	AUTO(strings) struct strings names = {0};

	if (fs_list(pin, &names) < 0)
		return error_errno(err, "cannot list %s", path);
	ARRAY_EACH(name, &names)
		if (!text_equal(*name, "modules") && !text_equal(*name, "worktrees") &&
		    remove_tree(pin, *name) < 0)
			return error_errno(err, "cannot remove %s/%s", path, *name);
	return 0;
}

int pin_remove(const struct session *session, const struct repository *repository,
	       struct error *err)
{
	if (pin_drop_written(session, repository, err) < 0 ||
	    empty_pin(session, repository, repository->git_dir, err) < 0 ||
	    empty_pin(session, repository, repository->common_dir, err) < 0)
		return -1;
	lowers_remove_empty(session, LAYER_PIN, repository->git_dir);
	return 0;
}

int64_t pin_time(const struct session *session, const struct repository *repository)
{
	AUTO(mem)
	char *dir = repository_path_in(session, repository, LAYER_PIN, repository->git_dir);
	AUTO(mem) char *path = path_join(dir, FIRST_WHITEOUT);
	struct entry entry;

	return could_read_own(fs_stat(AT_FDCWD, path, &entry), path) ? entry.mtime : 0;
}

/* To move HEAD or its branch, git makes a lock beside HEAD, or in the table of refs. */
bool pin_may_be_behind(const struct session *session, const struct repository *repository)
{
	AUTO(mem) char *table = path_join(repository->common_dir, "reftable");
	const char *const dirs[] = {repository->git_dir, table};
	int64_t taken = pin_time(session, repository) - LONGEST_TICK;
	struct entry entry;

	for (size_t i = 0; i < LENGTH(dirs); i++)
		if (!could_read(fs_stat(AT_FDCWD, dirs[i], &entry), dirs[i]) ||
		    entry.ctime >= taken)
			return true;
	return false;
}

char *pin_index_path(const struct session *session, const struct repository *repository)
{
	AUTO(mem) char *index = path_join(repository->git_dir, "index");

	return repository_path_in(session, repository, LAYER_PIN, index);
}

int pin_replace(const struct session *session, const struct repository *repository,
		const char *path, const char *file, struct error *err)
{
	AUTO(mem) char *parent = path_parent(path);
	AUTO(fd) int dir = lowers_make_dirs(session, LAYER_PIN, parent);

	if (dir < 0 || renameat(session->fd, file, dir, path_name(path)) < 0)
		return error_errno(err, "cannot set up the session's copy of %s",
				   repository->git_dir);
	return 0;
}

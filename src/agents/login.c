/*
 * A refresh token is good for one use, so whoever holds an old one is logged out. The session's
 * copy and the host's file are therefore kept in step, both ways. The session remembers a hash of
 * what both last had, which tells who has changed it since.
 */
#include <poll.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "agents/agents.h"
#include "agents/login_formats.h"
#include "base/environment.h"
#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/lock.h"
#include "base/fs/remove.h"
#include "base/hash.h"
#include "base/path.h"

enum {
	LOGIN_LIMIT = 64 << 10,
	RETRY_MS = 1000
};

struct login {
	const struct session *session;
	const struct rule *rule;
	const char *name;
	int upper, host; /* the directories that hold it, as fs_open_dir gives them */
	char *memo;	 /* the file in the session that has the hash */
	bool is_unsaved; /* it may be valid, and the host does not have it */
};

static bool is_login(const struct rule *rule)
{
	return rule->access == ACCESS_LOGIN && rule->layer >= 0 && rule->type != RULE_LINK;
}

static struct login login_open(const struct session *session, const struct rule *rule)
{
	const char *path = path_below(rule->path, session->layout.layers.items[rule->layer].root);
	AUTO(fd) int layer = session_open_layer(session, (size_t)rule->layer, "upper");

	return (struct login){
		session,
		rule,
		path_name(path),
		fs_open_parent(layer, path),
		fs_open_parent(AT_FDCWD, rule->path),
		text_format("login-%zu", (size_t)(rule - session->layout.rules.items)),
		false};
}

static void login_cleanup(struct login *login)
{
	fd_cleanup(&login->upper);
	fd_cleanup(&login->host);
	free(login->memo);
}

static int remember(const struct login *login, const struct bytes *content)
{
	char hash[HASH_TEXT_SIZE];

	hash_text(content->data, content->size, hash);
	unlinkat(login->session->fd, login->memo, 0);
	return fs_create(login->session->fd, login->memo, hash, strlen(hash), 0600);
}

static bool has_changed(const struct login *login, const struct bytes *content)
{
	AUTO(bytes) struct bytes memo = {0};
	char hash[HASH_TEXT_SIZE];

	hash_text(content->data, content->size, hash);
	return fs_read(login->session->fd, login->memo, sizeof(hash), &memo) < 0 ||
	       !text_equal(memo.data, hash);
}

/* In place: an overlay does not notice a rename in its upper directory. */
static void give_to_session(const struct login *login, const struct bytes *content)
{
	AUTO(fd) int fd = fs_open(login->upper, login->name, O_WRONLY | O_NONBLOCK);
	struct entry entry;

	if (fd < 0 || fs_stat(fd, "", &entry) < 0)
		return;
	/* The command may have made it a link to another of its files. */
	if (!S_ISREG(entry.mode) || entry.links != 1)
		return;
	if (fd_write(fd, content->data, content->size) == 0 &&
	    ftruncate(fd, (off_t)content->size) == 0)
		remember(login, content);
}

static const char *leave_unsaved(struct login *login)
{
	login->is_unsaved = true;
	return strerror(errno);
}

static const char *give_to_host(struct login *login, const struct bytes *content)
{
	AUTO(mem) char *parent = path_parent(login->rule->path);

	if (login->host < 0)
		login->host = fs_make_dirs(AT_FDCWD, parent, 0700);
	if (login->host < 0 || fs_save(login->host, login->name, content->data, content->size) < 0)
		return leave_unsaved(login);
	remember(login, content);
	return NULL;
}

/*
 * Sessions take turns, so that the newest login stays. The lock is on the file, since its directory
 * may be a workspace, whose lock a commit holds. Gives what fs_open_file does.
 */
static int lock_hosts_login(const struct login *login)
{
	AUTO(mem) char *awaited = text_format("another session to save %s", login->rule->path);

	for (;;) {
		AUTO(fd) int fd = fs_open_file(login->host, login->name);
		struct entry locked, named;

		/* A filesystem without locks still gets the login. */
		if (fd < 0 || lock_wait(fd, LOCK_EX, awaited) < 0)
			return fd_take(&fd);
		if (fs_stat(fd, "", &locked) < 0 || fs_stat(login->host, login->name, &named) < 0)
			return -1;
		if (locked.inode == named.inode)
			return fd_take(&fd);
	}
}

/* Gives the reason if the session has a login of its own that the host does not take. */
static const char *synchronise(struct login *login)
{
	const struct rule *rule = login->rule;
	AUTO(bytes) struct bytes ours = {0};
	AUTO(bytes) struct bytes theirs = {0};
	AUTO(bytes) struct bytes merged = {0};
	struct entry entry;

	if (fs_stat(login->upper, login->name, &entry) < 0)
		return leave_unsaved(login);
	if (!entry.mode || entry.whiteout)
		return NULL;
	if (fs_read(login->upper, login->name, LOGIN_LIMIT, &ours) < 0)
		return fs_is_fault(errno) ? leave_unsaved(login) : "it is no small regular file";
	AUTO(fd) int hosts = lock_hosts_login(login);

	if (hosts < 0 ? errno != ENOENT : fd_read_all(hosts, LOGIN_LIMIT, &theirs) < 0)
		return fs_is_fault(errno) ? leave_unsaved(login) : "the host's cannot be read";

	bool host_changed = has_changed(login, &theirs);
	const char *reason = NULL;

	if (!bytes_equal(&ours, &theirs) && has_changed(login, &ours)) {
		struct login_pair pair = {path_name(rule->alias ? rule->alias : rule->path), &ours,
					  &theirs, host_changed};

		if (memmem(bytes_text(&ours), ours.size, PLACEHOLDER_MARK,
			   strlen(PLACEHOLDER_MARK)))
			reason = "it holds a placeholder, which is no key outside";
		else
			reason = login_formats_merge(&pair, &merged);
	}
	if (merged.size > 0) {
		const char *failure = give_to_host(login, &merged);

		if (!failure && host_changed && !bytes_equal(&merged, &ours))
			give_to_session(login, &merged);
		return failure ? failure : reason;
	}
	if (host_changed && theirs.size > 0)
		give_to_session(login, &theirs);
	return reason;
}

/* The directories on the way get the host's modes, or they would read as changes. */
static int mirror_parents(int host, int upper, const char *path)
{
	const char *slash = strchr(path, '/');
	AUTO(mem) char *name = text_copy_n(path, strcspn(path, "/"));
	struct entry theirs, ours;

	if (fs_stat(host, name, &theirs) < 0 || fs_stat(upper, name, &ours) < 0)
		return errno == EACCES ? 0 : -1;

	bool has_right_type = slash ? S_ISDIR(theirs.mode) : S_ISREG(theirs.mode);

	if (!ours.mode && has_right_type && copy_entry(host, name, upper, name, &theirs) < 0)
		return errno == EACCES ? 0 : -1;
	if (!slash)
		return 0;

	AUTO(fd) int from = fs_open_dir(host, name);
	AUTO(fd) int to = fs_open_dir(upper, name);

	return could_read(from, name) && could_read(to, name) ? mirror_parents(from, to, slash + 1)
							      : 0;
}

static int copy_in(const struct session *session, const struct rule *rule)
{
	const char *root = session->layout.layers.items[rule->layer].root;
	AUTO(fd) int host = fs_open_dir(AT_FDCWD, root);
	AUTO(fd) int upper = session_open_layer(session, (size_t)rule->layer, "upper");
	AUTO(bytes) struct bytes content = {0};

	if (mirror_parents(host, upper, path_below(rule->path, root)) < 0)
		return -1;

	AUTO(login) struct login login = login_open(session, rule);

	/*
	 * Remembers the host's login: the session's copy may be one that an earlier run could not
	 * save.
	 */
	if (fs_read(login.host, login.name, LOGIN_LIMIT, &content) < 0 && fs_is_fault(errno))
		return -1;
	return remember(&login, &content);
}

int login_copy_in(const struct session *session, struct error *err)
{
	ARRAY_EACH(rule, &session->layout.rules)
		if (is_login(rule) && copy_in(session, rule) < 0)
			return error_errno(err, "cannot copy %s into the session", rule->path);
	return 0;
}

bool login_is_used(const struct session *session)
{
	ARRAY_EACH(rule, &session->layout.rules)
		if (is_login(rule))
			return true;
	return false;
}

/* Where the directory is absent, this watches for its coming. Gives false if it cannot. */
static bool watch(int inotify, int root, const char *path, uint32_t events)
{
	AUTO(fd) int dir = fs_open_dir(root, path);
	char link[FD_PATH_SIZE];

	if (dir == FS_ABSENT && *path_name(path)) {
		AUTO(mem) char *above = path_parent(path);

		if (!watch(inotify, root, above, IN_CREATE | IN_MOVED_TO))
			return false;
		dir = fs_open_dir(root, path); /* it may have come before that watch */
		if (dir == FS_ABSENT)
			return true;
	}
	return dir >= 0 &&
	       inotify_add_watch(inotify, fd_path(dir, link), events | IN_MASK_ADD) >= 0;
}

static bool watch_both_sides(int inotify, const struct session *session, const struct rule *rule)
{
	const char *root = session->layout.layers.items[rule->layer].root;
	AUTO(fd) int layer = session_open_layer(session, (size_t)rule->layer, "upper");
	AUTO(mem) char *on_host = path_parent(rule->path);
	AUTO(mem) char *in_layer = path_parent(path_below(rule->path, root));
	bool has_host = watch(inotify, AT_FDCWD, on_host, IN_CLOSE_WRITE | IN_MOVED_TO);

	return watch(inotify, layer, in_layer, IN_CLOSE_WRITE | IN_MOVED_TO) && has_host;
}

void login_work(const void *context, int stop_fd)
{
	const struct session *session = context;
	int inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	struct pollfd ready[] = {{stop_fd, POLLIN, 0}, {inotify, POLLIN, 0}};
	char events[4096];

	while (!ready[0].revents) {
		bool all_watched = true;

		while (inotify >= 0 && read(inotify, events, sizeof(events)) > 0)
			;
		ARRAY_EACH(rule, &session->layout.rules) {
			if (!is_login(rule))
				continue;

			all_watched &= watch_both_sides(inotify, session, rule);

			AUTO(login) struct login login = login_open(session, rule);

			synchronise(&login);
		}
		poll(ready, LENGTH(ready), all_watched ? -1 : RETRY_MS);
	}
}

void login_save(const struct session *session, struct strings *notices)
{
	ARRAY_EACH(rule, &session->layout.rules) {
		if (!is_login(rule))
			continue;

		AUTO(login) struct login login = login_open(session, rule);
		const char *reason = synchronise(&login);

		if (reason)
			strings_take(notices, text_format("the session's %s was not saved: %s",
							  rule->path, reason));
		/* No token stays in a session, unless it is the only good one. */
		if (login.is_unsaved)
			continue;
		if (login.upper >= 0 && remove_tree(login.upper, login.name) < 0)
			strings_take(
				notices,
				text_format("the session's copy of %s could not be removed: %s",
					    rule->path, strerror(errno)));
		unlinkat(session->fd, login.memo, 0);
	}
}

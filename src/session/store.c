/* The store's directories, and the making and removing of sessions in it. */
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/clock.h"
#include "base/fs/fs.h"
#include "base/fs/lock.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "session/deferred_free.h"
#include "session/name.h"
#include "session/session.h"
#include "session/used_names.h"

static int check_private(const struct store *store, struct error *err)
{
	struct stat status;

	if (fstat(store->sessions, &status) < 0)
		return error_errno(err, "cannot use the state directory %s", store->path);
	if (status.st_uid == geteuid())
		return 0;
	(void)error_set(err, "the state directory %s belongs to another user", store->path);
	return error_hint(err, "choose your own with --state-dir DIR");
}

int store_open(struct store *store, const char *path, bool create, struct error *err)
{
	*store = STORE_INIT;
	store->path = fs_real_path(path);
	store->fd = create ? fs_make_dirs(AT_FDCWD, store->path, 0700)
			   : fs_open_dir(AT_FDCWD, store->path);
	if (store->fd >= 0)
		store->sessions = create ? fs_make_dirs(store->fd, "sessions", 0700)
					 : fs_open_dir(store->fd, "sessions");
	if (store->sessions >= 0)
		return check_private(store, err);
	if (!create && errno == ENOENT)
		return 0;
	(void)error_errno(err, "cannot use the state directory %s", store->path);
	return err->code == ENOSYS ? -1 : error_hint(err, "choose another with --state-dir DIR");
}

int store_list(const struct store *store, struct strings *names, struct error *err)
{
	AUTO(strings) struct strings all = {0};

	if (fs_list(store->sessions, &all) < 0)
		return error_errno(err, "cannot list the sessions in %s", store->path);
	ARRAY_EACH(name, &all)
		if (name_is_valid(*name))
			strings_add(names, *name);
	return 0;
}

void store_cleanup(struct store *store)
{
	fd_cleanup(&store->sessions);
	fd_cleanup(&store->fd);
	free(store->path);
	*store = STORE_INIT;
}

static void make_id(char id[17])
{
	uint64_t value;

	if (getrandom(&value, sizeof(value), 0) != sizeof(value))
		value = (uint64_t)clock_now() ^ (uint64_t)getpid() << 40;
	snprintf(id, 17, "%016llx", (unsigned long long)value);
}

int session_open(struct session *session, const struct store *store, const char *name,
		 struct error *err)
{
	*session = SESSION_INIT;
	session->store = store;
	session->name = text_copy(name);
	session->path = text_format("%s/sessions/%s", store->path, name);
	session->fd = fs_open_dir(store->sessions, name);
	return session->fd < 0 ? error_errno(err, "cannot open session %s", name) : 0;
}

/* A session that is only held for undo gives up its name, and becomes NAME-1, NAME-2... */
static int free_name(const struct store *store, const char *name, struct error *err)
{
	AUTO(session) struct session old = SESSION_INIT;

	int locked = session_open(&old, store, name, err) < 0 ? -1 : session_try_lock(&old, err);

	if (locked < 0 || (locked && session_load(&old, err) < 0))
		return -1;
	if (!locked || !session_is_held(&old)) {
		(void)error_set(err, "there is a session named %s already", name);
		return error_advise(err, "continue it with:", "resume", name, NULL);
	}
	for (unsigned number = 1;; number++) {
		AUTO(mem) char *other = text_format("%.*s-%u", NAME_LONGEST - 11, name, number);

		/* Every session has its lock file, so this never replaces one. */
		if (renameat(store->sessions, name, store->sessions, other) == 0)
			return 0;
		if (errno != ENOTEMPTY && errno != EEXIST)
			return error_errno(err, "cannot rename the held session %s", name);
	}
}

/* Gives 1 if it made the directory, 0 if the name is taken. */
static int claim_name(const struct store *store, const char *name, struct error *err)
{
	if (mkdirat(store->sessions, name, 0700) == 0)
		return 1;
	if (errno == EEXIST)
		return 0;
	(void)error_errno(err, "cannot create a session in %s", store->path);
	return error_hint(err, "choose another with --state-dir DIR");
}

static int claim_given_name(const struct store *store, const char *name, struct error *err)
{
	for (;;) {
		int claimed = claim_name(store, name, err);

		if (claimed != 0)
			return claimed;
		if (free_name(store, name, err) < 0)
			return -1;
	}
}

/* While this is held, no session is between being made and being locked. */
static int lock_creation(const struct store *store, int operation)
{
	AUTO(fd) int fd = fs_open_dir(store->sessions, "");

	if (fd < 0 ||
	    lock_wait(fd, operation, "another command that is looking at the sessions") < 0)
		return -1;
	return fd_take(&fd);
}

static void clear_unrecorded(const struct store *store, const char *name)
{
	AUTO(session) struct session old = SESSION_INIT;
	struct error ignored;

	if (session_open(&old, store, name, &ignored) == 0)
		session_remove_if_unrecorded(&old);
}

int session_create(struct session *session, const struct store *store, const char *name,
		   struct error *err)
{
	if (name && session_check_name(name, err) < 0)
		return -1;
	if (name)
		clear_unrecorded(store, name);

	AUTO(fd) int creating = lock_creation(store, LOCK_SH);
	AUTO(mem) char *picked = NULL;
	int claimed = 0;

	if (creating < 0)
		return error_errno(err, "cannot lock %s", store->path);
	if (name)
		claimed = claim_given_name(store, name, err);
	for (unsigned attempt = 0; claimed == 0; attempt++) {
		free(picked);
		name = picked = name_pick(attempt);
		claimed = claim_name(store, name, err);
	}
	if (claimed < 0 || session_open(session, store, name, err) < 0 ||
	    session_lock_new(session, err) < 0)
		return -1;
	make_id(session->id);
	session->created = session->changed = clock_now();
	return 0;
}

bool session_is_unrecorded(const struct session *session)
{
	AUTO(fd) int creating = lock_creation(session->store, LOCK_EX | LOCK_NB);
	AUTO(strings) struct strings names = {0};

	/* The record is written before the layers, so without them there is no work to lose. */
	return creating >= 0 && fs_list(session->fd, &names) == 0 &&
	       !strings_contain(&names, "layers") && !strings_contain(&names, "record.json");
}

bool session_remove_if_unrecorded(struct session *session)
{
	struct error ignored;

	if (!session_is_unrecorded(session))
		return false;
	if (session_try_lock(session, &ignored) > 0 && session_is_unrecorded(session))
		best_effort(session_remove(session, &ignored)); /* it holds nothing */
	return true;
}

/* A moment shares the copies of the host's entries, which are no state of the session's. */
static const struct session *holder_of(const struct session *session, const char *part)
{
	if (text_equal(part, LAYER_SKELETON) || text_equal(part, LAYER_ADOPTED))
		return session_lasting(session);
	return session->reads_through && text_equal(part, "upper") ? session->running : session;
}

char *session_layer_path(const struct session *session, size_t layer, const char *part)
{
	return text_format("%s/layers/%zu.%s", holder_of(session, part)->path, layer, part);
}

char *session_upper_path_of(const struct session *session, size_t layer, const char *path)
{
	AUTO(mem) char *upper = session_layer_path(session, layer, "upper");

	return path_join(upper, path_below(path, session->layout.layers.items[layer].root));
}

char *session_upper_path(const struct session *session, size_t layer, const char *path)
{
	return session_upper_path_of(session_lasting(session), layer, path);
}

char *session_checkout_path(const struct session *session, size_t layer)
{
	const struct layer *item = &session->layout.layers.items[layer];
	const char *rest = path_below(item->root, session->layout.workspace);

	if (!session->checkout || !rest || item->kind != LAYER_OVERLAY)
		return NULL;

	AUTO(mem)
	char *tree = text_format("%s/" CHECKOUTS_DIR "/%s/tree", session->store->path,
				 session->checkout);

	return path_join(tree, rest);
}

int session_open_layer(const struct session *session, size_t layer, const char *part)
{
	AUTO(mem) char *path = text_format("layers/%zu.%s", layer, part);

	return fs_open_dir(holder_of(session, part)->fd, path);
}

/* It leaves the list in one step, so a removal that is cut short leaves no damaged session. */
int session_remove(struct session *session, struct error *err)
{
	const struct store *store = session->store;
	char id[17];

	make_id(id);

	AUTO(mem) char *trash = text_format(".trash-%s", id);

	if (session_check_not_lent(session, err) < 0)
		return -1;

	/* On a full disk this can only be done afterwards. */
	bool is_noted = used_names_add(store, session->name, err) == 0;

	if (lock_wait(session->fd, LOCK_EX, "a git that a killed commit left running") < 0 ||
	    renameat(store->sessions, session->name, store->sessions, trash) < 0)
		return error_errno(err, "cannot remove session %s", session->name);
	if (deferred_free_tree(store->sessions, trash) < 0)
		return error_errno(err, "cannot remove session %s", session->name);
	fd_cleanup(&session->lock);
	fd_cleanup(&session->fd);
	return is_noted ? 0 : used_names_add(store, session->name, err);
}

int store_empty_trash(const struct store *store, struct error *err)
{
	AUTO(strings) struct strings names = {0};

	if (fs_list(store->sessions, &names) < 0)
		return error_errno(err, "cannot list the sessions in %s", store->path);
	ARRAY_EACH(name, &names) {
		if (!text_after(*name, ".trash-"))
			continue;

		AUTO(fd) int fd = fs_open_dir(store->sessions, *name);

		if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 &&
		    remove_tree(store->sessions, *name) < 0)
			return error_errno(err, "cannot remove %s/sessions/%s", store->path, *name);
	}
	return 0;
}

const struct session *session_lasting(const struct session *session)
{
	return session->running ? session->running : session;
}

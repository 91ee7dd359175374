#include "cli/pick_session.h"

#include <time.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/path.h"
#include "base/progress.h"
#include "commit/commit.h"
#include "git/repository.h"
#include "run/lifecycle.h"
#include "run/moment.h"
#include "sandbox/exec/socket.h"
#include "session/visit.h"

enum {
	LOCK_ATTEMPTS = 100,
	END_ATTEMPTS = 6000,
	GLANCE_ATTEMPTS = 200
};

const char *pick_first_word(const struct settings *settings)
{
	return settings->operands.count ? settings->operands.items[0] : NULL;
}

static int open_directory(struct session *session, const struct store *store,
			  const struct settings *settings, const char *word, enum purpose purpose,
			  struct error *err)
{
	AUTO(mem) char *name = NULL;

	if (pick_name(store, settings, word, purpose, &name, err) < 0)
		return -1;
	return session_open(session, store, name, err);
}

int pick_directory(struct session *session, const struct store *store,
		   const struct settings *settings, enum purpose purpose, struct error *err)
{
	return open_directory(session, store, settings, pick_first_word(settings), purpose, err);
}

/* Another command may have it for a moment: one that lists sessions, or a run that is ending. */
int pick_take_lock(struct session *session, struct error *err)
{
	struct error ignored;

	for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
		int taken = session_try_lock(session, err);

		if (taken != 0)
			return taken < 0 ? -1 : 0;
		visit_end(session);
		nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
	}
	if (session_load(session, &ignored) < 0 || session->state != SESSION_RUNNING)
		return error_set(err, "another ephemeral command is at work on session %s",
				 session->name);
	(void)error_set(err, "session %s is still running", session->name);
	return error_hint(err, "end its command first");
}

int pick_await_end(struct session *session, int attempt, struct error *err)
{
	if (attempt == END_ATTEMPTS)
		return error_set(err, "another ephemeral command is at work on session %s",
				 session->name);
	nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
	return lifecycle_load_even_if_full(session, err);
}

static int copy_running(struct session *session, struct error *err)
{
	AUTO(progress) struct progress progress = progress_begin("copying the running session");

	return moment_take(session, err);
}

/* Puts a new moment in the place of a session that is loaded, if that runs. */
static int take_moment(struct session *session, struct error *err)
{
	for (int attempt = 0; session->state == SESSION_RUNNING; attempt++) {
		int taken = copy_running(session, err);

		if (taken != 0)
			return taken < 0 ? -1 : 0;
		if (pick_await_end(session, attempt, err) < 0)
			return -1;
	}
	return 0;
}

/* A run that has just ended is soon settled, and its commits can be read then. */
static int glance(struct session *session, struct error *err)
{
	for (int attempt = 0; attempt < GLANCE_ATTEMPTS && session->state == SESSION_RUNNING;
	     attempt++) {
		int taken = moment_glance(session, err);

		if (taken != 0)
			return taken < 0 ? -1 : 0;
		if (pick_await_end(session, attempt, err) < 0)
			return -1;
	}
	return 0;
}

int pick_moment(struct session *session, enum purpose purpose, struct error *err)
{
	int found = moment_take_named(session, err);

	if (found != 0 || session->state != SESSION_RUNNING)
		return found < 0 ? -1 : 0;
	if (purpose == FOR_LOOKING)
		return glance(session, err);
	return take_moment(session, err);
}

int pick_refresh(struct session *session, struct error *err)
{
	session_unlock(session);
	moment_leave(session);
	if (lifecycle_load_even_if_full(session, err) < 0)
		return -1;
	return take_moment(session, err);
}

/* A commit that died while we waited for our turn is recovered before anything is read. */
static int take_turn(struct session *session, struct error *err)
{
	if (session_take_turn(session, err) < 0)
		return -1;
	return lifecycle_recover(session->store, session->layout.workspace, err);
}

/* Gives 1 with the locks that a commit or an undo needs during a run, or 0 if that is over. */
static int lock_running(struct session *session, struct error *err)
{
	struct session *running = session->running ? session->running : session;

	if (session_take_turn(session, err) < 0 || moment_lock_tables(running, err) < 0 ||
	    take_turn(session, err) < 0)
		return -1;
	if (session->running)
		return moment_is_current(session, err);
	if (lifecycle_load(session, err) < 0)
		return -1;
	return session->state == SESSION_RUNNING && git_dir_has(session->fd, EXEC_SOCKET);
}

static int lock_for_writing(struct session *session, enum purpose purpose, struct error *err)
{
	while (session->running) {
		int is_current = pick_take_lock(session, err) < 0 ? -1 : lock_running(session, err);

		if (is_current != 0)
			return is_current < 0 ? -1 : 0;
		if (pick_refresh(session, err) < 0)
			return -1;
	}
	if (pick_take_lock(session, err) < 0 || session_load(session, err) < 0 ||
	    take_turn(session, err) < 0)
		return -1;
	return purpose == FOR_PRUNING ? lifecycle_load_even_if_full(session, err)
				      : lifecycle_load(session, err);
}

static int lock_for_undo(struct session *session, struct error *err)
{
	/* The commit may be older than the visit, and then needs the layers at rest. */
	visit_end(session);
	if (lifecycle_load(session, err) < 0)
		return -1;

	int runs = session->state == SESSION_RUNNING ? lock_running(session, err) : 0;

	if (runs != 0)
		return runs < 0 ? -1 : 0;
	session_unlock(session);
	return lock_for_writing(session, FOR_UNDO, err);
}

int pick_check_pending(const struct session *session, struct error *err)
{
	if (!session_is_held(session))
		return 0;
	(void)error_set(err, "session %s was %s already", session->name,
			session_state_names[session->state]);
	return error_advise(err, "get it back with:", "undo", session->name, NULL);
}

int pick_check_recovered(const struct session *session, struct error *err)
{
	if (commit_is_interrupted(session))
		return error_set(err, "a commit of session %s is not recovered yet", session->name);
	return 0;
}

int pick_lock(struct session *session, struct error *err)
{
	return lock_for_writing(session, FOR_WRITING, err) < 0 ? -1
							       : pick_check_pending(session, err);
}

int pick_session(struct session *session, struct store *store, struct settings *settings,
		 enum purpose purpose, struct error *err)
{
	return pick_word(session, store, settings, pick_first_word(settings), purpose, err);
}

int pick_word(struct session *session, struct store *store, struct settings *settings,
	      const char *word, enum purpose purpose, struct error *err)
{
	if (pick_open_store(store, settings, err) < 0 ||
	    open_directory(session, store, settings, word, purpose, err) < 0)
		return -1;
	switch (purpose) {
	case FOR_READING:
		return lifecycle_load_even_if_full(session, err);
	case FOR_LOOKING:
	case FOR_REVIEWING:
		return lifecycle_load_even_if_full(session, err) < 0
			       ? -1
			       : pick_moment(session, purpose, err);
	case FOR_COMMITTING:
		return pick_refresh(session, err) < 0 ? -1 : pick_lock(session, err);
	case FOR_UNDO:
		return lock_for_undo(session, err);
	default:
		return lock_for_writing(session, purpose, err) < 0
			       ? -1
			       : pick_check_pending(session, err);
	}
}

void pick_paths(const struct settings *settings, const struct session *session,
		struct strings *paths)
{
	const char *workspace = session->layout.workspace;
	AUTO(mem) char *cwd = getcwd(NULL, 0);

	ARRAY_EACH(word, &settings->rest) {
		AUTO(mem) char *path = path_absolute(cwd ? cwd : workspace, *word);
		AUTO(mem) char *parent = path_parent(path);
		AUTO(mem) char *real_parent = fs_real_path(parent);
		AUTO(mem) char *real = fs_real_path(path);

		/* Within the workspace a path is literal: the session may have replaced a link. */
		if (path_below(path, workspace))
			strings_add(paths, path);
		else if (text_equal(real, workspace))
			strings_add(paths, real);
		else
			strings_take(paths, path_join(real_parent, path_name(path)));
	}
}

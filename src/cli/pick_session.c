#include "cli/pick_session.h"
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/failure.h"
#include "base/path.h"
#include "cli/verb_table.h"
#include "git/repository.h"
#include "policy/policy.h"
#include "run/moment.h"
#include "run/renamed.h"
#include "run/state_dir.h"
#include "sandbox/exec/socket.h"
#include "session/used_names.h"
#include "session/visit.h"

enum {
	LOCK_ATTEMPTS = 100,
	END_ATTEMPTS = 6000,
	GLANCE_ATTEMPTS = 200,
	NAMES_LISTED = 10
};

struct search {
	enum purpose purpose;
	const char *prefix; /* or NULL */
	char *workspace;    /* with a prefix it may be NULL, as in $HOME */
	struct strings matches;
	struct strings others;	  /* they fit, but are in no state for the purpose */
	struct strings elsewhere; /* they have the prefix, in another workspace */
	struct strings damaged;
	int64_t latest;
};

static void search_cleanup(struct search *search)
{
	free(search->workspace);
	strings_cleanup(&search->matches);
	strings_cleanup(&search->others);
	strings_cleanup(&search->elsewhere);
	strings_cleanup(&search->damaged);
}

static bool is_wanted(const struct session *session, enum purpose purpose)
{
	struct error err;

	if (purpose == FOR_UNDO) {
		int can_undo =
			session->state == SESSION_DISCARDED ? 1 : commit_can_undo(session, &err);

		if (can_undo < 0)
			failure_note(&err);
		return can_undo > 0;
	}
	if (purpose == FOR_JOINING)
		return session->state == SESSION_RUNNING;
	if (session->ends_in_discard && session->state == SESSION_RUNNING)
		return purpose == FOR_READING || purpose == FOR_LOOKING;
	return !session_is_held(session);
}

static void consider(struct search *search, const struct store *store, const char *name)
{
	AUTO(session) struct session session = SESSION_INIT;
	struct error err;

	if (search->prefix && !text_after(name, search->prefix))
		return;
	if (session_open(&session, store, name, &err) < 0 || session_load(&session, &err) < 0) {
		failure_note_fault(&err);
		if (err.code != ENOENT && !session_is_unrecorded(&session))
			strings_add(&search->damaged, name);
	} else if (session.is_throwaway) {
		return;
	} else if (!text_equal(session.layout.workspace, search->workspace)) {
		if (search->prefix)
			strings_add(&search->elsewhere, name);
	} else if (!is_wanted(&session, search->purpose)) {
		strings_add(&search->others, name);
	} else if (search->prefix || search->purpose != FOR_UNDO) {
		strings_add(&search->matches, name);
	} else if (session.changed > search->latest) {
		search->latest = session.changed;
		strings_cleanup(&search->matches);
		strings_add(&search->matches, name);
	}
}

static int explain_no_choice(const struct search *search, struct error *err)
{
	size_t count = search->matches.count;

	if (count > 1) {
		if (search->prefix)
			(void)error_set(err, "%zu sessions start with '%s'; name one", count,
					search->prefix);
		else
			(void)error_set(err, "%s has %zu sessions; name one", search->workspace,
					count);
		for (size_t i = 0; i < count && i < NAMES_LISTED; i++)
			error_add_hint(err, "%s", search->matches.items[i]);
		return count > NAMES_LISTED ? error_advise(err, "and more:", "list", NULL, NULL)
					    : -1;
	}
	if (search->prefix)
		(void)error_set(err, "there is no session '%s'", search->prefix);
	else if (search->purpose == FOR_UNDO)
		(void)error_set(err, "there is nothing to undo in %s", search->workspace);
	else if (search->purpose == FOR_JOINING)
		(void)error_set(err, "there is no running session in %s", search->workspace);
	else
		(void)error_set(err, "there is no pending session in %s", search->workspace);
	ARRAY_EACH(name, &search->damaged)
		error_add_hint(err, "session %s is damaged, and may be the one", *name);
	if (search->elsewhere.count > 0)
		error_add_hint(err, "%s is of another workspace, and needs its whole name here",
			       search->elsewhere.items[0]);
	return error_advise(err, "see all sessions:", "list", NULL, "--all");
}

/* The word may have been meant as a path or a command, as in "ephemeral diff main.c". */
static int explain_unknown_name(const struct search *search, enum verb_mask mask, struct error *err)
{
	const struct verb *verb = verbs_with_mask(mask);

	(void)explain_no_choice(search, err);
	if (!verb || !strstr(verb->usage, "[-- "))
		return -1;
	return error_hint(err, "a %s goes after --",
			  strstr(verb->usage, "PATH") ? "path" : "command");
}

int pick_open_store(struct store *store, struct settings *settings, struct error *err)
{
	if (!store->path && state_open(settings, store, false, err) < 0)
		return -1;
	return store->sessions < 0 ? 0 : lifecycle_take_rights(err);
}

int pick_named_workspace(const struct settings *settings, char **workspace, struct error *err)
{
	if (!settings->workspace)
		return 0;
	*workspace = fs_real_path(settings->workspace);
	return failure_check(err);
}

static bool only_reads(const struct settings *settings)
{
	return settings->verb & (VERB_STATUS | VERB_DIFF | VERB_EXPORT | VERB_LOG);
}

/* A held session gives up its name to a new one, and gets a number after it. */
static bool may_have_been(const char *name, const char *earlier)
{
	const char *rest = text_after(name, earlier);

	return rest && *rest == '-' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")];
}

/*
 * Advice that was printed for this workspace's session must not act on another workspace's, which
 * has since taken the name.
 */
static int check_not_renamed(const struct store *store, const struct strings *names,
			     const struct session *named, const char *workspace, struct error *err)
{
	ARRAY_EACH(name, names) {
		AUTO(session) struct session session = SESSION_INIT;

		if (!may_have_been(*name, named->name))
			continue;
		if (session_open(&session, store, *name, err) < 0 ||
		    session_load(&session, err) < 0) {
			if (fs_is_fault(err->code))
				return -1;
		} else if (text_equal(session.layout.workspace, workspace)) {
			(void)error_set(
				err,
				"the name %s now belongs to a session in %s; this workspace has %s",
				named->name, named->layout.workspace, *name);
			return error_hint(
				err,
				"name that one, or say which workspace you mean with --workspace");
		}
	}
	return 0;
}

/*
 * A session's whole name finds it from any directory, unless --workspace names another workspace.
 */
static int check_whole_name(const struct store *store, const struct settings *settings,
			    const struct strings *names, const char *name, struct error *err)
{
	AUTO(session) struct session session = SESSION_INIT;
	AUTO(mem) char *workspace = NULL;

	if (!settings->workspace && only_reads(settings))
		return 0;
	/* A damaged one can still be discarded. */
	if (session_open(&session, store, name, err) < 0 || session_load(&session, err) < 0) {
		bool may_be_sound = fs_is_fault(err->code) && !settings->forget;

		return settings->workspace || may_be_sound ? -1 : 0;
	}
	if (pick_named_workspace(settings, &workspace, err) < 0)
		return -1;
	if (!workspace && workspace_find(settings, &workspace, err) < 0 && fs_is_fault(err->code))
		return -1;
	if (text_equal(workspace, session.layout.workspace))
		return 0;
	if (settings->workspace)
		return error_set(err, "session %s belongs to %s, and not to %s", name,
				 session.layout.workspace, workspace);
	if (check_not_renamed(store, names, &session, workspace, err) < 0)
		return -1;
	if (!settings->quiet)
		say("session %s is of the workspace %s", name, session.layout.workspace);
	return 0;
}

static int check_may_be_prefix(const struct store *store, const char *word, struct error *err)
{
	int is_used = used_names_contain(store, word, err);

	if (is_used <= 0)
		return is_used;
	(void)error_set(err, "there is no session '%s' (any more)", word);
	return error_advise(err, "see all sessions:", "list", NULL, "--all");
}

static void fall_back_on(struct search *search, const struct strings *names)
{
	if (search->prefix && search->matches.count == 0)
		strings_add_all(&search->matches, (const char *const *)names->items);
}

/* A session that cannot be opened is spoken of by whoever needs it. */
static int follow_renames(const struct store *store, const struct settings *settings,
			  const struct strings *names, struct error *err)
{
	AUTO(mem) char *here = NULL;
	struct error ignored;

	/* A whole name works without one. */
	if (workspace_find(settings, &here, &ignored) < 0)
		failure_note_fault(&ignored);
	ARRAY_EACH(name, names) {
		AUTO(session) struct session session = SESSION_INIT;

		if (session_open(&session, store, *name, &ignored) == 0 &&
		    session_load(&session, &ignored) == 0 &&
		    renamed_follow(&session, here, err) < 0)
			return -1;
	}
	return 0;
}

int pick_follow_renames(const struct store *store, const struct settings *settings,
			struct error *err)
{
	AUTO(strings) struct strings names = {0};

	return store_list(store, &names, err) < 0 ? -1
						  : follow_renames(store, settings, &names, err);
}

int pick_name(const struct store *store, const struct settings *settings, const char *word,
	      enum purpose purpose, char **name, struct error *err)
{
	AUTO(search) struct search search = {.purpose = purpose, .prefix = word};
	AUTO(strings) struct strings names = {0};

	if (word && !*word)
		return error_set(err, "the session's name is empty");
	if (word && strchr(word, '@')) {
		(void)error_set(err, "'%s' is a checkpoint, and this takes a session", word);
		advice_add_hint(err, "put the session back to it:", "rewind", word, NULL);
		return error_advise(err, "or make a new one from it:", "fork", word, NULL);
	}
	if (store_list(store, &names, err) < 0)
		return -1;
	bool is_whole_name = word && strings_contain(&names, word);

	if (follow_renames(store, settings,
			   is_whole_name ? &(struct strings){.items = (char **)&word, .count = 1}
					 : &names,
			   err) < 0)
		return -1;
	if (is_whole_name) {
		*name = text_copy(word);
		return check_whole_name(store, settings, &names, word, err);
	}
	if (word && check_may_be_prefix(store, word, err) < 0)
		return -1;
	if (workspace_find(settings, &search.workspace, err) < 0 &&
	    (!word || settings->workspace || fs_is_fault(err->code)))
		return -1;
	ARRAY_EACH(candidate, &names)
		consider(&search, store, *candidate);
	if (failure_check(err) < 0)
		return -1;
	fall_back_on(&search, &search.others);
	if (only_reads(settings) && !settings->workspace)
		fall_back_on(&search, &search.elsewhere);
	if (word && search.matches.count == 0)
		return explain_unknown_name(&search, settings->verb, err);
	if (search.matches.count != 1)
		return explain_no_choice(&search, err);
	*name = text_copy(search.matches.items[0]);
	if (word && !only_reads(settings) && !settings->quiet)
		say("'%s' stands for session %s", word, *name);
	return 0;
}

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

/* While a run is being settled, its record still says that it runs. */
static int await_end(struct session *session, struct error *err)
{
	nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
	return lifecycle_load_even_if_full(session, err);
}

/* Puts a new moment in the place of a session that is loaded, if that runs. */
static int take_moment(struct session *session, struct error *err)
{
	for (int attempt = 0; session->state == SESSION_RUNNING; attempt++) {
		int taken = moment_take(session, err);

		if (taken != 0)
			return taken < 0 ? -1 : 0;
		if (attempt == END_ATTEMPTS)
			return error_set(err, "another ephemeral command is at work on session %s",
					 session->name);
		if (await_end(session, err) < 0)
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
		if (await_end(session, err) < 0)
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

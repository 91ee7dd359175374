/* Finds the session that a verb is about, and locks it. */
#pragma once

#include "config/settings.h"
#include "session/session.h"

enum purpose {
	FOR_READING,	/* takes no lock, so a hook can look at a session that is being committed */
	FOR_LOOKING,	/* the same, and of a running session it reads the commits too */
	FOR_REVIEWING,	/* the same, but a running session becomes a moment */
	FOR_WRITING,	/* locks a kept session */
	FOR_COMMITTING, /* the same, or a moment of a running one */
	FOR_PRUNING,	/* as FOR_WRITING, but it need not have been settled */
	FOR_JOINING,	/* only for pick_directory: a running session */
	FOR_UNDO,	/* locks the latest session that has something to take back */
};

/*
 * Opens the store, and in it the session that the operand names, or the workspace's one pending
 * session. A killed run is settled first.
 */
MUST_CHECK int pick_session(struct session *session, struct store *store, struct settings *settings,
			    enum purpose purpose, struct error *err);

/* The same for any word, which may be NULL. */
MUST_CHECK int pick_word(struct session *session, struct store *store, struct settings *settings,
			 const char *word, enum purpose purpose, struct error *err);
/* The first operand, or NULL. */
const char *pick_first_word(const struct settings *settings);

/* The steps of that. This one opens the store, and takes the owner's rights. */
MUST_CHECK int pick_open_store(struct store *store, struct settings *settings, struct error *err);
/* Lets each session follow a project that was renamed. pick_name does this itself. */
MUST_CHECK int pick_follow_renames(const struct store *store, const struct settings *settings,
				   struct error *err);
/* Gives the name of the session that word stands for; with a NULL word, the workspace's one. */
MUST_CHECK int pick_name(const struct store *store, const struct settings *settings,
			 const char *word, enum purpose purpose, char **name, struct error *err);
/* Only finds the session and opens its directory; its record may be damaged. */
MUST_CHECK int pick_directory(struct session *session, const struct store *store,
			      const struct settings *settings, enum purpose purpose,
			      struct error *err);
/* Takes the lock of the session alone, whatever its state. */
MUST_CHECK int pick_take_lock(struct session *session, struct error *err);
MUST_CHECK int pick_check_pending(const struct session *session, struct error *err);
/* Fails while a commit of the session that was interrupted is neither finished nor rolled back. */
MUST_CHECK int pick_check_recovered(const struct session *session, struct error *err);
/*
 * For a run that has ended and is being settled: waits a moment, and reads the record again. Fails
 * once attempt, counted from 0, shows that it takes too long.
 */
MUST_CHECK int pick_await_end(struct session *session, int attempt, struct error *err);
/*
 * For a session that is loaded: puts in its place the moment that the environment names; or if it
 * runs, one as the purpose needs it.
 */
MUST_CHECK int pick_moment(struct session *session, enum purpose purpose, struct error *err);
/* Puts a newer moment in the place of one, or the session itself once its command has ended. */
MUST_CHECK int pick_refresh(struct session *session, struct error *err);
/*
 * Takes the locks for writing to a session, which must be kept, and reads its record again. A
 * moment that can no longer be committed from is refreshed first.
 */
MUST_CHECK int pick_lock(struct session *session, struct error *err);

/* The real path that --workspace names, even if that is gone; NULL without the option. */
MUST_CHECK int pick_named_workspace(const struct settings *settings, char **workspace,
				    struct error *err);
/* Adds the PATH arguments as absolute paths, of which only the last component may be a link. */
void pick_paths(const struct settings *settings, const struct session *session,
		struct strings *paths);

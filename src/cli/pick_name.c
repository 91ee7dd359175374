/* Which session a word, or the lack of one, stands for. */
#include "cli/pick_session.h"
#include <string.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/failure.h"
#include "cli/verb_table.h"
#include "config/workspace.h"
#include "run/renamed.h"
#include "run/state_dir.h"
#include "session/used_names.h"

enum {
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

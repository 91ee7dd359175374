/* ephemeral list */
#include <sys/ioctl.h>
#include <unistd.h>

#include "agents/agents.h"
#include "base/failure.h"
#include "cli/verbs/verbs.h"
#include "commit/commit.h"
#include "review/json/session_json.h"
#include "review/listing.h"

/* Gives whether it is to be listed. One that cannot be opened is mentioned, and hides no other. */
static bool open_listed(const struct settings *settings, const struct store *store,
			const char *name, struct session *session)
{
	struct error err;

	if (session_open(session, store, name, &err) == 0 &&
	    lifecycle_load_even_if_full(session, &err) == 0)
		return settings->all || !(session_is_held(session) || session->is_throwaway);
	if (err.code && !fs_is_missing(err.code))
		failure_note(&err);
	else if (!session_remove_if_unrecorded(session) && err.code != ENOENT)
		notice_error(&err);
	return false;
}

/* A session of which a part cannot be read is still listed, without that part. */
static void mention(const struct session *session, struct error *err)
{
	failure_note_fault(err);
	error_add_prefix(err, "session %s", session->name);
	if (!failure_is_noted() && err->code != ENOENT)
		notice("%s", err->message);
}

static size_t terminal_width(void)
{
	struct winsize size;

	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

/*
 * The recovery before every verb passes over a store that was closed to it just then. Of a commit
 * that stays pending, that recovery has told already.
 */
static int recover_late(const struct store *store, struct error *err)
{
	AUTO(strings) struct strings notices = {0};

	if (failure_is_noted() || !commit_is_pending(store))
		return 0;
	if (commit_recover(store, NULL, &notices, err) < 0)
		return -1;
	if (!commit_is_pending(store))
		notice_all(&notices);
	return 0;
}

int verb_list(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(strings) struct strings names = {0};
	AUTO(bytes) struct bytes objects = {0};
	AUTO(mem) char *workspace = NULL;
	AUTO(listing) struct listing listing = {0};

	if (pick_named_workspace(settings, &workspace, err) < 0 ||
	    pick_open_store(&store, settings, err) < 0 || recover_late(&store, err) < 0 ||
	    pick_follow_renames(&store, settings, err) < 0 || store_list(&store, &names, err) < 0)
		return -1;
	ARRAY_EACH(name, &names) {
		AUTO(session) struct session session = SESSION_INIT;
		AUTO(figures) struct figures figures = {0};
		AUTO(mem) char *task = NULL;

		if (!open_listed(settings, &store, *name, &session) ||
		    (workspace && !text_equal(workspace, session.layout.workspace)))
			continue;
		if (figures_read(&figures, &session, err) < 0)
			mention(&session, err);
		if (history_task(&session, &task, err) < 0)
			mention(&session, err);
		if (settings->json) {
			bytes_add_text(&objects, objects.size ? ",\n" : "");
			session_json_for_list(&session, &figures, task, &objects);
		} else {
			listing_add(&listing, &session, &figures, task);
		}
	}
	if (settings->json)
		printf("[%s]\n", bytes_text(&objects));
	else
		listing_print(&listing, terminal_width(), stdout);
	return 0;
}

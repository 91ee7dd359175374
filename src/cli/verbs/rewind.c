/* ephemeral rewind */
#include "run/checkpoints/rewind.h"
#include "base/progress.h"

#include <inttypes.h>

#include "agents/commands.h"
#include "base/advice.h"
#include "base/path.h"
#include "checkpoint/rewinds.h"
#include "cli/pick_state.h"
#include "cli/ui/checkpoint_words.h"
#include "cli/verbs/verbs.h"
#include "review/words.h"
#include "run/checkpoints/interruption.h"
#include "run/checkpoints/take.h"
#include "run/continuing.h"

enum {
	NAMED_AT_MOST = 3
};

/* It is found before an agent is ended for it. */
static int find_target(struct checkpoint *target, const struct session *session,
		       const struct state_name *name, struct error *err)
{
	uint64_t number = name->number;

	if (!name->has_number && rewinds_find_target(session, &number, err) < 0)
		return -1;
	return number == 0 ? 0 : checkpoint_load(target, session, number, err);
}

/* A slip must not cost the agent what it is in the middle of. */
static int end_agent(const struct rewind *rewind, struct session *session, int *connection,
		     struct error *err)
{
	if (continuing_is_running(session) && command_agent(session->program) &&
	    rewind_rehearse(rewind, session, err) < 0)
		return -1;
	int is_ended =
		continuing_is_running(session) ? interruption_ask(session, connection, err) : 1;

	if (is_ended != 0)
		return is_ended < 0 ? -1 : 0;
	if (lifecycle_load(session, err) < 0)
		return -1;
	if (!continuing_is_running(session) || command_agent(session->program))
		return 0;
	(void)error_refuse(err, "nothing was rewound: %s is still running in session %s",
			   session->program, session->name);
	return error_hint(err, "end it first; only an agent can be ended and then go on");
}

static void say_paths(const char *lead, const struct strings *paths, const struct session *session)
{
	AUTO(bytes) struct bytes names = {0};

	for (size_t i = 0; i < paths->count && i < NAMED_AT_MOST; i++) {
		const char *name = path_below(paths->items[i], session->layout.workspace);

		words_comma(&names);
		bytes_add_text(&names, name ? name : paths->items[i]);
	}
	if (paths->count > NAMED_AT_MOST)
		bytes_printf(&names, " and %zu more", paths->count - NAMED_AT_MOST);
	if (paths->count > 0)
		say_more("%s: %s", lead, names.data);
}

static void say_what_stays(const struct rewind *rewind, const struct session *session)
{
	AUTO(bytes) struct bytes committed = {0};

	say_paths("not rewound, since git ignores it", &rewind->left_out, session);
	if (rewind->left_out.count > 0)
		say_more("if a turn has harmed that, install or build it again");
	say_paths("no checkpoint holds what git ignores, so this is as you have it, or absent",
		  &rewind->lost, session);
	if (rewind->committed > 0)
		words_count(&committed, rewind->committed, "file");
	if (rewind->git_stays)
		bytes_add_text(&committed, committed.size ? " and git's commits" : "git's commits");
	if (committed.size > 0)
		say_more("not rewound, since you have committed that: %s", committed.data);
}

static void say_done(const struct rewind *rewind, const struct session *session,
		     const struct checkpoint *target)
{
	AUTO(mem) char *way_back = text_format("%s@%" PRIu64, session->name, rewind->before);
	AUTO(bytes) struct bytes what = {0};
	AUTO(bytes) struct bytes label = {0};

	if (rewind->paths.count > 0) {
		words_count(&what, rewind->paths.count, "path");
		bytes_add_text(&what, " of ");
	}
	if (target->number)
		checkpoint_words_add(&label, target, CHECKPOINT_WORDS_WIDTH);
	say("%ssession %s %s back at @%" PRIu64 "%s%s", bytes_text(&what), session->name,
	    rewind->paths.count > 1 ? "are" : "is", rewind->number, label.size ? ", " : "",
	    bytes_text(&label));
	say_what_stays(rewind, session);
	say_advice("take this back:", "rewind", way_back, NULL);
}

static int rewind_locked(struct rewind *rewind, struct session *session, struct error *err)
{
	AUTO(progress) struct progress progress = progress_begin("rewinding");

	if (pick_lock(session, err) < 0 || pick_check_recovered(session, err) < 0)
		return -1;
	/* A rewind touches no file of the workspace, so commits of other sessions need not wait. */
	fd_cleanup(&session->turn);
	return rewind_session(rewind, session, err);
}

int verb_rewind(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(session) struct session session = SESSION_INIT;
	AUTO(state_name) struct state_name name = {0};
	AUTO(checkpoint) struct checkpoint target = {0};
	AUTO(rewind) struct rewind rewind = {0};
	AUTO(fd) int connection = -1;

	if (state_name_parse(&name, pick_first_word(settings), err) < 0 ||
	    pick_named(&session, &store, settings, &name, err) < 0 ||
	    pick_check_pending(&session, err) < 0 || take_check_possible(&session, err) < 0 ||
	    find_target(&target, &session, &name, err) < 0)
		return -1;
	rewind.number = target.number;
	pick_paths(settings, &session, &rewind.paths);
	if (end_agent(&rewind, &session, &connection, err) < 0)
		return -1;

	int result = rewind_locked(&rewind, &session, err);

	session_unlock(&session);
	interruption_finish(&connection);
	if (result == 0 && !settings->quiet)
		say_done(&rewind, &session, &target);
	return result;
}

/* ephemeral fork */
#include <inttypes.h>

#include "cli/pick_state.h"
#include "cli/verbs/verbs.h"
#include "run/checkpoints/forking.h"
#include "run/checkpoints/take.h"

/* The checkpoints of a session that was committed last as long as its undo record. */
static int hold_still(struct session *session, const struct state_name *name, struct error *err)
{
	AUTO(checkpoint) struct checkpoint checkpoint = {0};

	if (take_check_possible(session, err) < 0 ||
	    (name->number > 0 && checkpoint_load(&checkpoint, session, name->number, err) < 0) ||
	    pick_refresh(session, err) < 0)
		return -1;
	if (session->running)
		return 0;
	if (pick_take_lock(session, err) < 0 || lifecycle_load(session, err) < 0 ||
	    pick_check_recovered(session, err) < 0)
		return -1;
	return name->has_number ? 0 : pick_check_pending(session, err);
}

int verb_fork(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(session) struct session session = SESSION_INIT;
	AUTO(session) struct session fork = SESSION_INIT;
	AUTO(state_name) struct state_name name = {0};

	if ((settings->name && session_check_name(settings->name, err) < 0) ||
	    state_name_parse(&name, pick_first_word(settings), err) < 0 ||
	    pick_named(&session, &store, settings, &name, err) < 0 ||
	    hold_still(&session, &name, err) < 0 ||
	    forking_make(&fork,
			 &(struct forking){&session, name.has_number, name.number, settings->name},
			 err) < 0)
		return -1;
	puts(fork.name);
	if (settings->quiet)
		return 0;

	AUTO(mem) char *number = name.has_number ? text_format("@%" PRIu64, name.number) : NULL;

	say("session %s is a fork of %s%s", fork.name, session.name, number ? number : "");
	say_advice("go on in it:", "resume", fork.name, NULL);
	return 0;
}

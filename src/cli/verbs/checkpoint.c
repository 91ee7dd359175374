/* ephemeral checkpoint */
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "agents/prompt_text.h"
#include "base/clock.h"
#include "cli/verbs/verbs.h"
#include "run/checkpoints/take.h"

enum {
	END_ATTEMPTS = 6000
};

/* Gives 0 if its run has just ended, and is being settled. */
static int try_to_take(struct session *session, const char *label, uint64_t *number,
		       struct error *err)
{
	if (session->state != SESSION_RUNNING &&
	    (pick_take_lock(session, err) < 0 || lifecycle_load(session, err) < 0))
		return -1;
	if (pick_check_pending(session, err) < 0 || take_check_possible(session, err) < 0)
		return -1;
	if (commit_is_interrupted(session) && session->state != SESSION_RUNNING)
		return error_set(err, "a commit of session %s is not recovered yet", session->name);
	return take_checkpoint(session, CHECKPOINT_MANUAL, label, number, err);
}

int verb_checkpoint(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(session) struct session session = SESSION_INIT;
	uint64_t number = 0;

	if (settings->message && strlen(settings->message) > TASK_LIMIT)
		return error_set(err, "the label is too long: over %d bytes", TASK_LIMIT);
	if (pick_session(&session, &store, settings, FOR_READING, err) < 0)
		return -1;
	for (int attempt = 0; attempt < END_ATTEMPTS; attempt++) {
		int taken = try_to_take(&session, settings->message, &number, err);

		if (taken < 0)
			return error_prefix(err, "no checkpoint was made");
		if (taken > 0) {
			printf("%" PRIu64 "\n", number);
			return 0;
		}
		nanosleep(&(struct timespec){.tv_nsec = SECOND / 100}, NULL);
		if (lifecycle_load(&session, err) < 0)
			return -1;
	}
	return error_set(err, "another ephemeral command is at work on session %s", session.name);
}

/* ephemeral checkpoint */
#include <inttypes.h>
#include <string.h>

#include "agents/prompt_text.h"
#include "cli/verbs/verbs.h"
#include "run/checkpoints/take.h"

/* Gives 0 if its run has just ended, and is being settled. */
static int try_to_take(struct session *session, const char *label, uint64_t *number,
		       struct error *err)
{
	if (session->state != SESSION_RUNNING &&
	    (pick_take_lock(session, err) < 0 || lifecycle_load(session, err) < 0))
		return -1;
	if (pick_check_pending(session, err) < 0 || take_check_possible(session, err) < 0)
		return -1;
	if (session->state != SESSION_RUNNING && pick_check_recovered(session, err) < 0)
		return -1;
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
	for (int attempt = 0;; attempt++) {
		int taken = try_to_take(&session, settings->message, &number, err);

		if (taken < 0)
			return error_prefix(err, "no checkpoint was made");
		if (taken > 0) {
			printf("%" PRIu64 "\n", number);
			return 0;
		}
		if (pick_await_end(&session, attempt, err) < 0)
			return -1;
	}
}

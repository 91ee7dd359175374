#include "run/adopting.h"

#include "base/failure.h"
#include "changes/settle/adopt.h"
#include "commit/commit.h"
#include "git/checkout/frozen.h"

/* Gives whether it adopted any. The session may have changed before it was locked. */
static int adopt_under_lock(struct changes *changes, struct session *session, struct error *err)
{
	changes_cleanup(changes);
	if (session_load(session, err) < 0 || changes_read(changes, session, err) < 0)
		return -1;
	if (session->state != SESSION_KEPT || commit_is_interrupted(session))
		return 0;
	return adopt_repositories(session, changes, err);
}

int adopting_read_changes(struct changes *changes, struct session *session, struct error *err)
{
	bool had_lock = session->lock >= 0;

	/* An undo may have brought back a session whose checkout has expired. */
	if ((session->state == SESSION_KEPT && !session->is_unsettled &&
	     frozen_restore(session, err) < 0) ||
	    changes_read(changes, session, err) < 0)
		return -1;
	if (session->state != SESSION_KEPT || session->is_unsettled || !adopt_is_needed(changes))
		return failure_check(err);

	int result = session_try_lock(session, err);

	if (result <= 0)
		return result;
	result = adopt_under_lock(changes, session, err);
	if (!had_lock)
		session_unlock(session);
	if (result <= 0)
		return result;
	changes_cleanup(changes);
	return changes_read(changes, session, err);
}

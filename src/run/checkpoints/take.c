#include "run/checkpoints/take.h"

#include "base/zone.h"
#include "run/lifecycle.h"
#include "run/still.h"
#include "sandbox/pause/pause.h"
#include "session/moment.h"

static int draft_pass(void *draft, const struct strings *mapped, struct error *err)
{
	return draft_checkpoint_pass(draft, mapped, err);
}

int take_check_possible(const struct session *session, struct error *err)
{
	if (session->state == SESSION_RUNNING && session->ends_in_discard)
		return error_set(err, "session %s runs with --discard, so it has no checkpoints",
				 session->name);
	if (!zone_reaches_review(&session->layout, session->layout.workspace))
		return error_set(
			err, "session %s writes to the real workspace, so it has no checkpoints",
			session->name);
	return 0;
}

/* The lock keeps a commit, the follower and the end of the run from changing the tables. */
static int read_running(struct checkpoint_draft *draft, struct session *session, struct error *err)
{
	AUTO(fd) int channel = -1;
	int is_running = moment_lock_tables(session, err) < 0
				 ? -1
				 : pause_connect(session->fd, &channel, err);

	if (is_running <= 0)
		return is_running;
	/* Only now is the record that of this run. */
	if (session_load(session, err) < 0 || lifecycle_take_rights(err) < 0 ||
	    draft_checkpoint_begin(draft, session, err) < 0)
		return -1;
	return still_read((struct still_reader){draft_pass, draft}, &channel, err);
}

static int read_kept(struct checkpoint_draft *draft, const struct session *session,
		     struct error *err)
{
	if (lifecycle_take_rights(err) < 0 || draft_checkpoint_begin(draft, session, err) < 0 ||
	    draft_checkpoint_pass(draft, &(struct strings){0}, err) < 0)
		return -1;
	return 1;
}

int take_checkpoint(struct session *session, enum checkpoint_kind kind, const char *label,
		    uint64_t *number, struct error *err)
{
	AUTO(checkpoint_draft) struct checkpoint_draft draft = CHECKPOINT_DRAFT_INIT;
	int result = session->state == SESSION_RUNNING ? read_running(&draft, session, err)
						       : read_kept(&draft, session, err);

	if (result > 0 && draft_checkpoint_save(&draft, kind, label, err) < 0)
		result = -1;
	fd_cleanup(&session->tables);
	*number = draft.checkpoint.number;
	return result;
}

int take_glimpse(struct checkpoint_draft *draft, const struct session *session, struct error *err)
{
	if (session->state != SESSION_RUNNING)
		return read_kept(draft, session, err) < 0 ? -1 : 0;
	if (lifecycle_take_rights(err) < 0 || draft_checkpoint_begin(draft, session, err) < 0)
		return -1;
	return still_read_loosely((struct still_reader){draft_pass, draft}, err);
}

#include "run/lifecycle.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "agents/agents.h"
#include "base/advice.h"
#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/remove.h"
#include "base/notice.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/signals.h"
#include "base/userns.h"
#include "changes/settle/layers.h"
#include "changes/settle/settle.h"
#include "changes/unreviewed.h"
#include "checkpoint/evidence.h"
#include "checkpoint/swap.h"
#include "commit/commit.h"
#include "git/checkout/cache.h"
#include "overlay/servers.h"
#include "overlay/withheld.h"
#include "run/git/glimpsed.h"
#include "run/precedence.h"
#include "sandbox/remedy.h"
#include "session/moment.h"

int lifecycle_take_rights(struct error *err)
{
	return userns_take_rights(err) < 0 ? remedy_for_namespaces(err) : 0;
}

int lifecycle_recover(const struct store *store, const char *workspace, struct error *err)
{
	AUTO(strings) struct strings notices = {0};
	AUTO(held_signals) struct held_signals held = signals_hold();
	int result = commit_recover(store, workspace, &notices, err);

	notice_all(&notices);
	return result;
}

struct recovery {
	const struct store *store;
	const char *workspace;
};

static int recover(void *context, struct error *err)
{
	const struct recovery *recovery = context;

	return lifecycle_take_rights(err) < 0
		       ? -1
		       : lifecycle_recover(recovery->store, recovery->workspace, err);
}

int lifecycle_recover_aside(const struct store *store, const char *workspace, struct error *err)
{
	if (!commit_is_pending(store))
		return 0;
	return process_call(recover, &(struct recovery){store, workspace}, err);
}

void lifecycle_save_agent_state(const struct session *session)
{
	AUTO(strings) struct strings notices = {0};

	login_save(session, &notices);
	history_save(session, &notices);
	precedence_restore(session);
	notice_all(&notices);
}

/*
 * A host entry counts as untouched if its ctime is before the run's start. If the clock was set
 * back since, an edit can have such a ctime, so the start moves back by the same amount.
 */
static void follow_clock_step(struct session *session)
{
	const int64_t jitter = SECOND / 100; /* the two clocks are not read at one instant */
	int64_t step_back = session->booted - clock_boot_time();

	if (step_back <= jitter)
		return;
	session->started = MAX(session->started - step_back, 0);
	session->booted -= step_back;
}

static int prepare_settling(struct session *session, struct error *err)
{
	follow_clock_step(session);
	return withheld_restore(session, err) < 0 ? -1 : servers_settle(session, err);
}

int lifecycle_settle_files(struct session *session, struct error *err)
{
	return prepare_settling(session, err) < 0 ? -1 : settle_files(session, err);
}

int lifecycle_settle(struct session *session, struct error *err)
{
	int result = prepare_settling(session, err) < 0 ? -1 : settle_run(session, err);

	return result > 0 && glimpsed_note(session, err) < 0 ? -1 : result;
}

/* Waits for a commit from a moment, or ends one that was interrupted. None can begin any more. */
static int await_moments(struct session *session, struct error *err)
{
	bool had_lock = session->tables >= 0;

	if (moment_lock_tables(session, err) < 0)
		return -1;
	if (!had_lock)
		fd_cleanup(&session->tables);
	if (commit_is_interrupted(session) &&
	    lifecycle_recover(session->store, session->layout.workspace, err) < 0)
		return -1;
	moment_sweep(session);
	if (remove_tree(session->fd, UNDONE_DIR) < 0)
		return error_errno(err, "cannot tidy %s", session->path);
	return failure_check(err);
}

int lifecycle_after_run(struct session *session, struct error *err)
{
	if (lifecycle_take_rights(err) < 0)
		return -1;
	lifecycle_save_agent_state(session);
	if (await_moments(session, err) < 0)
		return -1;

	AUTO(progress) struct progress progress = progress_begin("looking for changes");
	int64_t started = session->started; /* settling may move it */

	evidence_keep_logs(session, started);

	int result = lifecycle_settle(session, err);

	if (result >= 0)
		evidence_keep_baseline(session, started);
	return result;
}

/* The layers are mounted volatile, so nothing that the command wrote has been synced. */
int lifecycle_keep(struct session *session, struct error *err)
{
	AUTO(progress) struct progress progress = progress_begin("writing to disk");

	layers_drop_work(session);
	if (syncfs(session->fd) < 0)
		return error_errno(err, "cannot write session %s to disk", session->name);
	cache_note_synced(session);
	return session_set_state(session, SESSION_KEPT, err);
}

int lifecycle_with_room(int (*work)(void *context, struct error *err), void *context,
			const struct session *session, struct error *err)
{
	int result = work(context, err);

	if (result < 0 && error_is_full(err) && unreviewed_drop(session)) {
		notice("the state directory is full, so the caches of session %s were dropped",
		       session->name);
		result = work(context, err);
	}
	if (result >= 0 || !error_is_full(err))
		return result;
	error_add_hint(err, "to make room, discard large files of this session by their paths, or "
			    "another session");
	return error_advise(err, "see its files:", "status", session->name, NULL);
}

static int settle_and_keep(void *session, struct error *err)
{
	return lifecycle_after_run(session, err) < 0 ? -1 : lifecycle_keep(session, err);
}

static int settle_killed(struct session *session, struct error *err)
{
	char boot_id[BOOT_ID_SIZE];

	if (session->is_throwaway || session->ends_in_discard) {
		lifecycle_save_agent_state(session);
		return session_remove(session, err) < 0 ? -1 : session_gone(session, err);
	}
	clock_read_boot_id(boot_id);
	session->unsynced |= !text_equal(boot_id, session->boot_id);
	session->ended = clock_now();
	if (lifecycle_take_rights(err) < 0 || layers_drop_unfinished(session, err) < 0)
		return -1;
	return lifecycle_with_room(settle_and_keep, session, session, err);
}

/* Whoever has the lock is about to finish it. */
static int finish_rewind(struct session *session, struct error *err)
{
	bool had_lock = session->lock >= 0;

	while (swap_is_unfinished(session)) {
		int result = session_try_lock(session, err);

		if (result == 0) {
			nanosleep(&(struct timespec){.tv_nsec = SECOND / 100}, NULL);
			continue;
		}
		if (result > 0 && swap_is_unfinished(session))
			result = lifecycle_take_rights(err) < 0 ? -1 : swap_finish(session, err);
		if (!had_lock)
			session_unlock(session);
		if (result < 0)
			return error_prefix(err, "cannot finish the rewind of session %s",
					    session->name);
	}
	return failure_check(err);
}

int lifecycle_load(struct session *session, struct error *err)
{
	bool had_lock = session->lock >= 0;

	if (finish_rewind(session, err) < 0 || session_load(session, err) < 0)
		return -1;
	if (session->state != SESSION_RUNNING)
		return 0;

	int result = session_try_lock(session, err);

	if (result <= 0)
		return result;
	result = session_load(session, err);
	if (result == 0 && session->state == SESSION_RUNNING)
		result = settle_killed(session, err);
	if (!had_lock)
		session_unlock(session);
	return result;
}

int lifecycle_load_even_if_full(struct session *session, struct error *err)
{
	if (lifecycle_load(session, err) == 0)
		return 0;
	if (!error_is_full(err) || session_load(session, err) < 0)
		return -1;
	if (session->state == SESSION_RUNNING) {
		session->state = SESSION_KEPT;
		session->is_unsettled = true;
	}
	return 0;
}

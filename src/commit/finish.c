#include "commit/finish.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "commit/branch/record.h"
#include "commit/hand_over.h"
#include "commit/refresh.h"
#include "commit/slots.h"
#include "git/alternate.h"
#include "git/refs/reflog.h"
#include "git/refs/update.h"

#define FINISHED_DIR "finished" /* where a directory goes in one step, to be removed in many */

static int move_out_of_use(const struct session *session, const char *dir)
{
	if (remove_tree(session->fd, FINISHED_DIR) < 0)
		return -1;
	if (renameat(session->fd, dir, session->fd, FINISHED_DIR) < 0 && errno != ENOENT)
		return -1;
	return fsync(session->fd);
}

int finish_clear_away(const struct session *session, const char *dir, struct error *err)
{
	AUTO(mem) char *mark = path_join(PENDING_DIR, session->name);

	if (dir && move_out_of_use(session, dir) < 0)
		return error_errno(err, "cannot remove %s/%s", session->path, dir);
	if (slots_remove_nearby(session, err) < 0)
		return -1;
	if (remove_tree(session->fd, FINISHED_DIR) < 0 ||
	    (unlinkat(session->store->fd, mark, 0) < 0 && errno != ENOENT) ||
	    fs_sync_dir(session->store->fd, PENDING_DIR) < 0)
		return error_errno(err, "cannot tidy %s", session->path);
	return 0;
}

char *finish_rescue(const struct session *session, const char *dir, struct error *err)
{
	AUTO(fd) int rescued = fs_make_dirs(session->store->fd, "rescued", 0700);
	AUTO(mem) char *name = text_format("%s-%lld", session->name, (long long)clock_now());

	if (rescued >= 0 && renameat(session->fd, dir, rescued, name) == 0 && fsync(rescued) == 0)
		return text_format("%s/rescued/%s", session->store->path, name);
	(void)error_errno(err, "cannot keep %s/%s", session->path, dir);
	return NULL;
}

int finish_roll_back(struct transaction *transaction, struct error *err)
{
	ARRAY_EACH(update, &transaction->updates) {
		git_update_clear_locks(update_repository(transaction, update), &update->moves,
				       transaction->began);
		if (git_update_revert(update_repository(transaction, update), &update->moves, err) <
		    0)
			return -1;
	}

	int stuck = steps_revert(transaction, err);

	if (stuck < 0 || slots_sync_swapped(transaction, err) < 0 ||
	    update_baseline_after_rollback(transaction, err) < 0)
		return -1;
	if (stuck) {
		AUTO(mem)
		char *kept = slots_bring_home(transaction, err) < 0
				     ? NULL
				     : finish_rescue(transaction->session, transaction->dir, err);

		if (!kept)
			return -1;
		strings_take(transaction->notices,
			     text_format("old versions are kept in %s", kept));
	}
	return finish_clear_away(transaction->session, transaction->dir, err);
}

/* What was committed of a session that goes on is set aside, for an undo to put back. */
static int move_git_work(const struct transaction *transaction, const char *commit, bool back,
			 struct error *err)
{
	int dir = transaction->session->fd;

	ARRAY_EACH(update, &transaction->updates) {
		AUTO(mem) char *live = git_work_file(update->repository);
		AUTO(mem) char *aside = path_join(commit, path_name(live));

		if (renameat(dir, back ? aside : live, dir, back ? live : aside) < 0 &&
		    errno != ENOENT)
			return error_errno(err, "cannot update session %s",
					   transaction->session->name);
	}
	return 0;
}

/* For a session that goes on after its commit. */
static int advance_session(struct transaction *commit, struct error *err)
{
	if (update_baseline_after_commit(commit, err) < 0)
		return -1;
	if (branch_record_exists(commit->session, commit->dir))
		return branch_record_apply(commit->session, commit->dir, err);
	return failure_check(err) < 0 ? -1 : move_git_work(commit, commit->dir, false, err);
}

/* A branch takes nothing out of a running session, whose own git knows nothing of it. */
static int advance_moment(struct transaction *commit, struct error *err)
{
	if (update_baseline_after_commit(commit, err) < 0 ||
	    refresh_indexes(commit, REFRESH_NEW, err) < 0 ||
	    refresh_unwritten_indexes(commit, err) < 0 || hand_over(commit, err) < 0)
		return -1;
	return finish_clear_away(commit->session, NULL, err);
}

static int give_back_git_work(const struct transaction *undo, const char *commit, struct error *err)
{
	if (hand_over_was_made(undo->session, commit))
		return hand_over_revert(undo, commit, err);
	if (undo->updates.count > 0 && branch_record_exists(undo->session, commit))
		return branch_record_revert(undo->session, commit, err);
	return failure_check(err) < 0 ? -1 : move_git_work(undo, commit, true, err);
}

static int finish_commit(struct transaction *transaction, struct error *err)
{
	struct session *session = transaction->session;
	AUTO(mem) char *reason = transaction_reason(transaction);
	bool is_to_branch = branch_record_exists(session, transaction->dir);

	ARRAY_EACH(update, &transaction->updates)
		if (!is_to_branch)
			reflog_carry(session, update->repository, reason);
	if (failure_check(err) < 0)
		return -1;
	if (session->running)
		return advance_moment(transaction, err);
	if (transaction->is_partial && advance_session(transaction, err) < 0)
		return -1;
	if (refresh_indexes(transaction, REFRESH_NEW, err) < 0 ||
	    refresh_unwritten_indexes(transaction, err) < 0 ||
	    session_set_state(session, transaction->is_partial ? SESSION_KEPT : SESSION_COMMITTED,
			      err) < 0)
		return -1;
	if (!transaction->is_partial)
		alternate_release(session);
	else if (is_to_branch) /* the user may delete the branch that the session now stands on */
		alternate_keep(session, transaction->updates.items[0].repository);
	return finish_clear_away(session, NULL, err);
}

static void forget_update(struct transaction *commit, size_t repository)
{
	ARRAY_EACH(update, &commit->updates) {
		if (update->repository != repository)
			continue;
		ref_update_cleanup(update);
		*update = commit->updates.items[--commit->updates.count];
		return;
	}
}

/* What is left of the commit is a partial one, and can be undone in its turn. */
static int record_partial_undo(struct transaction *commit, const struct transaction *undo,
			       struct error *err)
{
	AUTO(strings) struct strings undone = {0};

	ARRAY_EACH(step, &undo->steps)
		strings_add(&undone, step->path);
	strings_sort(&undone);
	ARRAY_EACH(step, &commit->steps)
		if (strings_search(&undone, step->path))
			step->flags |= STEP_UNDONE;
	ARRAY_EACH(update, &undo->updates)
		forget_update(commit, update->repository);
	commit->is_partial = true;
	return journal_save(commit, JOURNAL_APPLIED, err);
}

static int load_for_partial_undo(struct transaction *commit, struct error *err)
{
	int found = journal_load(commit, JOURNAL_APPLIED, err);

	if (found <= 0)
		return found < 0 ? -1 : session_damaged(commit->session, commit->dir, err);
	if (commit->is_partial)
		return 0;
	/* The session goes on from here, which a whole commit has not prepared it for. */
	return advance_session(commit, err);
}

static int keep_undone(const struct transaction *undo, struct error *err)
{
	AUTO(fd) int undone = fs_make_dirs(undo->session->fd, UNDONE_DIR, 0700);
	AUTO(mem) char *name = text_format("%lld", (long long)undo->began);

	if (undone < 0 || (renameat(undo->fd, SLOTS_DIR, undone, name) < 0 && errno != ENOENT))
		return error_errno(err, "cannot write to %s", undo->session->path);
	return 0;
}

static int finish_undo(struct transaction *undo, struct error *err)
{
	struct session *session = undo->session;
	AUTO(mem) char *dir = path_parent(undo->dir);
	AUTO(transaction) struct transaction commit = transaction_new(session, dir, undo->notices);

	if (undo->is_partial && load_for_partial_undo(&commit, err) < 0)
		return -1;
	if (update_baseline_after_undo(undo, err) < 0 || give_back_git_work(undo, dir, err) < 0)
		return -1;
	if (undo->is_partial && record_partial_undo(&commit, undo, err) < 0)
		return -1;
	ARRAY_EACH(update, &undo->updates)
		alternate_keep(session, update->repository);
	if (failure_check(err) < 0)
		return -1;
	if ((session->state == SESSION_RUNNING ? keep_undone(undo, err)
					       : session_set_state(session, SESSION_KEPT, err)) < 0)
		return -1;
	return finish_clear_away(session, undo->is_partial ? undo->dir : dir, err);
}

int finish_forward(struct transaction *transaction, struct error *err)
{
	if (fsync(transaction->fd) < 0)
		return error_errno(err, "cannot write %s/%s", transaction->session->path,
				   transaction->dir);
	/* The lock must go, whatever else fails. */
	int refreshed = refresh_indexes(transaction, REFRESH_LOCKED, err);

	if (steps_release_locks(transaction, err) < 0 || refreshed < 0)
		return -1;
	return transaction_is_undo(transaction) ? finish_undo(transaction, err)
						: finish_commit(transaction, err);
}

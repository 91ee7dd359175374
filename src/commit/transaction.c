#include "commit/transaction.h"

#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/lock.h"
#include "base/path.h"
#include "baseline/baseline.h"
#include "commit/finish.h"
#include "commit/hand_over.h"
#include "commit/move/move.h"
#include "commit/slots.h"
#include "git/objects.h"
#include "git/refs/update.h"
#include "git/repository.h"
#include "session/moment.h"

int transaction_lock(const struct session *session, int how)
{
	AUTO(fd) int fd = openat(session_lasting(session)->fd, ".", O_RDONLY | O_DIRECTORY);

	AUTO(mem)
	char *awaited = text_format("a commit or undo of session %s to end", session->name);

	return fd < 0 || lock_wait(fd, how, awaited) < 0 ? -1 : fd_take(&fd);
}

static int begin(struct transaction *transaction, struct error *err)
{
	const struct session *session = transaction->session;
	AUTO(fd) int pending = fs_make_dirs(session->store->fd, PENDING_DIR, 0700);
	AUTO(mem) char *parent = path_parent(transaction->dir);
	AUTO(mem)
	char *target = session->running ? text_format(MOMENTS_DIR "/%s/%s", moment_id(session),
						      transaction->dir)
					: text_copy(transaction->dir);

	transaction->began = clock_now();
	fd_cleanup(&transaction->fd);
	/* A recovery must find the moment. */
	if (session->running &&
	    (fs_sync_dir(session->running->fd, MOMENTS_DIR) < 0 || fsync(session->running->fd) < 0))
		return error_errno(err, "cannot write to %s", session->path);
	if (pending >= 0 && symlinkat(target, pending, session->name) == 0 && fsync(pending) == 0 &&
	    fsync(session->store->fd) == 0)
		transaction->fd = fs_make_dirs(session->fd, transaction->dir, 0700);
	if (transaction->fd < 0 || fs_sync_dir(session->fd, parent) < 0 || fsync(session->fd) < 0)
		return error_errno(err, "cannot write to %s", session->store->path);
	/* A baseline is only ever replaced by a rename, so a second name keeps it as it is now. */
	if (!transaction_is_undo(transaction) &&
	    linkat(session->fd, BASELINE_FILE, transaction->fd, BASELINE_FILE, 0) < 0)
		return error_errno(err, "cannot write to %s", session->path);
	return 0;
}

static int keep_released(const struct transaction *transaction, struct error *err)
{
	ARRAY_EACH(update, &transaction->updates)
		if ((update->released.count > 0 || update->releases_staged) &&
		    objects_keep_for_undo(transaction->session, update->repository,
					  transaction->dir, &update->released,
					  update->releases_staged, err) < 0)
			return -1;
	return 0;
}

static int prepare(struct transaction *transaction, stage_function *stage, void *context,
		   struct error *err)
{
	if (begin(transaction, err) < 0 || keep_released(transaction, err) < 0 ||
	    slots_fill(transaction, stage, context, err) < 0 ||
	    slots_sync_staged(transaction, err) < 0 || steps_check_writers(transaction, err) < 0)
		return -1;
	return journal_save(transaction, JOURNAL_OPEN, err);
}

static int apply(struct transaction *transaction, struct error *err)
{
	bool is_undo = transaction_is_undo(transaction);
	AUTO(mem) char *reason = transaction_reason(transaction);

	/* The objects must be durable before a ref names them. */
	if (steps_apply(transaction, err) < 0 || failure_check(err) < 0 ||
	    slots_sync_swapped(transaction, err) < 0 ||
	    (!is_undo && slots_bring_home(transaction, err) < 0))
		return -1;
	ARRAY_EACH(update, &transaction->updates)
		if (git_update_apply(update_repository(transaction, update), &update->moves, reason,
				     err) < 0)
			return -1;
	if (renameat(transaction->fd, JOURNAL_OPEN, transaction->fd, JOURNAL_APPLIED) < 0)
		return error_errno(err, "cannot write to %s", transaction->session->path);
	return 0;
}

/* Gives 0 if all was applied, and 1 (with err filled) if it failed and all is as it was. */
static int attempt(struct transaction *transaction, stage_function *stage, void *context,
		   struct error *err)
{
	struct error second;

	if (!transaction_is_undo(transaction))
		move_cancel_nearby(transaction);
	if (prepare(transaction, stage, context, err) < 0) {
		/* The mark stays until this has succeeded, and the next command tries again. */
		best_effort(finish_clear_away(transaction->session, transaction->dir, &second));
		return 1;
	}
	if (apply(transaction, err) == 0)
		return 0;
	strings_cleanup(transaction->notices);
	if (finish_roll_back(transaction, &second) == 0)
		return 1;
	err->status = STATUS_FAILED;
	error_add_hint(err, "it is not wholly rolled back yet: %s", second.message);
	return error_hint(err,
			  "once that is put right, any ephemeral command finishes the rollback");
}

int transaction_run(struct transaction *transaction, stage_function *stage, void *context,
		    struct error *err)
{
	AUTO(fd) int lock = transaction_lock(transaction->session, LOCK_EX);
	const char *done = transaction_is_undo(transaction) ? "undone" : "committed";

	if (lock < 0)
		return error_errno(err, "cannot lock session %s", transaction->session->name);
	if (failure_check(err) < 0)
		return error_prefix(err, "nothing was %s", done);
	if (hand_over_check(transaction, err) < 0)
		return -1;
	/* A running session goes on, whatever was taken from it. */
	transaction->is_partial |= transaction->session->running != NULL;
	slots_place(transaction, false);

	int result = attempt(transaction, stage, context, err);

	/* Encrypted directories and project quotas refuse renames even within one mount. */
	if (result > 0 && err->code == EXDEV) {
		slots_place(transaction, true);
		result = attempt(transaction, stage, context, err);
	}
	if (result > 0 && error_is_full(err)) {
		error_add_hint(err, "it needs room in the state directory too, where other "
				    "sessions and undo records lie");
		advice_add_hint(err, "see them:", "list", NULL, "--all");
	}
	if (result != 0)
		return result < 0 ? -1 : error_prefix(err, "nothing was %s", done);
	if (finish_forward(transaction, err) == 0)
		return 0;
	return error_hint(err, "all was %s; any ephemeral command finishes the bookkeeping", done);
}

int transaction_lock_index(struct transaction *transaction, size_t index, struct error *err)
{
	const struct repository *repository = &transaction->session->repositories.items[index];
	AUTO(mem) char *path = path_join(repository->git_dir, "index.lock");
	struct entry lock;

	if (fs_stat(AT_FDCWD, path, &lock) < 0)
		return error_errno(err, "cannot look at %s", path);
	if (lock.mode) {
		(void)error_refuse(
			err, "nothing was written: git is at work on the host (%s exists)", path);
		return error_hint(
			err, "try again when it is done; if no git is running, remove that file");
	}
	transaction_add_step(transaction, path, repository_layer(transaction->session, repository),
			     STEP_LOCK)
		->new.mode = S_IFREG;
	return 0;
}

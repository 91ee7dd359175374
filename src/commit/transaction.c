#include "commit/transaction.h"

#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/remove.h"
#include "changes/baseline.h"
#include "commit/commit.h"
#include "commit/slots.h"
#include "git/pin.h"
#include "git/reflog.h"
#include "git/update.h"

#define PENDING_DIR "pending"
#define FINISHED_DIR "finished" /* where a directory goes in one step, to be removed in many */

static const struct repository *repository_of(const struct transaction *transaction,
					      const struct ref_update *update)
{
	return &transaction->session->repositories.items[update->repository];
}

/* The git that moves refs inherits this lock: if it outlives us, the next command waits for it. */
static int lock_transactions(const struct session *session, int how)
{
	AUTO(fd) int fd = openat(session->fd, ".", O_RDONLY | O_DIRECTORY);

	return fd < 0 || TEMP_FAILURE_RETRY(flock(fd, how)) < 0 ? -1 : fd_take(&fd);
}

static int sync_dir(int dir, const char *path)
{
	AUTO(fd) int fd = fs_open_dir(dir, path);

	return fd < 0 ? -1 : fsync(fd);
}

/* Removes all trace of a transaction that has ended, or that never wrote its journal. */
static int clear_away(const struct session *session, const char *dir, struct error *err)
{
	AUTO(mem) char *mark = path_join(PENDING_DIR, session->name);

	if (dir &&
	    (remove_tree(session->fd, FINISHED_DIR) < 0 ||
	     (renameat(session->fd, dir, session->fd, FINISHED_DIR) < 0 && errno != ENOENT) ||
	     fsync(session->fd) < 0))
		return error_errno(err, "cannot remove %s/%s", session->path, dir);
	if (slots_remove_nearby(session, err) < 0)
		return -1;
	if (remove_tree(session->fd, FINISHED_DIR) < 0 ||
	    (unlinkat(session->store->fd, mark, 0) < 0 && errno != ENOENT) ||
	    sync_dir(session->store->fd, PENDING_DIR) < 0)
		return error_errno(err, "cannot tidy %s", session->path);
	return 0;
}

char *transaction_rescue(const struct session *session, const char *dir, struct error *err)
{
	AUTO(fd) int rescued = fs_make_dirs(session->store->fd, "rescued", 0700);
	AUTO(mem) char *name = text_format("%s-%lld", session->name, (long long)clock_now());

	if (rescued >= 0 && renameat(session->fd, dir, rescued, name) == 0 && fsync(rescued) == 0)
		return text_format("%s/rescued/%s", session->store->path, name);
	(void)error_errno(err, "cannot keep %s/%s", session->path, dir);
	return NULL;
}

static int roll_back(struct transaction *transaction, struct error *err)
{
	ARRAY_EACH(update, &transaction->updates) {
		git_update_clear_locks(repository_of(transaction, update), &update->moves,
				       transaction->began);
		if (git_update_revert(repository_of(transaction, update), &update->moves, err) < 0)
			return -1;
	}

	int stuck = steps_revert(transaction, err);

	if (stuck < 0 || slots_sync_swapped(transaction, err) < 0 ||
	    advance_after_rollback(transaction, err) < 0)
		return -1;
	if (stuck) {
		AUTO(mem)
		char *kept =
			slots_bring_home(transaction, err) < 0
				? NULL
				: transaction_rescue(transaction->session, transaction->dir, err);

		if (!kept)
			return -1;
		strings_take(transaction->notices,
			     text_format("old versions are kept in %s", kept));
	}
	return clear_away(transaction->session, transaction->dir, err);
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

static int finish_commit(struct transaction *transaction, struct error *err)
{
	struct session *session = transaction->session;

	ARRAY_EACH(update, &transaction->updates)
		reflog_carry(session, update->repository, &update->moves, update->with_head);
	if (transaction->is_partial &&
	    (advance_after_commit(transaction, err) < 0 ||
	     move_git_work(transaction, transaction->dir, false, err) < 0))
		return -1;
	if (session_set_state(session, transaction->is_partial ? SESSION_KEPT : SESSION_COMMITTED,
			      err) < 0)
		return -1;
	return clear_away(session, NULL, err);
}

static int finish_undo(struct transaction *transaction, struct error *err)
{
	AUTO(mem) char *commit = path_parent(transaction->dir);

	if (advance_after_undo(transaction, err) < 0 ||
	    move_git_work(transaction, commit, true, err) < 0 ||
	    session_set_state(transaction->session, SESSION_KEPT, err) < 0)
		return -1;
	return clear_away(transaction->session, commit, err);
}

/* Every part of this can be done again. */
static int finish(struct transaction *transaction, struct error *err)
{
	if (fsync(transaction->fd) < 0)
		return error_errno(err, "cannot write %s/%s", transaction->session->path,
				   transaction->dir);
	if (steps_release_locks(transaction, err) < 0)
		return -1;
	return transaction_is_undo(transaction) ? finish_undo(transaction, err)
						: finish_commit(transaction, err);
}

static int begin(struct transaction *transaction, struct error *err)
{
	const struct session *session = transaction->session;
	AUTO(fd) int pending = fs_make_dirs(session->store->fd, PENDING_DIR, 0700);
	AUTO(mem) char *parent = path_parent(transaction->dir);

	transaction->began = clock_now();
	fd_cleanup(&transaction->fd);
	if (pending >= 0 && symlinkat(transaction->dir, pending, session->name) == 0 &&
	    fsync(pending) == 0 && fsync(session->store->fd) == 0)
		transaction->fd = fs_make_dirs(session->fd, transaction->dir, 0700);
	if (transaction->fd < 0 || sync_dir(session->fd, parent) < 0 || fsync(session->fd) < 0)
		return error_errno(err, "cannot write to %s", session->store->path);
	/* A baseline is only ever replaced by a rename, so a second name keeps it as it is now. */
	if (!transaction_is_undo(transaction) &&
	    linkat(session->fd, BASELINE_FILE, transaction->fd, BASELINE_FILE, 0) < 0)
		return error_errno(err, "cannot write to %s", session->path);
	return 0;
}

static int stage_step(struct transaction *transaction, struct step *step, stage_function *stage,
		      void *context)
{
	int slots = slots_open(transaction, step, true);
	char slot[SLOT_NAME_SIZE];

	if (slots < 0)
		return -1;
	if (!step->new.mode || (step->flags & STEP_IN_PLACE))
		return 0;
	slot_name(transaction, step, slot);
	if (step->flags & STEP_LOCK ? fs_create(slots, slot, "", 0, 0644) < 0
				    : stage(transaction, step, slots, slot, context) < 0)
		return -1;
	return fs_stat(slots, slot, &step->new);
}

static int prepare(struct transaction *transaction, stage_function *stage, void *context,
		   struct error *err)
{
	if (begin(transaction, err) < 0)
		return -1;
	ARRAY_EACH(step, &transaction->steps) {
		if (stage_step(transaction, step, stage, context) < 0)
			return error_errno(err, "cannot write %s", step->path);
		if (transaction->progress)
			transaction->progress("preparing",
					      (size_t)(step - transaction->steps.items) + 1,
					      transaction->steps.count);
	}
	if (slots_sync_staged(transaction, err) < 0)
		return -1;
	return journal_save(transaction, err);
}

static int apply(struct transaction *transaction, struct error *err)
{
	bool is_undo = transaction_is_undo(transaction);
	AUTO(mem)
	char *reason = text_format("ephemeral: %s %s", is_undo ? "undo" : "commit",
				   transaction->session->name);

	/* The objects must be durable before a ref names them. */
	if (steps_apply(transaction, err) < 0 || slots_sync_swapped(transaction, err) < 0 ||
	    (!is_undo && slots_bring_home(transaction, err) < 0))
		return -1;
	ARRAY_EACH(update, &transaction->updates)
		if (git_update_apply(repository_of(transaction, update), &update->moves, reason,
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

	if (prepare(transaction, stage, context, err) < 0) {
		clear_away(transaction->session, transaction->dir, &second);
		return 1;
	}
	if (apply(transaction, err) == 0)
		return 0;
	strings_cleanup(transaction->notices);
	if (roll_back(transaction, &second) == 0)
		return 1;
	err->status = STATUS_FAILED;
	error_add_hint(err, "it is not wholly rolled back yet: %s", second.message);
	return error_hint(err,
			  "once that is put right, any ephemeral command finishes the rollback");
}

int transaction_run(struct transaction *transaction, stage_function *stage, void *context,
		    struct error *err)
{
	AUTO(fd) int lock = lock_transactions(transaction->session, LOCK_EX);
	const char *done = transaction_is_undo(transaction) ? "undone" : "committed";

	if (lock < 0)
		return error_errno(err, "cannot lock session %s", transaction->session->name);
	slots_place(transaction, false);

	int result = attempt(transaction, stage, context, err);

	/* Encrypted directories and project quotas refuse renames even within one mount. */
	if (result > 0 && err->code == EXDEV) {
		slots_place(transaction, true);
		result = attempt(transaction, stage, context, err);
	}
	if (result != 0)
		return result < 0 ? -1 : error_prefix(err, "nothing was %s", done);
	if (finish(transaction, err) == 0)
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

static int recover_transaction(struct session *session, const char *dir, struct strings *notices,
			       struct error *err)
{
	AUTO(transaction) struct transaction transaction = transaction_new(session, dir, notices);
	const char *what = transaction_is_undo(&transaction) ? "undo" : "commit";

	transaction.fd = fs_open_dir(session->fd, dir);
	if (transaction.fd < 0 && errno != ENOENT)
		return error_errno(err, "cannot open %s/%s", session->path, dir);

	int applied = journal_load(&transaction, JOURNAL_APPLIED, err);
	int open = applied == 0 ? journal_load(&transaction, JOURNAL_OPEN, err) : 0;

	if (applied < 0 || open < 0)
		return -1;
	if (!applied && !open)
		return clear_away(session, dir, err);
	if ((applied ? finish(&transaction, err) : roll_back(&transaction, err)) < 0)
		return -1;
	strings_take(notices, text_format("an interrupted %s of session %s was %s", what,
					  session->name, applied ? "finished" : "rolled back"));
	return 0;
}

static int recover_session(struct session *session, bool wait, struct strings *notices,
			   struct error *err)
{
	AUTO(fd) int lock = lock_transactions(session, wait ? LOCK_EX : LOCK_EX | LOCK_NB);
	AUTO(mem) char *mark = path_join(PENDING_DIR, session->name);
	AUTO(bytes) struct bytes dir = {0};

	if (lock < 0)
		return errno == EAGAIN ? 0
				       : error_errno(err, "cannot lock session %s", session->name);
	if (fs_read_link(session->store->fd, mark, &dir) < 0)
		return errno == ENOENT ? 0 : error_errno(err, "cannot read %s", mark);
	if (session_load(session, err) < 0)
		return -1;
	return recover_transaction(session, bytes_text(&dir), notices, err);
}

bool commit_is_interrupted(const struct session *session)
{
	AUTO(mem) char *mark = path_join(PENDING_DIR, session->name);
	struct entry entry;

	return fs_stat(session->store->fd, mark, &entry) < 0 || entry.mode;
}

bool commit_is_pending(const struct store *store)
{
	AUTO(fd) int pending = fs_open_dir(store->fd, PENDING_DIR);
	AUTO(strings) struct strings names = {0};

	return fs_list(pending, &names) < 0 || names.count > 0;
}

int commit_recover(const struct store *store, const char *workspace, struct strings *notices,
		   struct error *err)
{
	AUTO(fd) int pending = fs_open_dir(store->fd, PENDING_DIR);
	AUTO(strings) struct strings names = {0};

	if ((pending < 0 && errno != ENOENT) || fs_list(pending, &names) < 0)
		return error_errno(err, "cannot list %s/" PENDING_DIR, store->path);
	ARRAY_EACH(name, &names) {
		AUTO(session) struct session session = SESSION_INIT;
		int result = session_open(&session, store, *name, err);

		if (result < 0 && err->code == ENOENT) {
			unlinkat(pending, *name, 0);
			continue;
		}
		if (result == 0)
			result = session_load(&session, err);

		bool is_ours = workspace && text_equal(session.layout.workspace, workspace);

		if (result == 0 && recover_session(&session, is_ours, notices, err) == 0)
			continue;
		error_add_prefix(err, "cannot recover the interrupted commit of session %s", *name);
		if (is_ours)
			return -1;
		strings_add(notices, err->message);
	}
	return 0;
}

#include "commit/hand_over.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "baseline/baseline.h"
#include "baseline/deferred.h"
#include "commit/branch/record.h"
#include "git/pin.h"
#include "git/refs/start.h"
#include "overlay/marks.h"

/* In the undo record. For each repository N it has the work taken, and the start's index before. */
#define HANDED_DIR "running"
#define STAGED "handed"

int hand_over_check(const struct transaction *commit, struct error *err)
{
	const struct session *moment = commit->session;

	ARRAY_EACH(update, &commit->updates) {
		if (!moment->running || update->repository < moment->running->repositories.count)
			continue;
		(void)error_refuse(err,
				   "nothing was committed: the work in %s can only be taken once "
				   "the command has ended",
				   update_repository(commit, update)->git_dir);
		return error_hint(err, "until then, name the other paths after --");
	}
	return 0;
}

static int hand_over_deferred(const struct transaction *commit, struct error *err)
{
	const struct session *moment = commit->session;
	AUTO(deferred) struct deferred deferred = {0};

	if (deferred_load(&deferred, moment->running, err) < 0 ||
	    deferred_load(&deferred, moment, err) < 0)
		return -1;
	ARRAY_EACH(step, &commit->steps)
		if (!(step->flags & (STEP_LOCK | STEP_INDEX | STEP_FOREVER | STEP_NOTE)))
			strings_add(&deferred.deleted_if_absent, step->path);
	return deferred_save(&deferred, moment->running, err);
}

/*
 * Settling drops the base of a path that is no change. But the run's logs do not know what an
 * earlier commit has done to the host, so those bases must last.
 */
static int hand_over_baseline(const struct session *moment, struct error *err)
{
	AUTO(baseline) struct baseline earlier = {0};
	AUTO(baseline) struct baseline now = {0};

	if (baseline_load(&earlier, moment->running, BASELINE_FILE, err) < 0 ||
	    baseline_load(&now, moment, BASELINE_FILE, err) < 0)
		return -1;
	ARRAY_EACH(row, &earlier) {
		struct baseline_row *later = baseline_find_row(&now, row->base.path);
		bool was_committed = row->kind == ROW_BASE &&
				     (row->origin == ORIGIN_COMMIT || row->origin == ORIGIN_MERGE);

		row->is_covered = false;
		if (was_committed && later && later->kind == ROW_NAME_ONLY)
			*later = *row;
		else if (!was_committed)
			row->kind = ROW_DELETED;
	}
	return baseline_save(&earlier, &now, moment->running, BASELINE_FILE, err);
}

/* It arrives whole. If there is no regular file to copy, an empty directory says so. */
static int copy_index(const struct session *session, const char *from, const char *to)
{
	struct entry entry;

	if (remove_tree(session->fd, STAGED) < 0 || fs_stat(AT_FDCWD, from, &entry) < 0)
		return -1;
	if (!S_ISREG(entry.mode))
		return mkdirat(session->fd, to, 0700);
	if (copy_entry(AT_FDCWD, from, session->fd, STAGED, &entry) < 0)
		return -1;

	AUTO(fd) int copy = fs_open_file(session->fd, STAGED);

	return copy < 0 || fsync(copy) < 0 ? -1 : renameat(session->fd, STAGED, session->fd, to);
}

/* The command has an index of its own above the pin's, so it sees nothing of this. */
static int set_start_index(const struct session *session, size_t index, const char *from,
			   struct error *err)
{
	const struct repository *repository = &session->repositories.items[index];
	AUTO(mem) char *path = path_join(repository->git_dir, "index");

	if (remove_tree(session->fd, PIN_STAGED) < 0 || copy_index(session, from, PIN_STAGED) < 0)
		return error_errno(err, "cannot copy %s", from);
	if (unlinkat(session->fd, PIN_STAGED, AT_REMOVEDIR) == 0 &&
	    marks_make_whiteout(session->fd, PIN_STAGED) < 0)
		return error_errno(err, "cannot write to %s", session->path);
	return pin_replace(session, repository, path, PIN_STAGED, err);
}

/* A stash entry is known by its commit, whatever the start has. */
static int move_start(const struct session *session, size_t index, const struct git_work *work,
		      bool back, struct error *err)
{
	AUTO(git_moves) struct git_moves moves = {0};

	ARRAY_EACH(move, &work->moves)
		if (!git_move_is_stash(move))
			git_moves_add(&moves, move->name, back ? move->new : move->old,
				      back ? move->old : move->new, NULL);
	return start_move(session, index, &moves, err);
}

static char *handed_file(const char *dir, size_t index, const char *kind)
{
	return text_format("%s/" HANDED_DIR "/%zu.%s", dir, index, kind);
}

/* What was taken is the session's start from now on, and only what comes after it is work. */
static int hand_over_work(const struct transaction *commit, size_t index, struct error *err)
{
	const struct session *moment = commit->session;
	const struct repository *repository = &moment->repositories.items[index];
	AUTO(git_work) struct git_work work = {0};
	AUTO(mem) char *taken = handed_file(commit->dir, index, "work");
	AUTO(mem) char *old_index = handed_file(commit->dir, index, "index");
	AUTO(mem) char *pinned = pin_index_path(moment, repository);
	AUTO(mem) char *path = path_join(repository->git_dir, "index");
	AUTO(mem) char *own = repository_path_in(moment, repository, "upper", path);
	int found = git_work_load(&work, moment, index, err);

	if (found <= 0 || work.damage)
		return found < 0 ? -1 : 0;
	if (git_work_save(&work, moment, taken, err) < 0 ||
	    move_start(moment->running, index, &work, false, err) < 0)
		return -1;
	if (text_equal(work.before.index, work.after.index))
		return 0;
	bool is_kept = git_dir_has(moment->fd, old_index);

	if (failure_check(err) < 0)
		return -1;
	if (!is_kept && copy_index(moment, pinned, old_index) < 0)
		return error_errno(err, "cannot copy %s", pinned);
	return set_start_index(moment->running, index, own, err);
}

int hand_over(const struct transaction *commit, struct error *err)
{
	const struct session *moment = commit->session, *running = moment->running;
	bool is_to_branch = branch_record_exists(moment, commit->dir);
	AUTO(fd) int handed = fs_make_dirs(commit->fd, HANDED_DIR, 0700);

	if (handed < 0)
		return error_errno(err, "cannot write to %s", moment->path);
	if (failure_check(err) < 0 || hand_over_deferred(commit, err) < 0 ||
	    hand_over_baseline(moment, err) < 0)
		return -1;
	ARRAY_EACH(update, &commit->updates)
		if (!is_to_branch && hand_over_work(commit, update->repository, err) < 0)
			return -1;

	if (failure_check(err) < 0)
		return -1;

	AUTO(fd) int commits = fs_make_dirs(running->fd, "commits", 0700);

	if (commits < 0 || fsync(handed) < 0 || fsync(commit->fd) < 0 || fsync(running->fd) < 0 ||
	    renameat(moment->fd, commit->dir, running->fd, commit->dir) < 0 || fsync(commits) < 0)
		return error_errno(err, "cannot write to %s", running->path);
	return 0;
}

bool hand_over_was_made(const struct session *session, const char *dir)
{
	AUTO(mem) char *handed = path_join(dir, HANDED_DIR);

	return git_dir_has(session->fd, handed);
}

int hand_over_made_tip(const struct session *session, const char *tip, struct error *err)
{
	struct session lasting = *session_lasting(session);
	int number = journal_latest(session, err);

	for (; number > 0; number--) {
		AUTO(mem) char *dir = text_format("commits/%d", number);
		AUTO(transaction) struct transaction commit = transaction_new(&lasting, dir, NULL);

		if (!hand_over_was_made(&lasting, dir) || !branch_record_exists(&lasting, dir))
			continue;
		if (journal_load(&commit, JOURNAL_APPLIED, err) < 0)
			return -1;
		ARRAY_EACH(update, &commit.updates)
			ARRAY_EACH(move, &update->moves)
				if (text_equal(move->new, tip))
					return 1;
	}
	return number < 0 ? -1 : failure_check(err);
}

static int take_back_work(const struct session *session, const char *dir, size_t index,
			  struct error *err)
{
	AUTO(git_work) struct git_work work = {0};
	AUTO(mem) char *taken = handed_file(dir, index, "work");
	AUTO(mem) char *old_index = handed_file(dir, index, "index");
	AUTO(mem) char *from = path_join(session->path, old_index);
	int found = git_work_load_from(&work, session, taken, err);

	if (found <= 0 || move_start(session, index, &work, true, err) < 0)
		return found == 0 ? 0 : -1;
	return git_dir_has(session->fd, old_index) ? set_start_index(session, index, from, err)
						   : failure_check(err);
}

int hand_over_revert(const struct transaction *undo, const char *dir, struct error *err)
{
	const struct session *session = undo->session;

	ARRAY_EACH(update, &undo->updates)
		if (take_back_work(session, dir, update->repository, err) < 0)
			return -1;
	/* The work of a run that has ended was read against the other start. */
	if (undo->updates.count > 0 && session->state != SESSION_RUNNING)
		return git_work_settle_from(session, 0, err);
	return 0;
}

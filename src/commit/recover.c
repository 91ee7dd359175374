/* Finds the transactions that were interrupted, and ends them. */
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/path.h"
#include "base/progress.h"
#include "commit/commit.h"
#include "commit/finish.h"
#include "session/moment.h"

static int recover_transaction(struct session *session, const char *dir, struct strings *notices,
			       struct error *err)
{
	AUTO(progress) struct progress progress = progress_begin("recovering");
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
		return finish_clear_away(session, dir, err);
	if ((applied ? finish_forward(&transaction, err) : finish_roll_back(&transaction, err)) < 0)
		return -1;
	strings_take(notices, text_format("an interrupted %s of session %s was %s", what,
					  session->name, applied ? "finished" : "rolled back"));
	return 0;
}

/* rest is ID/commits/N. */
static int recover_in_moment(struct session *session, const char *rest, struct strings *notices,
			     struct error *err)
{
	AUTO(mem) char *id = text_copy_n(rest, strcspn(rest, "/"));
	const char *dir = path_below(rest, id);
	int found = moment_open(session, id, err);

	if (found <= 0)
		return found < 0 ? -1 : session_damaged(session, MOMENTS_DIR, err);
	return session_load(session, err) < 0 ? -1
					      : recover_transaction(session, dir, notices, err);
}

static int recover_session(struct session *session, bool wait, struct strings *notices,
			   struct error *err)
{
	AUTO(fd) int lock = transaction_lock(session, wait ? LOCK_EX : LOCK_EX | LOCK_NB);
	AUTO(mem) char *mark = path_join(PENDING_DIR, session->name);
	AUTO(bytes) struct bytes dir = {0};

	if (lock < 0)
		return errno == EAGAIN ? 0
				       : error_errno(err, "cannot lock session %s", session->name);
	if (fs_read_link(session->store->fd, mark, &dir) < 0)
		return errno == ENOENT ? 0 : error_errno(err, "cannot read %s", mark);
	if (session_load(session, err) < 0)
		return -1;
	const char *in_moments = text_after(bytes_text(&dir), MOMENTS_DIR "/");

	if (in_moments)
		return recover_in_moment(session, in_moments, notices, err);
	return recover_transaction(session, bytes_text(&dir), notices, err);
}

int commit_can_undo(const struct session *session, struct error *err)
{
	int latest = journal_latest(session, err);

	return latest < 0 ? -1 : latest > 0;
}

bool commit_is_interrupted(const struct session *session)
{
	AUTO(mem) char *mark = path_join(PENDING_DIR, session->name);
	struct entry entry;

	if (fs_stat(session->store->fd, mark, &entry) == 0)
		return entry.mode != 0;
	failure_note_read(mark);
	return true;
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

	bool met_fault = false;

	if (fs_list(pending, &names) < 0)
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
		met_fault |= err->code && !fs_is_missing(err->code);
	}
	return met_fault;
}

#include "commit/expire.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/open_files.h"
#include "base/path.h"
#include "base/progress.h"
#include "commit/commit.h"
#include "commit/finish.h"
#include "commit/slots.h"
#include "git/checkout/cache_expire.h"
#include "session/size.h"

#define DISCARD_AGE (SECOND * 24 * 3600)

struct expiry_candidate {
	const char *name;
	int64_t changed;
};

/* The room for undo records. Newer sessions come first. */
struct room {
	uint64_t used;
	bool has_older; /* another session comes after this one */
};

/* Gives whether any file that one commit replaced holds, or may yet get, writes of the host's. */
static bool find_late_writes(struct session *session, const char *dir, struct strings *notices)
{
	AUTO(transaction) struct transaction commit = transaction_new(session, dir, notices);
	AUTO(mem) char *path = path_join(dir, SLOTS_DIR);
	AUTO(fd) int slots = fs_open_dir(session->fd, path);
	char slot[SLOT_NAME_SIZE];
	struct error err;
	struct entry held;
	bool found = false;

	int loaded = could_read(slots, path) ? journal_load(&commit, JOURNAL_APPLIED, &err) : 0;

	if (loaded < 0)
		failure_note_fault(&err);
	if (loaded <= 0)
		return false;
	ARRAY_EACH(step, &commit.steps) {
		/*
		 * A file that has another name has lost nothing. A copy from another mount has no
		 * writer.
		 */
		if (!S_ISREG(step->old.mode) || commit.nearby[step->layer])
			continue;
		if (!could_read(fs_stat(slots, slot_name(&commit, step, slot), &held), path) ||
		    held.links != 1)
			continue;

		bool was_written_to = held.size != step->old.size || held.mtime != step->old.mtime;

		if (!was_written_to && !open_files_include(slots, slot, OPEN_FOR_WRITING))
			continue;
		strings_take(notices,
			     text_format("a program went on writing to the %s that session %s "
					 "replaced; that version never expires: %s/%s/%s",
					 step->path, session->name, session->path, path, slot));
		found = true;
	}
	return found;
}

/* Gives 1 or 0. */
static int has_late_writes(struct session *session, struct strings *notices, struct error *err)
{
	int latest = journal_latest(session, err);
	bool found = false;

	for (int number = latest; number > 0; number--) {
		AUTO(mem) char *dir = text_format("commits/%d", number);

		found |= find_late_writes(session, dir, notices);
	}
	return latest < 0 || failure_check(err) < 0 ? -1 : found;
}

int expire_now(struct session *session, struct strings *notices, struct error *err)
{
	AUTO(strings) struct strings where = {0};
	int latest = journal_latest(session, err);
	int late =
		latest > 0 && session->layout.workspace ? has_late_writes(session, &where, err) : 0;
	bool is_half_made = latest > 0 && commit_is_interrupted(session);

	if (latest < 0 || late < 0 || (is_half_made && failure_check(err) < 0))
		return -1;
	if (is_half_made || late) {
		AUTO(mem) char *kept = finish_rescue(session, "commits", err);

		if (!kept)
			return -1;
		strings_take(notices,
			     text_format("%s; the files that session %s replaced are kept in %s",
					 is_half_made
						 ? "a commit could not be rolled back"
						 : "a program went on writing to a replaced file",
					 session->name, kept));
	}
	return session_remove(session, err);
}

static const char *why_expired(const struct session *session, bool has_commits,
			       const struct expiry *expiry, struct room *room)
{
	int64_t age = clock_now() - session->changed;

	bool is_past_kept_age = expiry->kept_age >= 0 && age >= expiry->kept_age;
	bool holds_only_a_discard = session->state == SESSION_DISCARDED && !has_commits;

	if (!session_is_held(session))
		return session->state == SESSION_KEPT && is_past_kept_age ? "kept for too long"
									  : NULL;
	if (age >= expiry->undo_age || (holds_only_a_discard && age >= DISCARD_AGE))
		return "too old to undo";

	bool is_spared = text_equal(session->name, expiry->spare);

	/* Nothing would depend on its size, which takes a walk of all its files. */
	if (is_spared && !room->has_older)
		return NULL;

	uint64_t size = size_of_session(session);

	if (room->used + size > expiry->undo_size && !is_spared)
		return "beyond undo-size";
	room->used += size;
	return NULL;
}

static int newest_first(const void *a, const void *b)
{
	int64_t left = ((const struct expiry_candidate *)a)->changed,
		right = ((const struct expiry_candidate *)b)->changed;

	return left > right ? -1 : left < right;
}

/* Expiry passes over a session that is damaged or has just gone. Only a fault stops it. */
static int pass_over(const struct error *err)
{
	return fs_is_fault(err->code) ? -1 : 0;
}

static int expire_one(struct session *session, const struct expiry *expiry, struct room *room,
		      struct removals *removed, struct strings *notices, struct error *err)
{
	int locked = session_try_lock(session, err);

	if (locked <= 0 || session_load(session, err) < 0)
		return locked == 0 ? 0 : pass_over(err);
	if (commit_is_interrupted(session))
		return 0;

	int latest = journal_latest(session, err);
	const char *reason = latest < 0 ? NULL : why_expired(session, latest > 0, expiry, room);

	if (latest < 0 || failure_check(err) < 0)
		return -1;
	if (!reason ||
	    (expiry->workspace && !text_equal(expiry->workspace, session->layout.workspace)))
		return 0;
	if (session_check_not_lent(session, err) < 0)
		return err->code == EBUSY ? 0 : -1;

	int late = has_late_writes(session, notices, err);

	if (late != 0)
		return late < 0 ? -1 : 0;
	uint64_t size = expiry->dry_run ? size_of_session(session) : 0;

	if (!expiry->dry_run && session_remove(session, err) < 0)
		return -1;
	*ARRAY_PUSH(removed) =
		(struct removal){text_format("%s (%s)", session->name, reason), size};
	return 0;
}

int expire_sessions(const struct store *store, const struct expiry *expiry,
		    struct removals *removed, struct strings *notices, struct error *err)
{
	AUTO(progress) struct progress progress = progress_begin("removing old sessions");
	AUTO(strings) struct strings names = {0};
	struct room room = {0};
	size_t count = 0;

	if (store_list(store, &names, err) < 0)
		return -1;

	AUTO(mem)
	struct expiry_candidate *candidates = mem_zeroed(names.count, sizeof(*candidates));

	ARRAY_EACH(name, &names) {
		AUTO(session) struct session session = SESSION_INIT;

		if (session_open(&session, store, *name, err) < 0 ||
		    session_load(&session, err) < 0) {
			if (pass_over(err) < 0)
				return -1;
		} else if (session_is_held(&session) || expiry->kept_age >= 0) {
			candidates[count++] = (struct expiry_candidate){*name, session.changed};
		}
	}
	mem_sort(candidates, count, sizeof(*candidates), newest_first);
	for (size_t i = 0; i < count; i++) {
		AUTO(session) struct session session = SESSION_INIT;

		room.has_older = i + 1 < count;

		int result = session_open(&session, store, candidates[i].name, err) < 0
				     ? pass_over(err)
				     : expire_one(&session, expiry, &room, removed, notices, err);

		if (result < 0)
			return -1;
	}
	if (!expiry->workspace && cache_expire(store, expiry->undo_size ? expiry->undo_age : 0,
					       expiry->dry_run, removed, err) < 0)
		return -1;
	return expiry->dry_run ? 0 : store_empty_trash(store, err);
}

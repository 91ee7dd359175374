/*
 * A rename changes ctime, and a commit changes more. The baseline follows, but only to versions
 * that ephemeral itself put there: an edit made between a crash and its recovery stays a conflict.
 */
#include <string.h>

#include "base/failure.h"
#include "base/path.h"
#include "baseline/baseline.h"
#include "baseline/texts.h"
#include "commit/transaction.h"
#include "overlay/marks.h"

/* Gives whether the host's version at the step's path is still the one expected. */
static bool host_has(struct transaction *transaction, const struct step *step,
		     const struct entry *expected, struct cursor *cursor, struct version *host)
{
	int dir = step_open_parent(transaction, step, cursor);

	return could_read(version_find(host, dir, step_name(transaction, step)), step->path) &&
	       entry_same_version(&host->entry, expected);
}

static bool has_base(const struct step *step)
{
	return !(step->flags & (STEP_LOCK | STEP_INDEX));
}

static int save(const struct transaction *transaction, const struct baseline *baseline,
		struct baseline *updates, struct error *err)
{
	baseline_sort(updates);
	if (failure_check(err) < 0)
		return -1;
	return baseline_save(baseline, updates, transaction->session, BASELINE_FILE, err);
}

/*
 * After a merge the session keeps its own text, so that text becomes the base of its further edits;
 * or the hunks of it that were taken. If no such text can be had, the old base stays.
 */
static void advance_merged(const struct transaction *transaction, const struct step *step,
			   struct texts *texts, struct baseline *updates)
{
	AUTO(fd) int upper = session_open_layer(transaction->session, (size_t)step->layer, "upper");
	AUTO(bytes) struct bytes taken = {0};
	const char *path = step_relative(transaction, step);
	struct base base = {.path = step->path};

	if (fs_stat(upper, path, &base.entry) < 0) {
		if (!fs_is_missing(errno))
			failure_note_read(step->path);
		return;
	}
	if (step->flags & STEP_SPLIT) {
		base.has_hash = true;
		memcpy(base.hash, step->hash + HASH_SIZE, HASH_SIZE);
		if (!texts_find(texts, &base, &taken))
			return;
		base.entry.size = taken.size;
	} else {
		texts_add_file(texts, &base, upper, path);
		/* The session's own file is always within reach, and it stands still. */
		if (!base.has_hash)
			failure_note_read(step->path);
	}
	base.entry = (struct entry){.mode = base.entry.mode, .size = base.entry.size};
	*ARRAY_PUSH(updates) = (struct baseline_row){.base = base, .origin = ORIGIN_MERGE};
}

/*
 * A whole commit recorded no bases, and the host may have changed since. But its session has stood
 * still, and has what the step wrote.
 */
static void hash_from_session(const struct transaction *transaction, const struct step *step,
			      struct base *base)
{
	AUTO(fd) int upper = session_open_layer(transaction->session, (size_t)step->layer, "upper");
	const char *path = step_relative(transaction, step);

	if (step->new.mode && could_read(fs_stat(upper, path, &base->entry), step->path))
		base_add_hash(base, upper, path);
	base->entry = step->new;
}

/* A few such files are settings, as .env is, and git has no copy of them. Many are a build's
 * output. */
static bool writes_few_ignored(const struct transaction *transaction)
{
	const size_t few = 100;
	size_t count = 0;

	ARRAY_EACH(step, &transaction->steps)
		count += (step->flags & STEP_IGNORED) != 0;
	return count <= few;
}

/* A running command goes on from its own copy, so the user's next edit needs a merge. */
static bool needs_text(const struct transaction *transaction, const struct step *step,
		       bool has_few_ignored)
{
	if (step->flags & STEP_SPLIT)
		return true;
	if (step->flags & STEP_IGNORED)
		return has_few_ignored;
	return transaction->session->running && !(step->flags & STEP_FOREVER);
}

/* Unless texts is NULL, the text is kept there. */
static struct base base_after_commit(struct transaction *transaction, const struct step *step,
				     struct texts *texts, struct cursor *cursor)
{
	struct base base = {.path = step->path, .entry = step->new};
	struct version host;
	bool is_as_written = host_has(transaction, step, &step->new, cursor, &host);

	if (!transaction->is_partial) {
		hash_from_session(transaction, step, &base);
		if (is_as_written && base_has_same_content(&base, host))
			base.entry = host.entry;
	} else if (is_as_written) {
		base.entry = host.entry;
		if (texts)
			texts_add_file(texts, &base, host.dir, host.path);
		else
			base_add_hash(&base, host.dir, host.path);
	}
	return base;
}

int update_baseline_after_commit(struct transaction *transaction, struct error *err)
{
	AUTO(baseline) struct baseline baseline = {0};
	AUTO(baseline) struct baseline updates = {0};
	AUTO(cursor) struct cursor cursor = CURSOR_AT(-1);
	AUTO(texts) struct texts texts = {.session = transaction->session};
	bool has_few_ignored = writes_few_ignored(transaction);

	if (baseline_load(&baseline, transaction->session, BASELINE_FILE, err) < 0)
		return -1;
	baseline_set_covered(&baseline, &transaction->uncovered, false);
	ARRAY_EACH(step, &transaction->steps) {
		if (step->flags & STEP_MERGED)
			advance_merged(transaction, step, &texts, &updates);
		if (!has_base(step) || (step->flags & STEP_MERGED))
			continue;

		const struct baseline_row *old = baseline_find_row(&baseline, step->path);
		struct texts *kept = needs_text(transaction, step, has_few_ignored) ? &texts : NULL;

		*ARRAY_PUSH(&updates) = (struct baseline_row){
			.base = base_after_commit(transaction, step, kept, &cursor),
			.origin = ORIGIN_COMMIT,
			.is_covered = old && old->is_covered && (step->flags & STEP_IN_PLACE)};
	}
	if (save(transaction, &baseline, &updates, err) < 0)
		return -1;

	AUTO(mem) char *written = path_join(transaction->dir, WRITTEN_FILE);

	return baseline_save(&(struct baseline){0}, &updates, transaction->session, written, err);
}

/* While the host lacked the path, the session needed no whiteout for it, and may have lost that. */
static int delete_again(const struct transaction *transaction, const struct step *step)
{
	AUTO(fd) int root = session_open_layer(transaction->session, (size_t)step->layer, "upper");
	AUTO(fd) int upper = fs_open_parent(root, step_relative(transaction, step));

	if (upper < 0)
		return fs_is_missing(errno) ? 0 : -1;
	return marks_make_whiteout(upper, step_name(transaction, step));
}

/* The version from before the commit is back, under a new inode or ctime. */
static void follow_restored(struct base *base, const struct step *step, const struct entry *host)
{
	if (step->flags & STEP_MERGED) {
		/* An unknown base can be merged only with the version that its entry names. */
		if (base->is_unknown)
			base->entry = *host;
	} else if (step->flags & STEP_CONFLICTED) {
		return; /* that version never was the base */
	} else if (host->mode == base->entry.mode) {
		base->entry = *host;
	} else if (S_ISDIR(host->mode) && S_ISDIR(base->entry.mode)) {
		base->entry = (struct entry){
			.mode = base->entry.mode, .inode = host->inode, .btime = host->btime};
	}
}

/* A run since the commit may have dropped the names that a covered directory needs again. */
static void restore_known_names(const struct baseline *before, const struct baseline *baseline,
				struct baseline *updates)
{
	baseline_sort(updates);

	AUTO(baseline) struct baseline names = {0};

	ARRAY_EACH(row, before) {
		const char *path = row->base.path;
		bool is_gone =
			!baseline_find_row(baseline, path) && !baseline_find_row(updates, path);

		if (row->kind == ROW_NAME_ONLY && is_gone)
			*ARRAY_PUSH(&names) = *row;
	}
	ARRAY_EACH(row, &names)
		*ARRAY_PUSH(updates) = *row;
}

int update_baseline_after_undo(struct transaction *transaction, struct error *err)
{
	AUTO(mem) char *commit = path_parent(transaction->dir);
	AUTO(mem) char *file = path_join(commit, BASELINE_FILE);
	AUTO(baseline) struct baseline baseline = {0};
	AUTO(baseline) struct baseline before = {0};
	AUTO(baseline) struct baseline updates = {0};
	AUTO(cursor) struct cursor cursor = CURSOR_AT(-1);

	if (baseline_load(&baseline, transaction->session, BASELINE_FILE, err) < 0 ||
	    baseline_load(&before, transaction->session, file, err) < 0)
		return -1;
	baseline_set_covered(&baseline, &transaction->uncovered, true);
	ARRAY_EACH(step, &transaction->steps) {
		/* Only a whole commit moves a directory, and that leaves the baseline as it is. */
		if (!has_base(step) || (step->flags & STEP_TRAVELS))
			continue;

		const struct baseline_row *old = baseline_find_row(&before, step->path);
		struct baseline_row *row = ARRAY_PUSH(&updates);
		struct version host;

		/* A running session still has the whiteout, or has it deferred. */
		if (!step->old.mode && !(step->flags & STEP_CONFLICTED) &&
		    transaction->session->state != SESSION_RUNNING &&
		    delete_again(transaction, step) < 0)
			return error_errno(err,
					   "cannot give the deletion of %s back to the session",
					   step->path);
		*row = old ? *old
			   : (struct baseline_row){.base.path = step->path, .kind = ROW_DELETED};
		if (host_has(transaction, step, &step->new, &cursor, &host))
			follow_restored(&row->base, step, &host.entry);
	}
	restore_known_names(&before, &baseline, &updates);
	return save(transaction, &baseline, &updates, err);
}

int update_baseline_after_rollback(struct transaction *transaction, struct error *err)
{
	AUTO(baseline) struct baseline baseline = {0};
	AUTO(cursor) struct cursor cursor = CURSOR_AT(-1);

	if (baseline_load(&baseline, transaction->session, BASELINE_FILE, err) < 0)
		return -1;
	ARRAY_EACH(step, &transaction->steps) {
		struct base *base = baseline_find(&baseline, step->path);

		struct version host;

		if (!base || !entry_is_untouched(&base->entry, &step->old))
			continue;
		if (host_has(transaction, step, &step->old, &cursor, &host))
			base->entry.ctime = host.entry.ctime;
	}
	return save(transaction, &baseline, &(struct baseline){0}, err);
}

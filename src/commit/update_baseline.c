/*
 * A rename changes ctime, and a commit changes more. The baseline follows, but only to versions
 * that ephemeral itself put there: an edit made between a crash and its recovery stays a conflict.
 */
#include <string.h>

#include "base/failure.h"
#include "base/path.h"
#include "baseline/texts.h"
#include "commit/transaction.h"
#include "overlay/marks.h"

/* The host's entry for a step, if it is still the version expected. */
struct host_entry {
	int dir;
	const char *name;
	struct entry entry;
	bool as_expected;
};

static struct host_entry look(struct transaction *transaction, const struct step *step,
			      const struct entry *expected, struct cursor *cursor)
{
	struct host_entry found = {.dir = step_open_parent(transaction, step, cursor),
				   .name = step_name(transaction, step)};

	found.as_expected = could_read(fs_stat(found.dir, found.name, &found.entry), step->path) &&
			    entry_same_version(&found.entry, expected);
	return found;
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
 * The session keeps its own text, so its further edits are measured against that, or against the
 * hunks of it that were taken. Without such a text the old base stays, and gives the rest too.
 */
static void advance_merged(const struct transaction *transaction, const struct step *step,
			   struct texts *texts, struct baseline *updates)
{
	AUTO(fd) int upper = session_open_layer(transaction->session, (size_t)step->layer, "upper");
	AUTO(bytes) struct bytes taken = {0};
	const char *path = step_relative(transaction, step);
	struct base base = {.path = step->path, .flags = BASE_MERGED};

	if (fs_stat(upper, path, &base.entry) < 0) {
		if (!fs_is_missing(errno))
			failure_note_read(step->path);
		return;
	}
	if (step->flags & STEP_SPLIT) {
		base.flags |= BASE_HASHED;
		memcpy(base.hash, step->hash + HASH_SIZE, HASH_SIZE);
		if (!texts_find(texts, &base, &taken))
			return;
		base.entry.size = taken.size;
	} else {
		texts_add_file(texts, &base, upper, path);
		/* The session's own file is always within reach, and it stands still. */
		if (!(base.flags & BASE_HASHED))
			failure_note_read(step->path);
	}
	base.entry = (struct entry){.mode = base.entry.mode, .size = base.entry.size};
	*ARRAY_PUSH(updates) = base;
}

/*
 * A whole commit recorded no bases, and the host may have changed since. But its session has stood
 * still, and has what the step wrote.
 */
static void hash_from_session(const struct transaction *transaction, const struct step *step,
			      const struct host_entry *found, struct base *base)
{
	AUTO(fd) int upper = session_open_layer(transaction->session, (size_t)step->layer, "upper");
	const char *path = step_relative(transaction, step);

	if (step->new.mode && could_read(fs_stat(upper, path, &base->entry), step->path))
		base_add_hash(base, upper, path);
	base->entry = step->new;
	if (found->as_expected &&
	    base_has_same_content(base, found->dir, found->name, &found->entry))
		base->entry = found->entry;
}

int update_baseline_after_commit(struct transaction *transaction, struct error *err)
{
	AUTO(baseline) struct baseline baseline = {0};
	AUTO(baseline) struct baseline updates = {0};
	AUTO(cursor) struct cursor cursor = CURSOR_AT(-1);
	AUTO(texts) struct texts texts = {.session = transaction->session};

	if (baseline_load(&baseline, transaction->session, BASELINE_FILE, err) < 0)
		return -1;
	baseline_set_covering(&baseline, &transaction->unsealed, false);
	ARRAY_EACH(step, &transaction->steps) {
		if (step->flags & STEP_MERGED)
			advance_merged(transaction, step, &texts, &updates);
		if (!has_base(step) || (step->flags & STEP_MERGED))
			continue;

		struct host_entry found = look(transaction, step, &step->new, &cursor);
		const struct base *old = baseline_find(&baseline, step->path);
		struct base *base = ARRAY_PUSH(&updates);

		*base = (struct base){
			.path = step->path, .entry = step->new, .flags = BASE_COMMITTED};
		if (old && (step->flags & STEP_IN_PLACE))
			base->flags |= old->flags & BASE_COVERING;
		if (!transaction->is_partial)
			hash_from_session(transaction, step, &found, base);
		if (!transaction->is_partial || !found.as_expected)
			continue;
		base->entry = found.entry;
		if (step->flags & STEP_SPLIT)
			texts_add_file(&texts, base, found.dir, found.name);
		else
			base_add_hash(base, found.dir, found.name);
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
	baseline_set_covering(&baseline, &transaction->unsealed, true);
	ARRAY_EACH(step, &transaction->steps) {
		if (!has_base(step))
			continue;

		struct host_entry found = look(transaction, step, &step->new, &cursor);
		const struct base *old = baseline_find(&before, step->path);
		struct base *base = ARRAY_PUSH(&updates);

		if (!step->old.mode && !(step->flags & STEP_CONFLICTED) &&
		    delete_again(transaction, step) < 0)
			return error_errno(err,
					   "cannot give the deletion of %s back to the session",
					   step->path);
		*base = old ? *old : (struct base){.path = step->path, .flags = BASE_FORGET};
		/* An unsure base can be merged only with the one version of the host's that its
		 * entry names. That version is back now, under a new inode. */
		if ((step->flags & STEP_MERGED) && (base->flags & BASE_UNSURE) && found.as_expected)
			base->entry = found.entry;
		if (step->flags & (STEP_CONFLICTED | STEP_MERGED))
			continue;
		if (found.as_expected && found.entry.mode == base->entry.mode)
			base->entry = found.entry;
		else if (found.as_expected && S_ISDIR(found.entry.mode) &&
			 S_ISDIR(base->entry.mode))
			base->entry = (struct entry){.mode = base->entry.mode,
						     .inode = found.entry.inode,
						     .btime = found.entry.btime};
	}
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

		if (!base || !entry_same_version(&base->entry, &step->old) ||
		    base->entry.ctime != step->old.ctime)
			continue;

		struct host_entry found = look(transaction, step, &step->old, &cursor);

		if (found.as_expected)
			base->entry.ctime = found.entry.ctime;
	}
	return save(transaction, &baseline, &(struct baseline){0}, err);
}

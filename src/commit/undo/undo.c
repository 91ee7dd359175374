/* Turns the plan of an undo into a transaction. See commit/undo/undo.h. */
#include "commit/undo/undo.h"

#include <errno.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/progress.h"
#include "changes/selection.h"
#include "changes/units/file_units.h"
#include "commit/branch/record.h"
#include "commit/move/move.h"
#include "commit/slots.h"
#include "commit/stage_group.h"
#include "commit/transaction.h"
#include "git/index.h"
#include "git/objects.h"

enum {
	NAMED_AT_MOST = 10
};

/* What the steps of the undo's transaction are staged from. */
struct undo_sources {
	size_t *items; /* for each step, the index of its change; git's lock has none */
	size_t count, capacity;
	const struct undo *undo;
	int64_t now;
};

static void undo_sources_cleanup(struct undo_sources *sources)
{
	free(sources->items);
}

static void undo_cleanup(struct undo *undo)
{
	free(undo->takes_head);
	cursor_cleanup(&undo->host);
	cursor_cleanup(&undo->upper);
	selection_cleanup(&undo->selection);
	changes_cleanup(&undo->changes);
	baseline_cleanup(&undo->written);
	fd_cleanup(&undo->slots);
	transaction_cleanup(&undo->commit);
}

static int load_commit(struct undo *undo, struct error *err)
{
	struct transaction *commit = &undo->commit;
	const struct session *session = commit->session;
	AUTO(mem) char *slots = path_join(commit->dir, SLOTS_DIR);
	AUTO(mem) char *written = path_join(commit->dir, WRITTEN_FILE);
	int found = journal_load(commit, JOURNAL_APPLIED, err);

	if (found <= 0)
		return found < 0 ? -1 : session_damaged(session, commit->dir, err);
	/* The layers would have to change for that, and they are mounted. */
	if (session->state == SESSION_RUNNING && commit->run_started != session->started) {
		(void)error_set(
			err, "session %s is running, and its latest commit is from before this run",
			session->name);
		return error_hint(err, "end its command first");
	}
	undo->slots = fs_open_dir(session->fd, slots);
	if (undo->slots < 0 && errno != ENOENT)
		return error_errno(err, "cannot open %s/%s", session->path, slots);
	if (!commit->is_partial)
		return 0;
	if (baseline_load(&undo->written, session, written, err) < 0)
		return -1;
	if (undo->written.count > 0)
		return 0;
	/*
	 * That file is optional in format 1. Without it, the session's baseline has the same rows.
	 */
	baseline_cleanup(&undo->written);
	return baseline_load(&undo->written, session, BASELINE_FILE, err);
}

static int select_paths(struct undo *undo, const struct strings *paths, struct error *err)
{
	const struct changes *changes = &undo->changes;

	undo->selection = selection_new(changes, paths->count == 0);

	const char *unchanged = selection_try_paths(&undo->selection, paths);

	if (unchanged)
		return error_set(err, "the latest commit of session %s has nothing to undo at %s",
				 changes->session->name, changes_name_of(changes, unchanged));
	return selection_check_whole(&undo->selection, err);
}

/* Git may have pruned what the commit let go of. A record of format 1 need not have a copy. */
static int restore_objects(const struct undo *undo, const struct ref_update *update,
			   struct error *err)
{
	const struct session *session = undo->commit.session;
	AUTO(strings) struct strings ids = {0};

	git_moves_list_ids(&update->moves, &ids);

	int complete =
		objects_are_complete(session, update->repository, OBJECTS_OF_HOST, &ids, err);

	if (complete == 0 &&
	    objects_restore(session, update->repository, undo->commit.dir, err) < 0)
		return -1;
	if (complete == 0)
		complete = objects_are_complete(session, update->repository, OBJECTS_OF_HOST, &ids,
						err);
	if (complete != 0)
		return complete < 0 ? -1 : 0;
	(void)error_refuse(
		err, "nothing was undone: git has pruned the commits that a ref would go back to");
	return error_hint(err, "its files can still be undone, if you name them after --");
}

static int add_updates(struct transaction *transaction, struct undo *undo,
		       const struct commit_plan *plan, struct error *err)
{
	const struct session *session = transaction->session;

	ARRAY_EACH(repository, &undo->changes.repositories) {
		if (plan->fates[changes_item_of(&undo->changes, repository)] != FATE_WRITE)
			continue;
		if (undo->commit.run_started != session->started) {
			(void)error_refuse(
				err,
				"nothing was undone: session %s has run again since, on top of "
				"the git history that was committed",
				session->name);
			if (branch_record_exists(session, undo->commit.dir))
				return error_hint(
					err, "git can still delete the branch, or move it back");
			return error_hint(
				err, "its files can still be undone, if you name them after --");
		}
		if (undo->takes_head[repository - undo->changes.repositories.items] &&
		    transaction_lock_index(transaction, repository->index, err) < 0)
			return -1;

		struct ref_update *update = ARRAY_PUSH(&transaction->updates);

		update->repository = repository->index;
		ARRAY_EACH(ref, &repository->refs)
			git_moves_add_copy(&update->moves, &ref->move);
		if (restore_objects(undo, update, err) < 0)
			return -1;
	}
	return 0;
}

static int check_old_index(const struct undo *undo, const struct change *change, struct error *err)
{
	const struct transaction *commit = &undo->commit;
	AUTO(mem) char *git_dir = path_parent(change->path);
	AUTO(mem)
	char *old = text_format("%s/%s/" SLOTS_DIR "/%s", commit->session->path, commit->dir,
				change->stored_as);

	if (git_index_is_complete(git_dir, old))
		return 0;
	if (change->repository >= 0 &&
	    objects_restore(commit->session, (size_t)change->repository, commit->dir, err) < 0)
		return -1;
	if (git_index_is_complete(git_dir, old))
		return 0;
	return error_refuse(err,
			    "nothing was undone: git has pruned what was staged before the commit");
}

/* A program that had the file open went on writing to it, in the commit's slot. */
static bool was_written_in_slot(const struct change *change, const struct step *origin)
{
	return S_ISREG(change->upper.mode) && !(origin->flags & STEP_IN_PLACE) &&
	       (change->upper.size != origin->old.size || change->upper.mtime != origin->old.mtime);
}

static uint32_t flags_for(const struct change *change, const struct step *origin)
{
	if (!origin)
		return STEP_CONFLICTED;

	uint32_t flags = origin->flags & ~(uint32_t)STEP_WAS_MOVED;
	bool was_deleted_since = origin->new.mode && !change->host.mode;

	/* The result is not the version that the session's baseline knows. */
	if (change->merged)
		flags &= ~(uint32_t)STEP_MERGED;
	if (change->merged || was_deleted_since || was_written_in_slot(change, origin))
		flags |= STEP_CONFLICTED;
	/* A new directory stays if the user has put something in it; half a repository must not. */
	if (S_ISDIR(change->host.mode) && !change->upper.mode &&
	    !text_ends_with(change->path, "/.git"))
		flags |= STEP_IF_EMPTY;
	return flags;
}

static int add_step(struct transaction *transaction, struct undo_sources *sources,
		    const struct change *change, struct error *err)
{
	const struct step *origin = undo_step_of(sources->undo, change);

	struct step *step = transaction_add_step_for(transaction, change->path, change->layer,
						     flags_for(change, origin));

	while (sources->count + 1 < transaction->steps.count)
		(void)ARRAY_PUSH(sources);
	*ARRAY_PUSH(sources) = (size_t)(change - sources->undo->changes.items);
	step->old = change->host;
	step->new = change->upper;
	if (origin && (origin->flags & STEP_IN_PLACE)) {
		bytes_add(&step->attrs[0], origin->attrs[1].data, origin->attrs[1].size);
		bytes_add(&step->attrs[1], origin->attrs[0].data, origin->attrs[0].size);
	}
	if ((step->flags & STEP_INDEX) && step->new.mode)
		return check_old_index(sources->undo, change, err);
	return 0;
}

/* What a moved directory carries comes right after it, as in the commit. */
static int add_steps(struct transaction *transaction, struct undo_sources *sources,
		     const struct commit_plan *plan, struct error *err)
{
	AUTO(mem) const struct change **order = commit_plan_order(plan);

	for (const struct change **change = order; *change; change++) {
		const struct step *origin = undo_step_of(sources->undo, *change);
		uint32_t flags = origin ? origin->flags : 0;
		size_t count =
			flags & STEP_MOVED ? move_step_count(&sources->undo->commit, origin) : 1;

		if (flags & STEP_CARRIED)
			continue;
		for (size_t i = 0; i < count; i++)
			if (add_step(transaction, sources, *change + i, err) < 0)
				return -1;
	}
	return 0;
}

/*
 * A partial commit made what it wrote the session's base, so the session would follow whatever the
 * host does to an ignored directory that stays. Steps that swap nothing bring the old bases back.
 */
static void add_steps_for_bases(struct transaction *transaction, const struct undo *undo)
{
	if (!undo->commit.is_partial || transaction->is_partial)
		return;
	ARRAY_EACH(change, &undo->changes)
		if (change->hold == HOLD_IGNORED_DIRECTORY && undo_step_of(undo, change))
			transaction_add_step_for(transaction, change->path, change->layer,
						 STEP_CONFLICTED);
}

/*
 * A restored source file gets the undo's time, as it would from a checkout, since what was built
 * in between is newer than it. That takes a copy: the commit's slots stay as they are until the
 * undo is through. A file that has other names or a writer must remain the same file.
 */
static int stage(const struct transaction *transaction, const struct step *step, struct slot slot,
		 const void *context)
{
	const struct undo_sources *sources = context;
	const struct undo *undo = sources->undo;
	const struct change *change =
		&undo->changes.items[sources->items[step - transaction->steps.items]];
	const struct step *origin = undo_step_of(undo, change);
	if (!origin)
		return mkdirat(slot.dir, slot.name, 0777);

	struct version old = changes_version(&undo->changes, change, SIDE_SESSION);
	bool is_dir = S_ISDIR(old.entry.mode);

	bool keeps_time = step->flags & (STEP_IGNORED | STEP_INDEX | STEP_NOTE);
	bool may_have_writer =
		(origin->flags & STEP_CONFLICTED) || was_written_in_slot(change, origin);
	bool keeps_inode = keeps_time || old.entry.links > 1 || may_have_writer;
	bool can_be_linked = !is_dir && !old.content;

	if (keeps_inode && can_be_linked && linkat(old.dir, old.path, slot.dir, slot.name, 0) == 0)
		return 0;
	if (old.content || (!keeps_time && !is_dir))
		old.entry.mtime = sources->now;
	return version_copy(old, slot.dir, slot.name) < 0
		       ? -1
		       : stage_group(transaction, step, slot.dir, slot.name);
}

/* A sentence about a change that did not simply go back; or NULL. */
static char *describe_exception(const struct undo *undo, const struct change *change,
				enum fate fate)
{
	const struct changes *changes = &undo->changes;
	const struct step *origin = undo_step_of(undo, change);
	const char *name = changes_name(changes, change);

	if (fate == FATE_WRITE && change->merged)
		return text_format("your later edits to %s were kept", name);
	bool was_deleted_since = origin && !change->host.mode && origin->new.mode;

	if (fate == FATE_WRITE && was_deleted_since && S_ISREG(change->upper.mode))
		return text_format(
			"%s was deleted since; its version from before the commit is back", name);
	if (fate == FATE_WRITE || !selection_has(&undo->selection, change))
		return NULL;
	if (change->unit_length && !file_unit_starts_at(changes, change))
		return NULL;

	AUTO(mem)
	char *path = change->unit_length ? file_unit_path(change) : text_copy(change->path);

	if (change->hold == HOLD_IGNORED_DIRECTORY)
		return text_format("%s stays as it is, since it has changed and git ignores it: "
				   "build or install again",
				   changes_name_of(changes, path));
	bool is_in_cache = change->hold == HOLD_CACHE && change->ignored_from &&
			   change->path[change->ignored_from];
	bool is_mere_parent =
		S_ISDIR(change->host.mode) && !change->upper.mode && !change->unit_length;

	if (is_in_cache || is_mere_parent || change->git != GIT_NONE)
		return NULL;
	return text_format("%s stays as it is", changes_name_of(changes, path));
}

static void add_notices(const struct undo *undo, const struct commit_plan *plan,
			struct strings *notices)
{
	size_t count = 0;

	ARRAY_EACH(change, &undo->changes) {
		AUTO(mem)
		char *notice = describe_exception(undo, change, commit_plan_fate(plan, change));

		if (notice && count++ < NAMED_AT_MOST)
			strings_add(notices, notice);
	}
	if (count > NAMED_AT_MOST)
		strings_take(notices,
			     text_format("and %zu more like these", count - NAMED_AT_MOST));
	ARRAY_EACH(repository, &undo->changes.repositories) {
		if (plan->fates[changes_item_of(&undo->changes, repository)] == FATE_YIELD) {
			strings_add(notices, "git's refs, HEAD and index stay as they are");
			break;
		}
	}
}

/*
 * Whether the undo is partial. A path that was asked for and cannot go back does not make it so:
 * its old version is rescued instead.
 */
static bool leaves_unselected(const struct commit_plan *plan)
{
	for (size_t i = 0; i < changes_item_count(plan->selection->changes); i++)
		if (!plan->selection->chosen[i] && plan->fates[i] == FATE_LEAVE)
			return true;
	return false;
}

static int refuse_paths(const struct selection *selection, struct error *err)
{
	size_t count = 0;

	(void)error_refuse(err, "nothing was undone");
	ARRAY_EACH(change, selection->changes)
		if (selection_has(selection, change) && count++ < NAMED_AT_MOST)
			error_add_hint(err,
				       "%.300s stays as it is: it only goes back with a path that "
				       "was not named",
				       changes_name(selection->changes, change));
	return error_advise(err, "undo all of the commit:", "undo",
			    selection->changes->session->name, NULL);
}

/* Whether all that was named waits for something that was not, such as a rename's other half. */
static bool is_blocked_by_unselected(const struct commit_plan *plan)
{
	ARRAY_EACH(change, plan->selection->changes)
		if (selection_has(plan->selection, change) && change->hold)
			return false;
	return plan->counts[FATE_WRITE] + plan->counts[FATE_YIELD] == 0 && leaves_unselected(plan);
}

static int carry_out(struct undo *undo, const struct commit_plan *plan, struct strings *notices,
		     struct error *err)
{
	struct session *session = undo->commit.session;
	AUTO(mem) char *dir = path_join(undo->commit.dir, UNDO_DIR);
	AUTO(transaction) struct transaction transaction = transaction_new(session, dir, notices);
	AUTO(undo_sources) struct undo_sources sources = {.undo = undo, .now = clock_now()};
	AUTO(mem) char *rescued = NULL;

	transaction.is_partial = leaves_unselected(plan);
	strings_add_all(&transaction.uncovered, (const char *const *)undo->commit.uncovered.items);
	if (add_updates(&transaction, undo, plan, err) < 0 ||
	    undo_prepare_moved(undo, &transaction, plan, err) < 0 ||
	    add_steps(&transaction, &sources, plan, err) < 0)
		return -1;
	add_steps_for_bases(&transaction, undo);
	if (undo_rescue(undo, plan, transaction.is_partial, &rescued, err) < 0 ||
	    transaction_run(&transaction, stage, &sources, err) < 0) {
		/* An undo that is yet to be finished still needs the copies. */
		if (rescued && !commit_is_interrupted(session))
			best_effort(remove_tree(AT_FDCWD, rescued));
		return -1;
	}
	add_notices(undo, plan, notices);
	if (rescued)
		strings_take(notices, text_format("the versions that are not used are kept in %s, "
						  "until you delete that",
						  rescued));
	return transaction.is_partial;
}

int commit_undo(struct session *session, const struct commit_request *request,
		const struct strings *paths, struct strings *notices, struct error *err)
{
	AUTO(progress) struct progress progress = progress_begin("undoing");
	int latest = journal_latest(session, err);

	if (latest < 0)
		return -1;

	AUTO(mem) char *dir = text_format("commits/%d", latest);
	AUTO(undo)
	struct undo undo = {.commit = transaction_new(session, dir, notices),
			    .slots = -1,
			    .host = CURSOR_AT(-1),
			    .upper = CURSOR_AT(-1)};
	AUTO(commit_plan) struct commit_plan plan = {0};

	if (load_commit(&undo, err) < 0 || undo_find_changes(&undo, err) < 0 ||
	    select_paths(&undo, paths, err) < 0 ||
	    commit_plan(&plan, &undo.selection, request, err) < 0)
		return -1;
	if (is_blocked_by_unselected(&plan))
		return refuse_paths(&undo.selection, err);
	return carry_out(&undo, &plan, notices, err);
}

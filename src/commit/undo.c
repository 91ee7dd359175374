/* An undo is a transaction of its own, whose new versions are what the commit left in its slots. */
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/copy.h"
#include "base/failure.h"
#include "base/path.h"
#include "changes/baseline.h"
#include "changes/compare.h"
#include "commit/refs.h"
#include "commit/slots.h"
#include "commit/stage.h"
#include "commit/transaction.h"
#include "commit/undo_units.h"
#include "git/index.h"
#include "git/update.h"

enum {
	NAMED_IN_REFUSAL = 8
};

struct undoing {
	struct transaction *commit;
	int slots; /* the commit's */
	struct baseline baseline;
	struct cursor host, upper;
	int upper_layer;	/* of which upper.root is the upper directory */
	struct strings touched; /* by the user since */
	struct {
		size_t *items; /* for each of the undo's steps, the number of the commit's */
		size_t count, capacity;
	} origins;
	int64_t now;
};

static void undoing_cleanup(struct undoing *undoing)
{
	fd_cleanup(&undoing->slots);
	baseline_cleanup(&undoing->baseline);
	cursor_cleanup(&undoing->host);
	cursor_cleanup(&undoing->upper);
	fd_cleanup(&undoing->upper.root);
	strings_cleanup(&undoing->touched);
	free(undoing->origins.items);
}

/* The index of a repository that is carried as files, which any "git status" may rewrite. */
static bool is_refreshed_index(const struct transaction *commit, const struct step *step)
{
	if (!text_ends_with(step->path, "/.git/index"))
		return false;

	AUTO(mem) char *git_dir = path_parent(step->path);
	AUTO(mem) char *upper = session_layer_path(commit->session, (size_t)step->layer, "upper");
	AUTO(mem) char *ours = path_join(upper, step_relative(commit, step));
	AUTO(fd) int regular = fs_open_file(AT_FDCWD, ours);

	return could_read(regular, ours) && git_index_equal(git_dir, step->path, ours);
}

/* The session's directory that holds the step's path, borrowed. */
static int open_upper_parent(struct undoing *undoing, const struct step *step)
{
	struct cursor *upper = &undoing->upper;

	if (upper->root < 0 || undoing->upper_layer != step->layer) {
		cursor_cleanup(upper);
		fd_cleanup(&upper->root);
		upper->root =
			session_open_layer(undoing->commit->session, (size_t)step->layer, "upper");
		undoing->upper_layer = step->layer;
	}
	return cursor_parent(upper, step_relative(undoing->commit, step));
}

/* By content, not by time: what an undo takes away must be something that the session still has. */
static bool is_as_committed(struct undoing *undoing, const struct step *step, int dir,
			    const struct entry *host)
{
	const struct transaction *commit = undoing->commit;
	const char *name = step_name(commit, step);

	if (!entry_same_type(host, &step->new) || !host->mode)
		return entry_same_type(host, &step->new);
	if ((step->flags & STEP_INDEX) || is_refreshed_index(commit, step))
		return true; /* git rewrites it all the time; its entries were compared */
	if (S_ISDIR(host->mode))
		return !(step->flags & STEP_IN_PLACE) || host->mode == step->new.mode;
	if (step->flags & STEP_MERGED) {
		struct base merged = {.entry = step->new, .flags = BASE_HASHED};
		const struct base *base = baseline_find(&undoing->baseline, step->path);

		memcpy(merged.hash, step->hash, HASH_SIZE);
		return (!commit->is_partial || (base && !(base->flags & BASE_NAME_ONLY))) &&
		       base_has_same_content(&merged, dir, name, host);
	}
	if (commit->is_partial) {
		const struct base *base = baseline_find(&undoing->baseline, step->path);

		return base && (base->flags & BASE_COMMITTED) &&
		       base_still_holds(base, dir, name, host);
	}

	int upper = open_upper_parent(undoing, step);
	struct entry ours;

	return could_read(fs_stat(upper, name, &ours), step->path) &&
	       compare_entries(upper, dir, name, &ours, host) == 0;
}

/* What the user has changed since, where nothing is lost by leaving it so. */
static bool can_be_left(const struct step *step, const struct entry *host)
{
	return (step->flags & STEP_NOTE) || (!step->old.mode && (step->flags & STEP_IGNORED)) ||
	       (!step->old.mode && S_ISDIR(step->new.mode) && !host->mode) ||
	       (!step->new.mode &&S_ISDIR(step->old.mode) && S_ISDIR(host->mode));
}

static int check_old_index(const struct undoing *undoing, const struct step *step, const char *slot,
			   struct error *err)
{
	const struct transaction *commit = undoing->commit;
	AUTO(mem) char *git_dir = path_parent(step->path);
	AUTO(mem)
	char *old = text_format("%s/%s/" SLOTS_DIR "/%s", commit->session->path, commit->dir, slot);

	if (git_index_is_complete(git_dir, old))
		return 0;
	return error_refuse(err,
			    "nothing was undone: git has pruned what was staged before the commit");
}

static int add_reverse(struct transaction *undo, struct undoing *undoing, const struct step *step,
		       const struct entry *host, struct error *err)
{
	/* A new directory stays if the user has put something in it; half a repository must not. */
	bool may_stay =
		S_ISDIR(step->new.mode) && !step->old.mode && !text_ends_with(step->path, "/.git");
	uint32_t flags = step->flags | (may_stay ? STEP_IF_EMPTY : 0);
	struct step *back = transaction_add_step_for(undo, step->path, step->layer, flags);
	char slot[SLOT_NAME_SIZE];

	*ARRAY_PUSH(&undoing->origins) = (size_t)(step - undoing->commit->steps.items);
	back->old = back->new = *host;
	if (flags & STEP_IN_PLACE) {
		back->new.mode = step->old.mode;
		bytes_add(&back->attrs[0], step->attrs[1].data, step->attrs[1].size);
		bytes_add(&back->attrs[1], step->attrs[0].data, step->attrs[0].size);
		return 0;
	}
	if (fs_stat(undoing->slots, slot_name(undoing->commit, step, slot), &back->new) < 0)
		return error_errno(err, "cannot find the old %s", step->path);
	if (!entry_same_type(&back->new, &step->old))
		return error_set(err, "the old %s is missing from session %s", step->path,
				 undo->session->name);
	if (S_ISREG(back->new.mode) &&
	    (back->new.size != step->old.size || back->new.mtime != step->old.mtime))
		back->flags |= STEP_CONFLICTED; /* a program went on writing to it */
	return (flags & STEP_INDEX) && step->old.mode ? check_old_index(undoing, step, slot, err)
						      : 0;
}

static bool is_reversible(const struct step *step)
{
	return !(step->flags & (STEP_FOREVER | STEP_LOCK));
}

static int find_states(struct undoing *undoing, uint8_t *states, struct entry *hosts,
		       struct error *err)
{
	struct transaction *commit = undoing->commit;

	for (size_t i = 0; i < commit->steps.count; i++) {
		const struct step *step = &commit->steps.items[i];

		states[i] = STATE_LEFT;
		if (!is_reversible(step))
			continue;

		int dir = step_open_parent(commit, step, &undoing->host);

		if (fs_stat(dir, step_name(commit, step), &hosts[i]) < 0)
			return error_errno(err, "cannot look at %s", step->path);
		if (is_as_committed(undoing, step, dir, &hosts[i]))
			states[i] = STATE_AS_COMMITTED;
		else if (!can_be_left(step, &hosts[i]))
			states[i] = STATE_TOUCHED;
	}
	return undo_units_align(commit, states, err);
}

static int add_steps(struct transaction *undo, struct undoing *undoing, struct error *err)
{
	size_t count = undoing->commit->steps.count;
	AUTO(mem) uint8_t *states = mem_zeroed(count, sizeof(*states));
	AUTO(mem) struct entry *hosts = mem_zeroed(count, sizeof(*hosts));

	if (find_states(undoing, states, hosts, err) < 0)
		return -1;
	while (undoing->origins.count < undo->steps.count)
		(void)ARRAY_PUSH(&undoing->origins);
	for (size_t i = count; i-- > 0;) {
		const struct step *step = &undoing->commit->steps.items[i];

		if (states[i] == STATE_TOUCHED)
			strings_add(&undoing->touched, step->path);
		if (states[i] == STATE_AS_COMMITTED &&
		    add_reverse(undo, undoing, step, &hosts[i], err) < 0)
			return -1;
	}
	return 0;
}

static bool wrote_other_index(const struct transaction *commit)
{
	ARRAY_EACH(step, &commit->steps)
		if (!(step->flags & STEP_INDEX) && text_equal(path_name(step->path), "index") &&
		    strstr(step->path, ".git/"))
			return true;
	return false;
}

static int add_update(struct transaction *undo, struct undoing *undoing,
		      const struct ref_update *made, struct error *err)
{
	const struct repository *repository = &undo->session->repositories.items[made->repository];
	struct ref_update *update = ARRAY_PUSH(&undo->updates);
	AUTO(git_state) struct git_state host = {0};
	bool moves_checkout = made->with_head;

	update->repository = made->repository;
	if (git_state_of_host(&host, repository, err) < 0)
		return -1;
	for (size_t i = made->moves.count; i-- > 0;) {
		const struct git_move *move = &made->moves.items[i];

		if (git_move_is_made(move, &host) &&
		    (!git_state_is_busy_elsewhere(&host, move->name) ||
		     wrote_other_index(undoing->commit)))
			git_moves_add(&update->moves, move->name, move->new, move->old,
				      move->message);
		else if (!text_after(move->name, "refs/remotes/"))
			strings_take(&undoing->touched,
				     path_join(repository->common_dir, move->name));
		moves_checkout |= text_equal(move->name, git_state_branch(&host));
	}
	if (moves_checkout && !text_equal(host.checkout.head, made->head))
		strings_take(&undoing->touched, path_join(repository->git_dir, "HEAD"));
	if (moves_checkout && !text_equal(host.checkout.index, made->index))
		strings_take(&undoing->touched, path_join(repository->git_dir, "index"));
	return moves_checkout ? transaction_lock_index(undo, made->repository, err) : 0;
}

static int refuse_touched(const struct undoing *undoing, struct error *err)
{
	const char *workspace = undoing->commit->session->layout.workspace;
	size_t count = undoing->touched.count;

	(void)error_refuse(err, "nothing was undone: %zu path%s changed since the commit", count,
			   count == 1 ? " was" : "s were");
	for (size_t i = 0; i < count && i < NAMED_IN_REFUSAL; i++) {
		const char *path = undoing->touched.items[i], *name = path_below(path, workspace);

		error_add_hint(err, "%.150s", name ? name : path);
	}
	return error_hint(err, "put %s back as the commit left %s, and undo again",
			  count == 1 ? "it" : "them", count == 1 ? "it" : "them");
}

/*
 * A restored source file gets the undo's time, as it would from a checkout, since what was built
 * in between is newer than it. That takes a copy: the commit's slots stay as they are until the
 * undo is through. A file that has other names or a writer must remain the same file.
 */
static int stage(struct transaction *undo, struct step *step, int slots, const char *slot,
		 void *context)
{
	struct undoing *undoing = context;
	const struct step *origin =
		&undoing->commit->steps.items[undoing->origins.items[step - undo->steps.items]];
	bool keeps_time = step->flags & (STEP_IGNORED | STEP_INDEX | STEP_NOTE);
	struct entry entry = step->new;
	char held[SLOT_NAME_SIZE];

	slot_name(undoing->commit, origin, held);
	if (!S_ISDIR(entry.mode) &&
	    (keeps_time || entry.links > 1 || (step->flags & STEP_CONFLICTED)) &&
	    linkat(undoing->slots, held, slots, slot, 0) == 0)
		return 0;
	if (!keeps_time && !S_ISDIR(entry.mode))
		entry.mtime = undoing->now;
	if (copy_entry(undoing->slots, held, slots, slot, &entry) < 0)
		return -1;
	return stage_group(undo, step, slots, slot);
}

int commit_can_undo(const struct session *session, struct error *err)
{
	int latest = journal_latest(session, err);

	return latest < 0 ? -1 : latest > 0;
}

static int load_commit(struct transaction *commit, struct undoing *undoing, struct error *err)
{
	const struct session *session = commit->session;
	AUTO(mem) char *slots = path_join(commit->dir, SLOTS_DIR);
	int found = journal_load(commit, JOURNAL_APPLIED, err);

	if (found <= 0)
		return found < 0 ? -1 : session_damaged(session, commit->dir, err);
	if (commit->updates.count > 0 && commit->run_started != session->started)
		return error_refuse(err,
				    "nothing was undone: session %s has run again since, on top of "
				    "the git history that was committed",
				    session->name);
	undoing->slots = fs_open_dir(session->fd, slots);
	if (undoing->slots < 0 && errno != ENOENT)
		return error_errno(err, "cannot open %s/%s", session->path, slots);
	return commit->is_partial ? baseline_load(&undoing->baseline, session, BASELINE_FILE, err)
				  : 0;
}

int commit_undo(struct session *session, struct strings *notices, struct error *err)
{
	int latest = journal_latest(session, err);

	if (latest < 0)
		return -1;

	AUTO(mem) char *dir = text_format("commits/%d", latest);
	AUTO(mem) char *undo_dir = path_join(dir, UNDO_DIR);
	AUTO(transaction) struct transaction commit = transaction_new(session, dir, notices);
	AUTO(transaction) struct transaction undo = transaction_new(session, undo_dir, notices);
	AUTO(undoing)
	struct undoing undoing = {.commit = &commit,
				  .slots = -1,
				  .host = CURSOR_AT(-1),
				  .upper = CURSOR_AT(-1),
				  .now = clock_now()};

	if (load_commit(&commit, &undoing, err) < 0)
		return -1;
	strings_add_all(&undo.unsealed, (const char *const *)commit.unsealed.items);
	ARRAY_EACH(made, &commit.updates)
		if (add_update(&undo, &undoing, made, err) < 0)
			return -1;
	if (add_steps(&undo, &undoing, err) < 0)
		return -1;
	if (undoing.touched.count > 0)
		return refuse_touched(&undoing, err);
	return transaction_run(&undo, stage, &undoing, err);
}

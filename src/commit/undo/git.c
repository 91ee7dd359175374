/*
 * Git's part of an undo. A repository's refs, HEAD, index and state go back together, or not at
 * all.
 */
#include <string.h>

#include "base/path.h"
#include "changes/git/refs.h"
#include "commit/undo/undo.h"
#include "git/refs/plan.h"
#include "git/refs/update.h"
#include "git/repository.h"

static bool wrote_other_index(const struct transaction *commit)
{
	ARRAY_EACH(step, &commit->steps)
		if (!(step->flags & STEP_INDEX) && step_is_index(step))
			return true;
	return false;
}

/*
 * Adds the moves that take made back to update, and to moved the path of all that git changed
 * since.
 */
static void flag_moved(struct changes *changes, struct repository_change *repository,
		       const char *name)
{
	ARRAY_EACH(ref, &repository->refs) {
		if (text_equal(ref->move.name, name)) {
			ref->conflict = CONFLICT_REF_MOVED;
			return;
		}
	}
	changes_add_ref(changes, repository, &(struct git_move){.name = (char *)name})->conflict =
		CONFLICT_REF_MOVED;
}

/* Adds the moves that take made back. Gives whether HEAD and the index go back with them. */
static bool add_reversed(struct undo *undo, const struct ref_update *made,
			 const struct git_state *host, struct repository_change *repository)
{
	AUTO(git_moves) struct git_moves back = {0};
	bool takes_head = made->with_head;
	const char *switched_to = text_equal(host->checkout.head, made->head) || made->with_head
					  ? NULL
					  : git_state_branch(host);

	for (size_t i = made->moves.count; i-- > 0;) {
		const struct git_move *move = &made->moves.items[i];

		git_moves_add(&back, move->name, move->new, move->old, move->message);
		takes_head |= !switched_to && text_equal(move->name, git_state_branch(host));
	}

	AUTO(ref_planner) struct ref_planner planner = ref_planner_begin(host, &back);

	ARRAY_EACH(move, &back) {
		enum ref_verdict verdict = ref_planner_judge(&planner, move);
		/* A worktree that the commit added goes with the undo. */
		bool fits = verdict == REF_FITS ||
			    (verdict == REF_IS_BUSY && wrote_other_index(&undo->commit));

		bool is_checked_out =
			fits ? text_equal(move->name, switched_to) : verdict == REF_IS_BUSY;
		enum conflict conflict = fits ? CONFLICT_NONE : CONFLICT_REF_MOVED;

		if (verdict != REF_YIELDS && verdict != REF_IS_MADE)
			changes_add_ref(&undo->changes, repository, move)->conflict =
				is_checked_out ? CONFLICT_WORKTREE : conflict;
	}
	if (takes_head && !text_equal(host->checkout.head, made->head))
		flag_moved(&undo->changes, repository, "HEAD");
	return takes_head;
}

/* The index may have no step, and is then named all the same. */
static void flag_index(struct changes *changes, const struct repository *repository)
{
	AUTO(mem) char *path = path_join(repository->git_dir, "index");

	if (!changes_find(changes, path)) {
		stored_add(changes, path, repository_layer(changes->session, repository));
		stored_sort(changes);
	}
	changes_find(changes, path)->conflict = CONFLICT_REF_MOVED;
}

/* Settings and hooks have nothing to do with the history, and a submodule has its own. */
static bool goes_with_history(const struct change *change, const struct repository *repository)
{
	static const char *const apart[] = {"config", "hooks", "info", "modules"};
	const char *name = path_below(change->path, repository->common_dir);

	for (size_t i = 0; name && i < LENGTH(apart); i++)
		if (path_below(name, apart[i]))
			return false;
	return name && *name;
}

/* No choice lets a version from the undo record win over such a conflict. */
static void spread_conflict(struct change *change)
{
	if (change->conflict != CONFLICT_REF_MOVED)
		change->conflict = change->conflict ? CONFLICT_REF_MOVED : CONFLICT_CHECKOUT;
}

static int add_repository(struct undo *undo, const struct ref_update *made, struct error *err)
{
	const struct repository *repository = update_repository(&undo->commit, made);
	struct changes *changes = &undo->changes;
	struct repository_change *own = changes_add_repository(changes, made->repository);
	AUTO(git_state) struct git_state host = {0};

	if (stored_open_layer(changes, repository_layer(changes->session, repository), err) < 0 ||
	    git_state_of_host(&host, repository, err) < 0)
		return -1;

	bool takes_head = add_reversed(undo, made, &host, own);

	undo->takes_head[own - changes->repositories.items] = takes_head;
	if (takes_head && !text_equal(host.checkout.index, made->index))
		flag_index(changes, repository);
	ARRAY_EACH(ref, &own->refs)
		own->is_blocked |= ref->conflict != CONFLICT_NONE;
	ARRAY_EACH(change, changes) {
		if (!goes_with_history(change, repository))
			continue;
		change->git = GIT_FILE;
		change->repository = (int16_t)made->repository;
		own->is_blocked |= change->conflict != CONFLICT_NONE;
	}
	return 0;
}

static void block_siblings(struct changes *changes)
{
	const struct session *session = changes->session;

	ARRAY_EACH(one, &changes->repositories)
		ARRAY_EACH(other, &changes->repositories)
			if (repository_first(session, one->index) ==
			    repository_first(session, other->index))
				one->is_blocked |= other->is_blocked;
	ARRAY_EACH(change, changes)
		if (change->repository >= 0 &&
		    changes_find_repository(changes, (size_t)change->repository)->is_blocked)
			spread_conflict(change);
}

/* The length of the path of the ".git" that holds a change; 0 unless the session made that. */
static size_t new_git_dir_of(const struct changes *changes, const struct change *change)
{
	const char *found = strstr(change->path, "/.git/");

	ARRAY_EACH(repository, &changes->session->repositories)
		if (path_below(change->path, repository->common_dir))
			return 0;
	if (found)
		return (size_t)(found - change->path) + strlen("/.git");
	return text_ends_with(change->path, "/.git") && S_ISDIR(change->host.mode)
		       ? strlen(change->path)
		       : 0;
}

/* A repository that the session made is files. Its changes lie side by side. */
static void tie_new_repositories(struct changes *changes)
{
	struct change *all_end = changes->items + changes->count;

	for (struct change *first = changes->items, *end; first < all_end; first = end) {
		size_t length = new_git_dir_of(changes, first);
		AUTO(mem) char *git_dir = length ? text_copy_n(first->path, length) : NULL;
		bool has_conflict = false;

		end = first + 1;
		while (git_dir && end < all_end && path_below(end->path, git_dir))
			end++;
		for (const struct change *change = first; git_dir && change < end; change++)
			has_conflict |=
				change->conflict && (change->host.mode || change->upper.mode);
		for (struct change *change = first; has_conflict && change < end; change++)
			spread_conflict(change);
	}
}

int undo_add_git(struct undo *undo, struct error *err)
{
	undo->takes_head = mem_zeroed(undo->commit.updates.count, sizeof(bool));
	ARRAY_EACH(made, &undo->commit.updates)
		if (add_repository(undo, made, err) < 0)
			return -1;
	block_siblings(&undo->changes);
	if (undo->changes.count > 0)
		tie_new_repositories(&undo->changes);
	return 0;
}

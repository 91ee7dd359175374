/*
 * Git's part of an undo. A repository's refs, HEAD, index and state go back together, or not at
 * all.
 */
#include <string.h>

#include "base/path.h"
#include "commit/undo/undo.h"
#include "git/pin.h"
#include "git/update.h"

static bool wrote_other_index(const struct transaction *commit)
{
	ARRAY_EACH(step, &commit->steps)
		if (!(step->flags & STEP_INDEX) && text_equal(path_name(step->path), "index") &&
		    strstr(step->path, ".git/"))
			return true;
	return false;
}

/*
 * Adds the moves that take made back to update, and to moved the path of all that git changed
 * since.
 */
static int reverse_update(const struct undo *undo, const struct ref_update *made,
			  struct ref_update *update, struct strings *moved, struct error *err)
{
	const struct repository *repository = update_repository(&undo->commit, made);
	AUTO(git_state) struct git_state host = {0};

	*update = (struct ref_update){.repository = made->repository, .with_head = made->with_head};
	if (git_state_of_host(&host, repository, err) < 0)
		return -1;
	for (size_t i = made->moves.count; i-- > 0;) {
		const struct git_move *move = &made->moves.items[i];
		bool is_in_use = git_state_is_busy_elsewhere(&host, move->name) &&
				 !wrote_other_index(&undo->commit);

		if (git_move_is_made(move, &host) && !is_in_use)
			git_moves_add(&update->moves, move->name, move->new, move->old,
				      move->message);
		else if (!text_after(move->name, "refs/remotes/"))
			strings_take(moved, path_join(repository->common_dir, move->name));
		update->with_head |= text_equal(move->name, git_state_branch(&host));
	}
	if (update->with_head && !text_equal(host.checkout.head, made->head))
		strings_take(moved, path_join(repository->git_dir, "HEAD"));
	if (update->with_head && !text_equal(host.checkout.index, made->index))
		strings_take(moved, path_join(repository->git_dir, "index"));
	return 0;
}

/* The change at path; a new one without sides, if no step wrote a file there. */
static struct change *change_for(struct changes *changes, const char *path, int layer)
{
	if (!changes_find(changes, path)) {
		stored_add(changes, path, layer)->git = GIT_FILE;
		stored_sort(changes);
	}
	return changes_find(changes, path);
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
	int layer = repository_layer(changes->session, repository);
	AUTO(mem) char *refs = path_join(repository->common_dir, "refs");
	AUTO(strings) struct strings moved = {0};
	bool has_conflict = false;

	if (stored_open_layer(changes, layer, err) < 0 ||
	    reverse_update(undo, made, ARRAY_PUSH(&undo->updates), &moved, err) < 0)
		return -1;
	change_for(changes, refs, layer); /* it stands for the moves */
	ARRAY_EACH(path, &moved)
		change_for(changes, *path, layer)->conflict = CONFLICT_REF_MOVED;
	ARRAY_EACH(change, changes) {
		if (!goes_with_history(change, repository))
			continue;
		change->git = GIT_FILE;
		change->repository = (int16_t)made->repository;
		has_conflict |= change->conflict != CONFLICT_NONE;
	}
	ARRAY_EACH(change, changes)
		if (has_conflict && change->repository == (int)made->repository)
			spread_conflict(change);
	return 0;
}

/* The length of the path of the ".git" that holds a change; 0 if that is no plain repository's. */
static size_t plain_git_dir_of(const struct changes *changes, const struct change *change)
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

/* A repository that is carried as files. Its changes lie side by side. */
static void tie_plain_repositories(struct changes *changes)
{
	struct change *all_end = changes->items + changes->count;

	for (struct change *first = changes->items, *end; first < all_end; first = end) {
		size_t length = plain_git_dir_of(changes, first);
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
	ARRAY_EACH(made, &undo->commit.updates)
		if (add_repository(undo, made, err) < 0)
			return -1;
	if (undo->changes.count > 0)
		tie_plain_repositories(&undo->changes);
	return 0;
}

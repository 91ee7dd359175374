/* The repositories of a change set, as data. */
#include "base/path.h"
#include "changes/git/refs.h"
#include "changes/internal.h"
#include "git/names.h"

size_t changes_item_weight(const struct changes *changes, size_t item)
{
	if (item < changes->count)
		return 1;

	const struct repository_change *repository =
		&changes->repositories.items[item - changes->count];

	return repository->refs.count + repository->packs.count;
}

struct repository_change *changes_find_repository(const struct changes *changes, size_t index)
{
	ARRAY_EACH(repository, &changes->repositories)
		if (repository->index == index)
			return repository;
	return NULL;
}

struct repository_change *changes_add_repository(struct changes *changes, size_t index)
{
	struct repository_change *repository = changes_find_repository(changes, index);

	if (!repository)
		*(repository = ARRAY_PUSH(&changes->repositories)) =
			(struct repository_change){.index = index};
	return repository;
}

struct ref_change *changes_add_ref(const struct changes *changes, struct repository_change *change,
				   const struct git_move *move)
{
	const struct repository *repository = &changes->session->repositories.items[change->index];
	const char *dir =
		git_ref_is_per_worktree(move->name) ? repository->git_dir : repository->common_dir;
	size_t stashes = 0;

	/* The moves of the stash come last, and are told apart by a number. */
	while (git_move_is_stash(move) && stashes < change->refs.count &&
	       git_move_is_stash(&change->refs.items[change->refs.count - 1 - stashes].move))
		stashes++;

	struct ref_change *ref = ARRAY_PUSH(&change->refs);

	ref->move = git_move_copy(move);
	ref->path = git_move_is_stash(move) ? text_format("%s/%s@%04zu", dir, move->name, stashes)
					    : path_join(dir, move->name);
	return ref;
}

enum change_kind ref_change_kind(const struct ref_change *ref)
{
	if (!ref->move.old == !ref->move.new)
		return CHANGE_MODIFIED;
	return ref->move.new ? CHANGE_ADDED : CHANGE_DELETED;
}

void ref_change_release(struct ref_change *ref)
{
	git_move_cleanup(&ref->move);
	strings_cleanup(&ref->subjects);
	strings_cleanup(&ref->dropped);
	free(ref->path);
}

void repository_change_release(struct repository_change *repository)
{
	ARRAY_EACH(ref, &repository->refs)
		ref_change_release(ref);
	ARRAY_EACH(pack, &repository->packs)
		free(pack->path);
	free(repository->refs.items);
	free(repository->packs.items);
	strings_cleanup(&repository->rejected);
}

bool changes_is_git_state(const struct change *change)
{
	if (change->git == GIT_NONE || !change->git_from || change->repository >= 0)
		return false;

	enum git_name_kind kind = git_name_kind_of(change->path + change->git_from);

	return kind == NAME_STATE || kind == NAME_OPERATION;
}

bool changes_go_with_refs(const struct changes *changes, const struct change *change,
			  size_t repository)
{
	const char *git_dir = changes->session->repositories.items[repository].common_dir;
	bool is_bookkeeping = change->git == GIT_NOTE || changes_is_git_state(change);

	return change->repository == (int)repository ||
	       (is_bookkeeping && path_below(change->path, git_dir));
}

const struct git_work *changes_git_work(const struct changes *changes, size_t repository)
{
	return &changes->state->work[repository];
}

#include "archive/git_export.h"

#include <string.h>

#include "base/path.h"
#include "git/objects.h"
#include "git/refs/start.h"
#include "git/repository.h"
#include "git/run.h"

/* Remote-tracking refs and the stash entries that were there before are this clone's own. */
static void choose_moves(struct git_transfer *transfer, const struct git_work *work,
			 struct strings *notices)
{
	ARRAY_EACH(move, &work->moves) {
		if (git_name_kind_of(move->name) == NAME_OPERATION)
			strings_take(notices, text_format("the archive leaves out %s, of an "
							  "unfinished merge or rebase",
							  move->name));
		if (git_ref_is_per_worktree(move->name) ||
		    text_after(move->name, "refs/remotes/") ||
		    (git_move_is_stash(move) && !move->new))
			continue;
		if (git_symbolic_target(move->old) || git_symbolic_target(move->new))
			strings_take(notices,
				     text_format("the archive leaves out the symbolic ref %s",
						 move->name));
		else
			git_moves_add_copy(&transfer->moves, move);
	}
}

/* The other checkout need not have the same worktrees, so their branches go as the first one's. */
static int add_siblings_moves(struct git_transfer *transfer, const struct session *session,
			      size_t first, struct strings *notices, struct error *err)
{
	for (size_t i = first + 1; i < session->repositories.count; i++) {
		AUTO(git_work) struct git_work work = {0};

		if (repository_first(session, i) == first &&
		    git_work_load(&work, session, i, err) < 0)
			return -1;
		choose_moves(transfer, &work, notices);
	}
	return 0;
}

/*
 * Only what is new here, and still in use: an amended commit may have held what should not be
 * published.
 */
static int make_pack(const struct git_transfer *transfer, const struct git_work *work,
		     const struct session *session, size_t repository, struct bytes *pack,
		     struct error *err)
{
	AUTO(bytes) struct bytes wanted = {0};
	AUTO(bytes) struct bytes listed = {0};

	ARRAY_EACH(move, &transfer->moves)
		if (move->new)
			bytes_printf(&wanted, "%s\n", move->new);
	ARRAY_EACH(id, &work->staged_ids)
		bytes_printf(&wanted, "%s\n", *id);
	if (work->after.tip && !text_equal(work->after.tip, work->before.tip))
		bytes_printf(&wanted, "%s\n", work->after.tip);
	if (wanted.size == 0)
		return 0;
	if (work->before.tip)
		bytes_printf(&wanted, "^%s\n", work->before.tip);
	if (objects_ask(session, repository,
			GIT("rev-list", "--objects", "--missing=allow-promisor", "--stdin", "--not",
			    "--all"),
			&wanted, &listed, err) != 0 ||
	    objects_ask(session, repository,
			GIT("pack-objects", "-q", "--stdout", "--delta-base-offset"), &listed, pack,
			err) != 0)
		return -1;
	return objects_check_pack(session, repository, pack, err);
}

/* Which files a checkout leaves out is its own affair, so the hashes go without those marks. */
static int make_index(struct git_transfer *transfer, const struct session *session, size_t index,
		      struct bytes *edits, struct error *err)
{
	const struct repository *repository = &session->repositories.items[index];
	AUTO(git_state) struct git_state before = {0};
	AUTO(git_state) struct git_state after = {0};
	AUTO(strings) struct strings old = {0};
	AUTO(strings) struct strings new = {0};

	if (start_read(&before, session, index, err) < 0 ||
	    git_state_of_view(&after, session, repository, VIEW_SESSION, err) < 0)
		return -1;
	git_state_hash_unmarked(&before, transfer->before.index);
	git_state_hash_unmarked(&after, transfer->after.index);
	git_state_list_entries(&before, &old);
	git_state_list_entries(&after, &new);
	ARRAY_EACH(entry, &old) {
		if (strings_search(&new, *entry))
			continue;
		bytes_add_text(edits, "0"); /* as the mode, it removes the path */
		bytes_add_field(edits, strchr(*entry, ' '));
	}
	ARRAY_EACH(entry, &new)
		if (!strings_search(&old, *entry))
			bytes_add_field(edits, *entry);
	return 0;
}

int git_transfer_make(struct git_transfer *transfer, struct bytes loads[LOAD_COUNT],
		      const struct session *session, size_t index, struct strings *notices,
		      struct error *err)
{
	const struct repository *repository = &session->repositories.items[index];
	const char *dir = text_equal(repository->git_dir, session->layout.git_dir)
				  ? ""
				  : path_below(repository->git_dir, session->layout.workspace);
	AUTO(git_work) struct git_work work = {0};
	int found = repository_first(session, index) == index
			    ? git_work_load(&work, session, index, err)
			    : 0;

	if (found <= 0)
		return found;
	if (work.damage) {
		strings_take(notices, text_format("the archive leaves out the commits in %s, which "
						  "cannot be read (%s)",
						  repository->git_dir, work.damage));
		return 0;
	}
	choose_moves(transfer, &work, notices);
	if (add_siblings_moves(transfer, session, index, notices, err) < 0)
		return -1;
	if (transfer->moves.count == 0 && checkout_equal(&work.before, &work.after))
		return 0;
	if (!dir) {
		strings_take(notices, text_format("the archive leaves out the commits in %s, which "
						  "is outside the workspace",
						  repository->git_dir));
		return 0;
	}
	transfer->dir = text_copy(dir);
	checkout_copy(&transfer->before, &work.before);
	checkout_copy(&transfer->after, &work.after);
	if (make_pack(transfer, &work, session, index, &loads[LOAD_PACK], err) < 0 ||
	    make_index(transfer, session, index, &loads[LOAD_INDEX], err) < 0)
		return error_prefix(err, "cannot read the session's commits");
	return 1;
}

const char *git_transfer_name(const struct git_transfer *transfer)
{
	return *transfer->dir ? transfer->dir : "the workspace";
}

void git_transfer_cleanup(struct git_transfer *transfer)
{
	free(transfer->dir);
	checkout_cleanup(&transfer->before);
	checkout_cleanup(&transfer->after);
	git_moves_cleanup(&transfer->moves);
	*transfer = (struct git_transfer){0};
}

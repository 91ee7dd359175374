#include "archive/git_export.h"

#include <string.h>

#include "base/path.h"
#include "git/objects.h"
#include "git/run.h"

static void copy_checkout(struct checkout *copy, const struct checkout *checkout)
{
	*copy = *checkout;
	copy->head = text_copy_optional(checkout->head);
	copy->tip = text_copy_optional(checkout->tip);
}

/* Remote-tracking refs and the stash entries that were there before are this clone's own. */
static void choose_moves(struct git_transfer *transfer, const struct git_work *work,
			 struct strings *notices)
{
	ARRAY_EACH(move, &work->moves) {
		if (text_equal(move->name, "HEAD") || text_after(move->name, "refs/remotes/") ||
		    (text_equal(move->name, STASH_REF) && !move->new))
			continue;
		if (git_symbolic_target(move->old) || git_symbolic_target(move->new))
			strings_take(notices,
				     text_format("the archive leaves out the symbolic ref %s",
						 move->name));
		else
			git_moves_add(&transfer->moves, move->name, move->old, move->new,
				      move->message);
	}
}

/* Only what is still in use: an amended commit may have held what should not be published. */
static int make_pack(const struct git_transfer *transfer, const struct git_work *work,
		     const struct session *session, size_t repository, struct bytes *pack,
		     struct error *err)
{
	AUTO(bytes) struct bytes wanted = {0};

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
			GIT("pack-objects", "-q", "--revs", "--stdout", "--delta-base-offset"),
			&wanted, pack, err) != 0)
		return -1;
	return objects_check_pack(session, repository, pack, err);
}

/* Each is "MODE ID STAGE\tPATH", without the tag that comes before it. */
static void list_entries(struct git_state *state, struct strings *entries)
{
	size_t at = state->entries_start;

	for (const char *entry; (entry = bytes_next(&state->text, &at, '\0'));)
		if (strlen(entry) > 2 && strchr(entry + 2, ' ') && strchr(entry + 2, '\t'))
			strings_add(entries, entry + 2);
	strings_sort(entries);
}

static int make_index(const struct session *session, const struct repository *repository,
		      struct bytes *edits, struct error *err)
{
	AUTO(git_state) struct git_state before = {0};
	AUTO(git_state) struct git_state after = {0};
	AUTO(strings) struct strings old = {0};
	AUTO(strings) struct strings new = {0};

	if (git_state_of_view(&before, session, repository, VIEW_START, err) < 0 ||
	    git_state_of_view(&after, session, repository, VIEW_SESSION, err) < 0)
		return -1;
	list_entries(&before, &old);
	list_entries(&after, &new);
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
	int found = git_work_load(&work, session, index, err);

	if (found <= 0)
		return found;
	if (work.damage) {
		strings_take(notices, text_format("the archive leaves out the commits in %s, which "
						  "cannot be read (%s)",
						  repository->git_dir, work.damage));
		return 0;
	}
	choose_moves(transfer, &work, notices);
	if (transfer->moves.count == 0 && checkout_equal(&work.before, &work.after))
		return 0;
	if (!dir) {
		strings_take(notices, text_format("the archive leaves out the commits in %s, which "
						  "is outside the workspace",
						  repository->git_dir));
		return 0;
	}
	transfer->dir = text_copy(dir);
	copy_checkout(&transfer->before, &work.before);
	copy_checkout(&transfer->after, &work.after);
	if (make_pack(transfer, &work, session, index, &loads[LOAD_PACK], err) < 0 ||
	    (!text_equal(work.before.index, work.after.index) &&
	     make_index(session, repository, &loads[LOAD_INDEX], err) < 0))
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

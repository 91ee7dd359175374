#include "git/work.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "git/objects.h"
#include "git/pin.h"
#include "git/run.h"

void git_moves_add(struct git_moves *moves, const char *name, const char *old, const char *new,
		   const char *message)
{
	*ARRAY_PUSH(moves) =
		(struct git_move){text_copy(name), text_copy_optional(old), text_copy_optional(new),
				  text_copy_optional(message)};
}

void git_moves_put(struct bytes *out, const struct git_moves *moves)
{
	table_put_number(out, moves->count);
	ARRAY_EACH(move, moves) {
		table_put_text(out, move->name);
		table_put_text(out, move->old);
		table_put_text(out, move->new);
		table_put_text(out, move->message);
	}
}

void git_moves_get(struct table *table, struct git_moves *moves)
{
	for (uint64_t left = table_number(table); left > 0 && !table->unsound; left--) {
		struct git_move *move = ARRAY_PUSH(moves);

		move->name = text_copy(table_text(table));
		move->old = table_optional_text(table);
		move->new = table_optional_text(table);
		move->message = table_optional_text(table);
		table->unsound |= !(move->old || move->new) ||
				  !(git_is_ref_name(move->name) || text_equal(move->name, "HEAD"));
	}
}

void git_moves_cleanup(struct git_moves *moves)
{
	ARRAY_EACH(move, moves) {
		free(move->name);
		free(move->old);
		free(move->new);
		free(move->message);
	}
	free(moves->items);
	*moves = (struct git_moves){0};
}

static void find_moves(struct git_moves *moves, const struct git_state *before,
		       const struct git_state *after)
{
	ARRAY_EACH(ref, &before->refs)
		if (!git_state_ref(after, ref->name))
			git_moves_add(moves, ref->name, ref->value, NULL, NULL);
	ARRAY_EACH(ref, &after->refs) {
		const char *old = git_state_ref(before, ref->name);

		if (!text_equal(old, ref->value))
			git_moves_add(moves, ref->name, old, ref->value, NULL);
	}
	ARRAY_EACH(entry, &before->stash)
		if (git_state_find_stash(after, entry->value) < 0)
			git_moves_add(moves, STASH_REF, entry->value, NULL, entry->name);
	for (size_t i = after->stash.count; i-- > 0;) {
		const struct git_ref *entry = &after->stash.items[i];

		if (git_state_find_stash(before, entry->value) < 0)
			git_moves_add(moves, STASH_REF, NULL, entry->value, entry->name);
	}
}

static void find_staged(struct git_work *work, struct git_state *before, struct git_state *after)
{
	AUTO(strings) struct strings known = {0};
	size_t at = before->entries_start;
	char mode[8], id[66];
	const char *entry;

	while ((entry = bytes_next(&before->text, &at, '\0')))
		strings_add(&known, entry);
	strings_sort(&known);
	for (at = after->entries_start; (entry = bytes_next(&after->text, &at, '\0'));) {
		const char *tab = strchr(entry, '\t');

		if (!tab || strings_search(&known, entry) ||
		    sscanf(entry, "%*c %7s %65s", mode, id) != 2 || !git_is_object_id(id))
			continue;
		strings_add(&work->staged_paths, tab + 1);
		if (!text_equal(mode, "160000")) /* a submodule's commit is not kept here */
			strings_add(&work->staged_ids, id);
	}
}

static int read_work(struct git_work *work, const struct session *session, size_t index,
		     struct error *err)
{
	const struct repository *repository = &session->repositories.items[index];
	AUTO(git_state) struct git_state before = {0};
	AUTO(git_state) struct git_state after = {0};

	if (objects_quarantine(session, index, err) < 0 ||
	    git_state_of_view(&before, session, repository, VIEW_START, err) < 0 ||
	    git_state_of_view(&after, session, repository, VIEW_SESSION, err) < 0)
		return -1;
	find_moves(&work->moves, &before, &after);
	if (!text_equal(before.checkout.index, after.checkout.index))
		find_staged(work, &before, &after);
	work->clean = after.clean;
	work->before = before.checkout;
	work->after = after.checkout;
	before.checkout = after.checkout = (struct checkout){0};
	return 0;
}

char *git_work_file(size_t repository)
{
	return text_format("git/%zu.work", repository);
}

static void put_checkout(struct bytes *out, const struct checkout *checkout)
{
	table_put_text(out, checkout->head);
	table_put_text(out, checkout->tip);
	table_put_text(out, checkout->index);
}

static void get_checkout(struct table *table, struct checkout *checkout)
{
	checkout->head = table_optional_text(table);
	checkout->tip = table_optional_text(table);
	snprintf(checkout->index, sizeof(checkout->index), "%s", table_text(table));
}

static int save_work(const struct git_work *work, const struct session *session, size_t repository,
		     struct error *err)
{
	AUTO(mem) char *file = git_work_file(repository);
	AUTO(bytes) struct bytes out = {0};

	table_begin(&out, "git-work");
	table_put_text(&out, work->damage);
	put_checkout(&out, &work->before);
	put_checkout(&out, &work->after);
	table_put_number(&out, work->clean);
	git_moves_put(&out, &work->moves);
	table_put_strings(&out, &work->staged_ids);
	table_put_strings(&out, &work->staged_paths);
	return table_save(session, file, &out, err);
}

int git_work_load(struct git_work *work, const struct session *session, size_t repository,
		  struct error *err)
{
	AUTO(mem) char *file = git_work_file(repository);
	AUTO(table) struct table table = {0};
	int found = table_load(&table, session, file, "git-work", err);

	*work = (struct git_work){0};
	if (found <= 0)
		return found;
	work->damage = table_optional_text(&table);
	get_checkout(&table, &work->before);
	get_checkout(&table, &work->after);
	work->clean = table_number(&table) != 0;
	git_moves_get(&table, &work->moves);
	table_strings(&table, &work->staged_ids);
	table_strings(&table, &work->staged_paths);
	table.unsound |= !work->damage && !(work->before.head && work->after.head);
	return table.unsound ? session_damaged(session, file, err) : 1;
}

static int forget_work(const struct session *session, size_t repository, struct error *err)
{
	AUTO(mem) char *file = git_work_file(repository);

	if (unlinkat(session->fd, file, 0) < 0 && errno != ENOENT)
		return error_errno(err, "cannot remove %s/%s", session->path, file);
	return 0;
}

static int settle_one(const struct session *session, size_t index, struct error *err)
{
	const struct repository *repository = &session->repositories.items[index];
	AUTO(git_work) struct git_work work = {0};

	if (!pin_is_written(session, repository, PIN_STATE) &&
	    !pin_is_written(session, repository, PIN_OBJECTS))
		return failure_check(err) < 0 ? -1 : forget_work(session, index, err);
	/* A repository that the agent wrecked must not keep the user from its other changes. */
	if (read_work(&work, session, index, err) < 0) {
		if (git_met_fault(err))
			return error_prefix(err, "cannot read the commits of session %s",
					    session->name);
		work.damage = text_copy(err->message);
	}
	return failure_check(err) < 0 ? -1 : save_work(&work, session, index, err);
}

int git_work_settle(const struct session *session, struct error *err)
{
	for (size_t i = 0; i < session->repositories.count; i++)
		if (settle_one(session, i, err) < 0)
			return -1;
	return 0;
}

int git_work_is_pending(const struct session *session, struct error *err)
{
	for (size_t i = 0; i < session->repositories.count; i++) {
		AUTO(git_work) struct git_work work = {0};

		if (git_work_load(&work, session, i, err) < 0)
			return -1;
		if (work.damage || work.moves.count > 0 ||
		    !checkout_equal(&work.before, &work.after))
			return 1;
	}
	return 0;
}

int git_work_discard(const struct session *session, size_t repository, struct error *err)
{
	if (forget_work(session, repository, err) < 0)
		return -1;
	return pin_drop_written(session, &session->repositories.items[repository], err);
}

void git_work_cleanup(struct git_work *work)
{
	free(work->damage);
	checkout_cleanup(&work->before);
	checkout_cleanup(&work->after);
	git_moves_cleanup(&work->moves);
	strings_cleanup(&work->staged_ids);
	strings_cleanup(&work->staged_paths);
	*work = (struct git_work){0};
}

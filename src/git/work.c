#include "git/work.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "git/alternate.h"
#include "git/checkout/hidden.h"
#include "git/history.h"
#include "git/objects.h"
#include "git/pin.h"
#include "git/refs/plan.h"
#include "git/refs/start.h"
#include "git/run.h"

static void find_staged(struct git_work *work, const struct git_state *before,
			const struct git_state *after)
{
	AUTO(strings) struct strings old = {0};
	AUTO(strings) struct strings new = {0};
	char mode[8], id[66];

	git_state_list_entries(before, &old);
	git_state_list_entries(after, &new);
	ARRAY_EACH(entry, &new) {
		if (strings_search(&old, *entry) || sscanf(*entry, "%7s %65s", mode, id) != 2 ||
		    !git_is_object_id(id))
			continue;
		strings_add(&work->staged_paths, strchr(*entry, '\t') + 1);
		if (!text_equal(mode, "160000")) /* a submodule's commit is not kept here */
			strings_add(&work->staged_ids, id);
	}
	ARRAY_EACH(entry, &old)
		if (!before->clean && !strings_search(&new, *entry) &&
		    sscanf(*entry, "%7s %65s", mode, id) == 2 && !text_equal(mode, "160000"))
			strings_take(&work->replaced,
				     text_format("%s %s", id, strchr(*entry, '\t') + 1));
	strings_sort(&work->replaced);
}

static void find_marked(struct git_work *work, const struct git_state *before,
			const struct git_state *after)
{
	AUTO(strings) struct strings old = {0};
	AUTO(strings) struct strings new = {0};

	git_state_list_marked(before, &old);
	git_state_list_marked(after, &new);
	ARRAY_EACH(path, &new)
		if (!strings_search(&old, *path))
			strings_add(&work->marked, *path);
}

static int find_uncommitted(struct git_work *work, const struct session *session,
			    const struct repository *repository, struct error *err)
{
	AUTO(bytes) struct bytes raw = {0};
	struct view_call call = {.view = VIEW_SESSION,
				 .script = "git diff-index --cached -z --no-renames "
					   "${2:-$(git hash-object -t tree /dev/null)} --",
				 .args = (const char *const[]){work->after.tip, NULL},
				 .out = &raw};

	if (work->clean || text_equal(work->before.index, work->after.index))
		return 0;
	/* Where HEAD's commit is missing, its ref conflicts. */
	if (view_run(session, repository, &call, err) < 0)
		return git_met_fault(err) ? -1 : 0;
	history_add_versions(&raw, &work->uncommitted);
	return 0;
}

static int read_work(struct git_work *work, const struct session *session, size_t index,
		     struct error *err)
{
	const struct repository *repository = &session->repositories.items[index];
	AUTO(git_state) struct git_state before = {0};
	AUTO(git_state) struct git_state after = {0};

	if (hidden_unmark(session, repository, err) < 0 ||
	    (repository_first(session, index) == index &&
	     objects_quarantine(session, index, err) < 0) ||
	    start_read(&before, session, index, err) < 0 ||
	    git_state_of_view(&after, session, repository, VIEW_SESSION, err) < 0)
		return -1;
	ref_find_moves(&work->moves, &before, &after);
	if (!text_equal(before.checkout.index, after.checkout.index)) {
		find_staged(work, &before, &after);
		find_marked(work, &before, &after);
	}
	work->clean = after.clean;
	checkout_copy(&work->before, &before.checkout);
	checkout_copy(&work->after, &after.checkout);
	return find_uncommitted(work, session, repository, err);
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

void git_work_put(struct bytes *out, const struct git_work *work)
{
	table_begin(out, "git-work");
	table_put_text(out, work->damage);
	put_checkout(out, &work->before);
	put_checkout(out, &work->after);
	table_put_number(out, work->clean);
	git_moves_put(out, &work->moves);
	table_put_strings(out, &work->staged_ids);
	table_put_strings(out, &work->staged_paths);
	table_put_strings(out, &work->uncommitted);
	git_moves_put(out, &work->owed);
	table_put_strings(out, &work->replaced);
	table_put_strings(out, &work->marked);
}

int git_work_save(const struct git_work *work, const struct session *session, const char *file,
		  struct error *err)
{
	AUTO(bytes) struct bytes out = {0};

	git_work_put(&out, work);
	return table_save(session, file, &out, err);
}

int git_work_load(struct git_work *work, const struct session *session, size_t repository,
		  struct error *err)
{
	AUTO(mem) char *file = git_work_file(repository);

	return git_work_load_from(work, session, file, err);
}

int git_work_load_from(struct git_work *work, const struct session *session, const char *file,
		       struct error *err)
{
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
	if (table_has_more(&table)) {
		table_strings(&table, &work->uncommitted);
		git_moves_get(&table, &work->owed);
	}
	if (table_has_more(&table)) {
		table_strings(&table, &work->replaced);
		table_strings(&table, &work->marked);
	}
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

/* The first of the siblings answers for all that they share. */
static bool is_touched(const struct session *session, size_t index)
{
	const struct repository *repository = &session->repositories.items[index];
	AUTO(fd) int own = repository_open_upper(session, repository, repository->git_dir);

	if (repository_first(session, index) != index)
		return git_dir_has(own, "HEAD") || git_dir_has(own, "index") ||
		       git_dir_has(own, "reftable");
	return repository_is_written(session, repository, NAME_STATE) ||
	       repository_is_written(session, repository, NAME_OBJECTS);
}

bool git_work_any_is_touched(const struct session *session)
{
	for (size_t i = 0; i < session->repositories.count; i++)
		if (is_touched(session, i))
			return true;
	return false;
}

static bool is_on(const struct git_work *work, const char *branch)
{
	return text_equal(git_symbolic_target(work->after.head), branch) ||
	       text_equal(git_symbolic_target(work->before.head), branch);
}

/* A shared branch is the work of the first sibling that was on it, since it goes with that index.
 */
static size_t owner_of(const struct session *session, const struct git_work *works, size_t index,
		       const char *name)
{
	size_t first = repository_first(session, index);

	if (git_ref_is_per_worktree(name))
		return index;
	for (size_t i = first; i < session->repositories.count; i++)
		if (text_equal(session->repositories.items[i].common_dir,
			       session->repositories.items[first].common_dir) &&
		    is_on(&works[i], name))
			return i;
	return first;
}

static void keep_own_moves(const struct session *session, struct git_work *works, size_t index)
{
	AUTO(git_moves) struct git_moves all = works[index].moves;

	works[index].moves = (struct git_moves){0};
	ARRAY_EACH(move, &all)
		if (owner_of(session, works, index, move->name) == index)
			git_moves_add_copy(&works[index].moves, move);
}

/* The host may delete the branch that the work builds on, and prune it. */
static int keep_base(const struct session *session, size_t index, const struct git_work *work,
		     struct error *err)
{
	AUTO(strings) struct strings ids = {0};

	if (work->damage || !git_work_is_pending(work) || alternate_keep(session, index))
		return 0;
	git_moves_list_ids(&work->moves, &ids);
	if (work->before.tip)
		strings_add(&ids, work->before.tip);
	/* Where git cannot, the history is not whole, and the change set says so. */
	return objects_keep_copy(session, index, &ids, err) < 0 && git_met_fault(err) ? -1 : 0;
}

int git_work_keep_start(const struct session *session, struct error *err)
{
	const struct repository *repository = repository_of_workspace(session);
	AUTO(git_work) struct git_work work = {0};
	AUTO(strings) struct strings ids = {0};

	if (!repository)
		return 0;

	size_t index = repository_index(session, repository);

	if (git_work_load(&work, session, index, err) < 0)
		return -1;
	if (git_work_is_pending(&work) || alternate_keep(session, index) || !session->from_commit)
		return failure_check(err);
	strings_add(&ids, session->from_commit);
	return objects_keep_copy(session, index, &ids, err) < 0 && git_met_fault(err) ? -1 : 0;
}

static bool is_meant(const struct session *session, size_t index, size_t from)
{
	for (size_t i = from; i < session->repositories.count; i++)
		if (repository_first(session, i) == repository_first(session, index))
			return true;
	return false;
}

static int read_all(const struct session *session, size_t from, struct git_work *works,
		    struct error *err)
{
	for (size_t i = 0; i < session->repositories.count; i++) {
		if (!is_meant(session, i, from) || !is_touched(session, i))
			continue;
		if (failure_check(err) < 0)
			return -1;
		/* A repository that the agent wrecked must not keep the user from its other
		 * changes. */
		if (read_work(&works[i], session, i, err) == 0)
			continue;
		if (git_met_fault(err))
			return error_prefix(err, "cannot read the commits of session %s",
					    session->name);
		works[i].damage = text_copy(err->message);
	}
	return failure_check(err);
}

static int save_all(const struct session *session, size_t from, struct git_work *works,
		    struct error *err)
{
	for (size_t i = 0; i < session->repositories.count; i++) {
		AUTO(mem) char *file = git_work_file(i);
		bool was_read = works[i].damage || works[i].after.head;

		if (!is_meant(session, i, from))
			continue;
		keep_own_moves(session, works, i);
		if (keep_base(session, i, &works[i], err) < 0 || failure_check(err) < 0)
			return -1;
		if ((was_read ? git_work_save(&works[i], session, file, err)
			      : forget_work(session, i, err)) < 0)
			return -1;
	}
	return 0;
}

int git_work_settle_from(const struct session *session, size_t from, struct error *err)
{
	AUTO(mem) struct git_work *works = mem_zeroed(session->repositories.count, sizeof(*works));
	int result =
		read_all(session, from, works, err) < 0 ? -1 : save_all(session, from, works, err);

	for (size_t i = 0; i < session->repositories.count; i++)
		git_work_cleanup(&works[i]);
	return result;
}

bool git_work_is_pending(const struct git_work *work)
{
	ARRAY_EACH(move, &work->moves)
		if (!git_move_is_note(move))
			return true;
	return work->damage || !checkout_equal(&work->before, &work->after);
}

int git_work_any_is_pending(const struct session *session, struct error *err)
{
	for (size_t i = 0; i < session->repositories.count; i++) {
		AUTO(git_work) struct git_work work = {0};

		if (git_work_load(&work, session, i, err) < 0)
			return -1;
		if (git_work_is_pending(&work))
			return 1;
	}
	return 0;
}

int git_work_discard(const struct session *session, size_t index, struct error *err)
{
	if (forget_work(session, index, err) < 0)
		return -1;
	return pin_drop_written(session, &session->repositories.items[index], err);
}

void git_work_cleanup(struct git_work *work)
{
	free(work->damage);
	checkout_cleanup(&work->before);
	checkout_cleanup(&work->after);
	git_moves_cleanup(&work->moves);
	git_moves_cleanup(&work->owed);
	strings_cleanup(&work->uncommitted);
	strings_cleanup(&work->replaced);
	strings_cleanup(&work->marked);
	strings_cleanup(&work->staged_ids);
	strings_cleanup(&work->staged_paths);
	*work = (struct git_work){0};
}

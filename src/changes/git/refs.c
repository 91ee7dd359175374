/* Judges what the session did to each repository against what the host has now. */
#include "changes/git/refs.h"

#include "base/failure.h"
#include "base/path.h"
#include "changes/git/judge.h"
#include "changes/internal.h"
#include "git/objects.h"
#include "git/refs/start.h"
#include "git/repository.h"
#include "git/run.h"

static void judging_cleanup(struct judging *judging)
{
	git_state_cleanup(&judging->host);
}

/* Without the start, only a ref that is new is safe to move. */
static bool may_undo_host(const struct judging *judging, const struct git_move *move)
{
	return judging->repository->is_unsure && move->old && !git_move_is_stash(move);
}

static void add_refs(struct judging *judging)
{
	static const enum conflict conflicts[] = {
		[REF_WAS_MOVED] = CONFLICT_REF_MOVED, [REF_IS_BUSY] = CONFLICT_WORKTREE};
	AUTO(ref_planner)
	struct ref_planner planner = ref_planner_begin(&judging->host, &judging->work->moves);

	ARRAY_EACH(move, &judging->work->moves) {
		enum ref_verdict verdict = ref_planner_judge(&planner, move);

		if (verdict == REF_IS_MADE || verdict == REF_YIELDS)
			continue;
		if (verdict == REF_FITS && may_undo_host(judging, move))
			verdict = REF_WAS_MOVED;
		changes_add_ref(judging->changes, judging->change, move)->conflict =
			conflicts[verdict];
	}
}

/* Gives 1 if it added one. */
static int add_index(struct judging *judging, struct error *err)
{
	const struct session *session = judging->changes->session;
	const struct repository *repository = judging->repository;
	const char *index = judging->work->after.index;
	AUTO(fd) int upper = repository_open_upper(session, repository, repository->git_dir);
	AUTO(mem) char *path = path_join(repository->git_dir, "index");
	struct entry ours, theirs;

	if (text_equal(index, judging->work->before.index) ||
	    text_equal(index, judging->host.checkout.index))
		return 0;
	if (fs_stat(upper, "index", &ours) < 0 || fs_stat(AT_FDCWD, path, &theirs) < 0)
		return error_errno(err, "cannot look at %s", path);
	if (!S_ISREG(ours.mode))
		return 0;
	*ARRAY_PUSH(judging->changes) = (struct change){
		.path = text_copy(path),
		.host = theirs,
		.upper = ours,
		.layer = (int16_t)repository_layer(session, repository),
		.repository = (int16_t)judging->change->index,
		.kind = theirs.mode ? CHANGE_MODIFIED : CHANGE_ADDED,
		.git = GIT_INDEX,
	};
	return 1;
}

static int are_complete(const struct judging *judging, const struct strings *ids, struct error *err)
{
	return objects_are_complete(judging->changes->session, judging->change->index,
				    OBJECTS_KNOWN, ids, err);
}

/* Checks the refs from first up to end together, and halves the range where that fails. */
// NOLINTNEXTLINE(misc-no-recursion)
static int check_history(struct judging *judging, size_t first, size_t end, struct error *err)
{
	struct ref_change *refs = judging->change->refs.items;
	AUTO(strings) struct strings ids = {0};

	for (size_t i = first; i < end; i++)
		if (git_is_object_id(refs[i].move.new))
			strings_add(&ids, refs[i].move.new);

	int complete = are_complete(judging, &ids, err);

	if (complete != 0)
		return complete < 0 ? -1 : 0;
	if (end - first == 1) {
		refs[first].conflict = CONFLICT_INCOMPLETE;
		return 0;
	}
	if (check_history(judging, first, (first + end) / 2, err) < 0)
		return -1;
	return check_history(judging, (first + end) / 2, end, err);
}

static int add_checked_index(struct judging *judging, struct error *err)
{
	struct changes *changes = judging->changes;
	int added = add_index(judging, err);
	int complete = added > 0 ? are_complete(judging, &judging->work->staged_ids, err) : 1;

	if (complete == 0)
		changes->items[changes->count - 1].conflict = CONFLICT_INCOMPLETE;
	return added < 0 || complete < 0 ? -1 : 0;
}

static void classify_refs(struct judging *judging)
{
	ARRAY_EACH(ref, &judging->change->refs) {
		bool is_a_tip =
			git_is_object_id(ref->move.new) &&
			(git_is_ref_name(ref->move.name) || text_equal(ref->move.name, "HEAD"));

		ref->saved_aside =
			ref->conflict && ref->conflict != CONFLICT_INCOMPLETE && is_a_tip;
		if (text_after(ref->move.name, "refs/replace/"))
			ref->sensitive = "makes git show one object in place of another";
		if (ref->lost > 0 && judging->changes->state->recreated[judging->change->index])
			ref->sensitive = REPLACES_HISTORY;
	}
}

static void add_damage(struct judging *judging, const char *damage)
{
	changes_add_ref(judging->changes, judging->change,
			&(struct git_move){.name = (char *)"HEAD"})
		->conflict = CONFLICT_REPOSITORY;
	judging->change->is_blocked = true;
	checkout_flag(judging);
	strings_take(&judging->changes->notices,
		     text_format("the session's commits cannot be read "
				 "(%s); a resumed shell can repair them",
				 damage));
}

static bool has_own_file(const struct changes *changes, size_t index)
{
	ARRAY_EACH(change, changes)
		if (change->repository == (int)index)
			return true;
	return false;
}

static int judge(struct judging *judging, struct error *err)
{
	const struct git_work *work = judging->work;
	const struct checkout *host = &judging->host.checkout;

	checkout_adapt_frozen(judging);
	add_refs(judging);
	if (check_history(judging, 0, judging->change->refs.count, err) < 0 ||
	    add_checked_index(judging, err) < 0)
		return -1;
	checkout_judge(judging);
	if (ref_summary_count(judging, err) < 0)
		return -1;
	classify_refs(judging);
	changes_sort(judging->changes);
	if (work->before.tip && host->tip && !text_equal(work->before.tip, host->tip) &&
	    !judging->repository->is_frozen && !judging->host.is_borrowed)
		reverts_flag(judging->changes, (int)judging->change->index, work->before.tip,
			     host->tip);
	return 0;
}

static int add_repository(struct changes *changes, size_t index, struct error *err)
{
	struct git_work *work = &changes->state->work[index];
	int found = git_work_load(work, changes->session, index, err);
	bool has_file = has_own_file(changes, index);

	if (found < 0)
		return -1;
	if (!has_file && work->moves.count == 0 && !git_work_is_pending(work))
		return 0;

	AUTO(judging)
	struct judging judging = {.changes = changes,
				  .change = changes_add_repository(changes, index),
				  .repository = &changes->session->repositories.items[index],
				  .work = work};

	if (!found)
		return 0;
	if (work->damage) {
		add_damage(&judging, work->damage);
	} else if (git_state_of_host(&judging.host, judging.repository, err) < 0) {
		if (git_met_fault(err))
			return -1;
		add_damage(&judging, err->message);
	} else if (judge(&judging, err) < 0) {
		return -1;
	}
	if (judging.change->refs.count == 0 && !has_own_file(changes, index))
		repository_change_release(
			&changes->repositories.items[--changes->repositories.count]);
	return 0;
}

/* Whatever names an object needs the packs: a ref, an index, or FETCH_HEAD and its like. */
static bool needs_packs(const struct changes *changes, size_t first)
{
	const struct repository_change *own = changes_find_repository(changes, first);

	if (own && own->is_blocked)
		return false;
	ARRAY_EACH(repository, &changes->repositories)
		if (repository_first(changes->session, repository->index) == first)
			return true;
	ARRAY_EACH(change, changes)
		if (changes_go_with_refs(changes, change, first))
			return true;
	return false;
}

static int add_packs(struct changes *changes, size_t first, struct error *err)
{
	const struct session *session = changes->session;
	AUTO(mem) char *quarantine = objects_pack_dir(session, first, PACKS_OF_SESSION);
	AUTO(fd) int dir = fs_open_dir(session->fd, quarantine);
	AUTO(strings) struct strings names = {0};
	struct entry ours, theirs;

	if (fs_list(dir, &names) < 0)
		return error_errno(err, "cannot list the session's git objects");
	if (names.count == 0 || !needs_packs(changes, first))
		return 0;
	ARRAY_EACH(name, &names) {
		AUTO(mem)
		char *path = text_format("%s/objects/pack/%s",
					 session->repositories.items[first].common_dir, *name);

		if (fs_stat(dir, *name, &ours) < 0 || fs_stat(AT_FDCWD, path, &theirs) < 0)
			return error_errno(err, "cannot look at %s", path);
		if (theirs.mode)
			continue;

		struct repository_change *repository = changes_add_repository(changes, first);

		*ARRAY_PUSH(&repository->packs) = (struct pack_file){text_copy(path), ours};
	}
	return 0;
}

static char *head_of_host(const struct repository *repository)
{
	AUTO(checkout) struct checkout checkout = {0};
	char *head = git_read_head_file(repository->git_dir);
	struct error err;

	if (head || !git_dir_has(AT_FDCWD, repository->git_dir))
		return head;
	if (checkout_of_host(&checkout, repository, &err) < 0)
		failure_note(&err);
	return text_copy_optional(checkout.head);
}

/* Files that were written for one branch are about to land on another. */
static void name_branch(struct changes *changes)
{
	const struct session *session = changes->session;
	const struct repository *repository = repository_of_workspace(session);

	if (!repository || changes_item_count(changes) == 0)
		return;

	size_t index = repository_index(session, repository);
	const struct git_work *work = &changes->state->work[index];
	AUTO(mem)
	char *start =
		work->before.head ? text_copy(work->before.head) : start_find_head(session, index);
	AUTO(mem) char *host = head_of_host(repository);
	const char *ours = git_symbolic_target(work->after.head ? work->after.head : start);
	const char *theirs = git_symbolic_target(host);

	changes->branch = ours ? text_copy(git_brief_name(ours)) : NULL;
	if (!ours || !host || text_equal(ours, theirs) || text_equal(start, host))
		return;
	strings_take(&changes->notices,
		     text_format("the work was done on branch %s, and you are on %s; a commit "
				 "writes its files here",
				 changes->branch,
				 theirs ? git_brief_name(theirs) : "a detached HEAD"));
}

int repository_add_changes(struct changes *changes, struct error *err)
{
	const struct session *session = changes->session;

	if (session->is_unsettled) {
		strings_add(&changes->notices, "the state directory is full: the session's commits "
					       "are read once a discard has made room");
		return 0;
	}
	if (session->state == SESSION_RUNNING && !session->running &&
	    repository_any_is_written(session)) {
		strings_add(&changes->notices,
			    "the session is running, and its commits were not read");
		return 0;
	}
	for (size_t i = 0; i < session->repositories.count; i++)
		if (add_repository(changes, i, err) < 0)
			return -1;
	for (size_t i = 0; i < session->repositories.count; i++)
		if (repository_first(session, i) == i && add_packs(changes, i, err) < 0)
			return -1;
	name_branch(changes);
	return 0;
}

/* Whether a session can become a branch, and what then stays in it. */
#include <string.h>

#include "base/advice.h"
#include "base/failure.h"
#include "base/path.h"
#include "changes/content/content.h"
#include "changes/git/refs.h"
#include "changes/git/rejections.h"
#include "commit/branch/branch.h"
#include "commit/hand_over.h"
#include "commit/refusal.h"
#include "git/history.h"
#include "git/objects.h"
#include "git/refs/plan.h"
#include "git/run.h"

static int check_name(struct branch_plan *branch, const char *name, struct error *err)
{
	struct git_call call = {.git_dir = repository_host_dir(branch->repository)};

	branch->ref = text_format("refs/heads/%s", name);

	int status = git_try(&call, GIT("check-ref-format", branch->ref), err);

	if (status < 0)
		return -1;
	if (status > 0 || *name == '-' || text_equal(name, "HEAD") || text_equal(name, "@") ||
	    text_after(name, "refs/") || !git_is_ref_name(branch->ref))
		return error_set(err, "git takes no branch named '%s'", name);
	return 0;
}

static int check_place(struct branch_plan *branch, const char *name, struct error *err)
{
	const char *old = git_state_ref(&branch->host, branch->ref);
	struct git_move move = {.name = branch->ref, .old = (char *)old, .new = (char *)"new"};
	AUTO(ref_planner)
	struct ref_planner planner = ref_planner_begin(&branch->host, &(struct git_moves){0});

	if (strings_contain(&branch->host.busy, branch->ref) ||
	    text_equal(git_state_branch(&branch->host), branch->ref))
		return error_refuse(err,
				    "nothing was committed: branch %s is checked out, and its "
				    "files would not move with it",
				    name);
	if (ref_planner_judge(&planner, &move) != REF_FITS || git_symbolic_target(old))
		return error_refuse(
			err, "nothing was committed: another ref is in the way of branch %s", name);
	if (!old || (branch->parent && history_contains(branch->changes->session, branch->index,
							branch->parent, old)))
		return failure_check(err);

	int is_own = hand_over_made_tip(branch->changes->session, old, err);

	if (is_own < 0)
		return -1;
	if (!is_own) {
		(void)error_refuse(
			err, "nothing was committed: branch %s has commits that the session lacks",
			name);
		AUTO(mem) char *rest = text_format("--branch %s-2", branch->changes->session->name);

		return error_advise(err,
				    "a branch only moves forward; take another name:", "commit",
				    branch->changes->session->name, rest);
	}
	branch->earlier = old;
	return failure_check(err);
}

static bool is_in_operation(const struct branch_plan *branch)
{
	const struct git_work *work = changes_git_work(branch->changes, branch->index);

	ARRAY_EACH(change, branch->changes)
		if (change->git == GIT_CHECKOUT && change->repository == (int)branch->index &&
		    S_ISREG(change->upper.mode))
			return true;
	ARRAY_EACH(move, &work->moves)
		if (git_is_root_ref_name(move->name) && move->new && !git_move_is_note(move) &&
		    !text_equal(move->name, "HEAD"))
			return true;
	return false;
}

/* The change set's own copy of the work may have been fitted to the host's checkout. */
static int read_checkouts(struct branch_plan *branch, struct error *err)
{
	const struct session *session = branch->changes->session;
	AUTO(git_work) struct git_work work = {0};
	AUTO(git_state) struct git_state own = {0};
	int found = git_work_load(&work, session, branch->index, err);

	if (found < 0 ||
	    (!found && git_state_of_view(&own, session, branch->repository, VIEW_SESSION, err) < 0))
		return -1;
	if (work.damage || is_in_operation(branch)) {
		(void)error_refuse(
			err, "nothing was committed: %s",
			work.damage
				? "the session's commits cannot be read"
				: "the session is in the middle of a merge, a rebase or the like");
		return error_advise(err, "put that right in a shell:", "resume", session->name,
				    "-- sh");
	}
	checkout_copy(&branch->start, found ? &work.before : &own.checkout);
	checkout_copy(&branch->own, found ? &work.after : &own.checkout);
	ARRAY_EACH(move, &work.moves) {
		bool is_own = text_equal(move->name, "HEAD") ||
			      text_equal(move->name, git_symbolic_target(work.after.head)) ||
			      git_move_is_note(move);
		bool is_on_the_way =
			(text_equal(move->name, git_symbolic_target(work.before.head)) ||
			 text_equal(move->name, branch->ref)) &&
			git_is_object_id(move->new) && work.after.tip &&
			history_contains(session, branch->index, work.after.tip, move->new);

		if (is_own || is_on_the_way)
			git_moves_add_copy(&branch->consumed, move);
	}
	return git_state_of_host(&branch->host, branch->repository, err);
}

/* Adds the sensitive paths of the commits that the branch would take. */
static void list_sensitive_history(const struct branch_plan *branch, struct strings *paths)
{
	const struct git_content *content = content_of_repository(branch->changes, branch->index);

	if (!content)
		return;
	if (content->failure)
		strings_add(paths, branch->repository->git_dir);
	ARRAY_EACH(path, &content->paths) {
		bool is_taken = false;

		for (size_t i = 0; i < path->count; i++)
			is_taken |= path->files[i]->sensitive &&
				    content->revisions.items[path->files[i]->revision].is_on_head;
		if (is_taken)
			strings_add(paths, path->path);
	}
}

/* Gives whether the commits are taken. They may hold what the user left out. */
static int choose_history(struct branch_plan *branch, struct commit_plan *plan,
			  const struct commit_request *request, struct error *err)
{
	const struct selection *selection = plan->selection;
	const struct changes *changes = branch->changes;
	const struct repository_change *own = changes_find_repository(changes, branch->index);
	AUTO(selection) struct selection taken = selection_copy(selection);
	AUTO(strings) struct strings rejected = {0};

	if (!own || text_equal(branch->start.tip, branch->own.tip))
		return !own || selection_has_repository(selection, own);
	if (!selection_has_repository(selection, own))
		return 0;
	list_sensitive_history(branch, &branch->sensitive);
	if (request->skip_sensitive && branch->sensitive.count > 0) {
		plan->skipped_in_git = branch->sensitive.items[0];
		return 0;
	}
	for (size_t i = 0; i < changes->count; i++)
		taken.chosen[i] &= !(changes->items[i].sensitive && request->skip_sensitive);
	ARRAY_EACH(repository, &changes->repositories)
		taken.chosen[changes_item_of(changes, repository)] = repository == own;
	rejections_list(&taken, &rejected);
	if (rejected.count > 0 && request->on_rejected == REJECTED_REFUSE)
		return refusal_of_rejected(changes, &rejected, request, err);
	return request->on_rejected != REJECTED_FILES;
}

/* Git's bookkeeping goes with its commits, and what LFS stored with its files. */
static void take_internals(const struct branch_plan *branch, struct commit_plan *plan)
{
	const struct changes *changes = branch->changes;
	const struct repository_change *own = changes_find_repository(changes, branch->index);
	AUTO(mem) char *lfs = path_join(branch->repository->common_dir, "lfs");

	ARRAY_EACH(change, changes) {
		AUTO(mem) char *dir = change->git == GIT_NONE ? NULL : path_parent(change->path);
		bool is_bookkeeping =
			change->repository == (int)branch->index ||
			(change->git == GIT_NOTE && text_equal(dir, branch->repository->git_dir));

		if ((is_bookkeeping && branch->with_history) ||
		    (change->kind == CHANGE_ADDED && path_below(change->path, lfs)))
			plan->fates[change - changes->items] = FATE_WRITE;
	}
	if (own && branch->with_history)
		plan->fates[changes_item_of(changes, own)] = FATE_WRITE;
}

static bool leaves_a_ref(const struct branch_plan *branch)
{
	const struct repository_change *own =
		changes_find_repository(branch->changes, branch->index);
	const struct git_work *work = changes_git_work(branch->changes, branch->index);

	return own && work->moves.count > branch->consumed.count;
}

static int check_wholeness(const struct branch_plan *branch, struct error *err)
{
	AUTO(strings) struct strings tips = {0};

	if (branch->parent)
		strings_add(&tips, branch->parent);

	int complete = objects_are_complete(branch->changes->session, branch->index, OBJECTS_KNOWN,
					    &tips, err);

	if (complete != 0)
		return complete < 0 ? -1 : 0;
	return error_refuse(err, "nothing was committed: some of the session's history is missing");
}

/* Where the session built on edits that the user has committed since, the branch starts from there.
 */
static int keep_users_edits_out(struct branch_plan *branch, const struct commit_request *request,
				struct error *err)
{
	const char *line = git_symbolic_target(branch->start.head);
	const char *tip = line ? git_state_ref(&branch->host, line) : NULL;
	int has_some = branch_check_users_edits(branch, request, err);

	if (has_some <= 0)
		return has_some;
	if (!git_is_object_id(tip) || !branch->parent ||
	    !text_equal(branch->start.tip, branch->own.tip) ||
	    !history_contains(branch->changes->session, branch->index, tip, branch->parent))
		return 0;

	int fits = branch_builds_on(branch, tip, err);

	if (fits > 0)
		branch->parent = tip;
	return fits < 0 ? -1 : 0;
}

int branch_plan(struct branch_plan *branch, struct commit_plan *plan,
		const struct selection *selection, const struct commit_request *request,
		struct error *err)
{
	const struct changes *changes = selection->changes;
	const struct session *session = changes->session;

	*plan = (struct commit_plan){.selection = selection,
				     .fates = mem_zeroed(changes_item_count(changes), 1),
				     .skips_sensitive = request->skip_sensitive};
	*branch = (struct branch_plan){.changes = changes,
				       .repository = repository_of_workspace(session),
				       .is_by_path = request->is_by_path};
	if (!branch->repository)
		return error_set(err,
				 "--branch needs a git repository, and session %s began in none",
				 session->name);
	if (selection->contents)
		return error_refuse(err,
				    "nothing was committed: a branch takes whole files, not hunks");
	branch->index = repository_index(session, branch->repository);
	if (check_name(branch, request->branch, err) < 0 || read_checkouts(branch, err) < 0)
		return -1;

	int with_history = choose_history(branch, plan, request, err);

	if (with_history < 0)
		return -1;
	branch->with_history = with_history;
	branch->parent = with_history ? branch->own.tip : branch->start.tip;
	if (check_wholeness(branch, err) < 0 || check_place(branch, request->branch, err) < 0 ||
	    branch_read_commits(branch, err) < 0 || branch_choose_files(branch, plan, err) < 0)
		return -1;
	if (keep_users_edits_out(branch, request, err) < 0 ||
	    refusal_for_sensitive(plan, request, err) < 0)
		return -1;
	if (with_history && branch->sensitive.count > 0 && !request->allow_sensitive)
		return refusal_of_sensitive_history(changes, &branch->sensitive, request, err);
	take_internals(branch, plan);
	for (size_t i = 0; i < changes_item_count(changes); i++)
		plan->counts[plan->fates[i]]++;
	plan->leaves_parts = leaves_a_ref(branch);
	plan->is_partial = plan->counts[FATE_LEAVE] > 0 || plan->leaves_parts;
	return 0;
}

void branch_plan_cleanup(struct branch_plan *branch)
{
	free(branch->ref);
	git_state_cleanup(&branch->host);
	checkout_cleanup(&branch->start);
	checkout_cleanup(&branch->own);
	tree_edits_cleanup(&branch->edits);
	strings_cleanup(&branch->touched);
	strings_cleanup(&branch->sensitive);
	strings_cleanup(&branch->committed);
	strings_cleanup(&branch->on_host);
	strings_cleanup(&branch->taken_back);
	strings_cleanup(&branch->with_earlier);
	strings_cleanup(&branch->without_earlier);
	git_moves_cleanup(&branch->consumed);
}

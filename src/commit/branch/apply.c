/* Makes the last commit of a branch, and the transaction that brings the branch to the host. */
#include <string.h>

#include "base/path.h"
#include "base/programs.h"
#include "changes/git/refs.h"
#include "commit/branch/branch.h"
#include "commit/branch/record.h"
#include "commit/refs.h"
#include "git/history.h"
#include "git/objects.h"
#include "git/refs/start.h"
#include "git/run.h"

static int check_signer(const struct git_call *repository, struct error *err)
{
	AUTO(bytes) struct bytes values = {0};
	struct git_call call = {.git_dir = repository->git_dir, .out = &values};

	if (git_try(&call, GIT("config", "--get-regexp", "^gpg\\..*(program|command)$"), err) < 0)
		return -1;

	AUTO(mem) char *distrusted = programs_find_distrusted(bytes_text(&values));

	if (!distrusted)
		return 0;
	return error_refuse(
		err, "nothing was committed: git would sign with %s, which a session can write to",
		distrusted);
}

/* An earlier state of a running session is the first parent, and may have all of the history. */
static bool needs_own_parent(const struct branch_plan *branch)
{
	if (!branch->parent || !branch->earlier)
		return branch->parent != NULL;
	return !history_contains(branch->changes->session, branch->index, branch->earlier,
				 branch->parent);
}

/* The user's own git makes it, with their identity. Unlike "git commit", it signs only if told. */
static char *commit_tree(const struct branch_plan *branch, const char *tree, const char *message,
			 struct error *err)
{
	AUTO(strings) struct strings env = {0};
	AUTO(strings) struct strings argv = {0};
	AUTO(bytes) struct bytes printed = {0};
	struct git_call call = {.git_dir = repository_host_dir(branch->repository)};
	AUTO(mem) char *signs = git_ask_line(call, GIT("config", "--type=bool", "commit.gpgSign"));
	size_t at = 0;

	strings_add_all(&argv, GIT("commit-tree", tree, "-m", message));
	if (branch->earlier)
		strings_add_all(&argv, (const char *const[]){"-p", branch->earlier, NULL});
	if (needs_own_parent(branch))
		strings_add_all(&argv, (const char *const[]){"-p", branch->parent, NULL});
	if (text_equal(signs, "true")) {
		if (check_signer(&call, err) < 0)
			return NULL;
		strings_add(&argv, "-S");
	}
	objects_add_environment(branch->changes->session, branch->index, OBJECTS_WRITING, &env);
	call.env = (const char *const *)env.items;
	call.out = &printed;
	if (git_run_for_user(&call, (const char *const *)argv.items, err) < 0) {
		(void)error_prefix(err, "nothing was committed");
		return NULL;
	}
	return text_copy(bytes_next(&printed, &at, '\n'));
}

static bool is_tree_of(const struct branch_plan *branch, const char *commit, const char *tree)
{
	AUTO(mem) char *name = commit ? text_format("%s^{tree}", commit) : NULL;
	AUTO(bytes) struct bytes printed = {0};
	struct error err;

	if (!name)
		return branch->edits.added.size == 0;
	return objects_ask(branch->changes->session, branch->index, GIT("rev-parse", name), NULL,
			   &printed, &err) == 0 &&
	       text_after(bytes_text(&printed), tree);
}

/* Its work can be given a second name. */
static bool is_on_earlier_branch(const struct branch_plan *branch)
{
	return changes_git_work(branch->changes, branch->index)->owed.count > 0;
}

/* Gives the commit that the branch is to be at, or NULL. */
static char *make_tip(const struct branch_plan *branch, const struct commit_request *request,
		      struct strings *notices, struct error *err)
{
	const struct session *session = branch->changes->session;
	AUTO(mem)
	char *tree = tree_write(session, branch->repository, branch->parent, &branch->edits, err);
	AUTO(mem) char *message = text_format("Work of session %s", session->name);

	if (!tree)
		return NULL;
	bool is_new = branch->earlier ? needs_own_parent(branch) ||
						!is_tree_of(branch, branch->earlier, tree)
				      : !is_tree_of(branch, branch->parent, tree);

	if (is_new)
		return objects_quarantine_more(session, branch->index, err) < 0
			       ? NULL
			       : commit_tree(branch, tree,
					     request->message ? request->message : message, err);
	if (!branch->parent || branch->earlier ||
	    (text_equal(branch->parent, branch->start.tip) && branch->touched.count == 0 &&
	     !is_on_earlier_branch(branch))) {
		(void)error_refuse(
			err,
			"nothing was committed: session %s has nothing new that git would take",
			session->name);
		return NULL;
	}
	if (request->message)
		strings_add(notices, "nothing was left uncommitted, so the message was not used");
	return text_copy(branch->parent);
}

static bool has_move(const struct git_moves *moves, const char *name)
{
	ARRAY_EACH(move, moves)
		if (text_equal(move->name, name))
			return true;
	return false;
}

/* The session goes on from the branch, and its own names for those commits go back. */
static void describe_next_work(struct git_work *next, const struct branch_plan *branch,
			       const struct git_work *work, const char *tip)
{
	AUTO(mem) char *head = text_format("ref: %s", branch->ref);
	struct checkout checkout = {.head = head, .tip = (char *)tip};

	checkout_copy(&next->before, &checkout);
	checkout_copy(&next->after, &checkout);
	next->clean = true;
	git_moves_add(&next->owed, "HEAD", NULL, head, START_OWN_BRANCH);
	git_moves_add(&next->owed, branch->ref, NULL, tip, NULL);
	ARRAY_EACH(move, &branch->consumed)
		if (!has_move(&next->owed, move->name) && !git_move_is_note(move))
			git_moves_add(&next->owed, move->name, NULL, move->old, NULL);
	ARRAY_EACH(move, &work->owed)
		if (!has_move(&next->owed, move->name))
			git_moves_add_copy(&next->owed, move);
	ARRAY_EACH(move, &work->moves)
		if (!has_move(&branch->consumed, move->name))
			git_moves_add_copy(&next->moves, move);
}

static bool is_of_lfs(const struct branch_plan *branch, const struct change *change)
{
	const char *name = path_below(change->path, branch->repository->common_dir);

	return name && path_below(name, "lfs") && change->kind == CHANGE_ADDED;
}

static int add_record(struct transaction *transaction, const struct branch_plan *branch,
		      const struct commit_plan *plan, const char *tip, struct error *err)
{
	AUTO(git_work) struct git_work work = {0};
	AUTO(git_work) struct git_work next = {0};
	AUTO(strings) struct strings taken = {0};
	int found = git_work_load(&work, transaction->session, branch->index, err);
	const struct git_work *before = found ? &work : NULL;

	if (found < 0)
		return -1;
	ARRAY_EACH(change, branch->changes)
		if (commit_plan_fate(plan, change) == FATE_WRITE && change->git != GIT_INDEX &&
		    !is_of_lfs(branch, change))
			strings_add(&taken, change->path);
	describe_next_work(&next, branch, &work, tip);
	branch_record_put(transaction, branch->index, &taken, before,
			  branch->with_history ? &next : before);
	return 0;
}

/* Only the packs that a partial clone fetched can say that their missing objects are promised. */
static int add_objects(struct transaction *transaction, const struct branch_plan *branch,
		       const char *tip, struct error *err)
{
	const struct session *session = transaction->session;
	size_t first = repository_first(session, branch->index);
	AUTO(strings) struct strings tips = {0};

	strings_add(&tips, tip);
	if (objects_have_promised_pack(session, first) &&
	    refs_add_packs(transaction, first, PACKS_OF_SESSION, err) < 0)
		return -1;
	if (objects_pack_for_commit(session, first, &tips, err) < 0)
		return -1;
	return refs_add_packs(transaction, first, PACKS_OF_COMMIT, err);
}

static void add_update(struct transaction *transaction, const struct branch_plan *branch,
		       const char *tip)
{
	struct ref_update *update = ARRAY_PUSH(&transaction->updates);
	const char *old = git_state_ref(&branch->host, branch->ref);

	update->repository = branch->index;
	update->head = text_copy(branch->host.checkout.head);
	update->index = text_copy(branch->host.checkout.index);
	if (!text_equal(old, tip))
		git_moves_add(&update->moves, branch->ref, old, tip, NULL);
}

/* The filter has just stored more, so the changes are read anew. No other file is written. */
static int write_with_lfs(struct transaction *transaction, const struct branch_plan *branch,
			  struct error *err)
{
	const struct session *session = transaction->session;
	AUTO(fd)
	int upper =
		repository_open_upper(session, branch->repository, branch->repository->common_dir);
	AUTO(changes) struct changes now = {0};
	bool has_lfs = git_dir_has(upper, "lfs");

	if (has_lfs && changes_read(&now, session, err) < 0)
		return -1;

	const struct changes *changes = has_lfs ? &now : branch->changes;
	AUTO(selection) struct selection all = selection_new(changes, true);
	AUTO(commit_plan)
	struct commit_plan plan = {.selection = &all,
				   .fates = mem_zeroed(changes_item_count(changes), 1)};

	for (size_t i = 0; i < changes->count; i++)
		if (is_of_lfs(branch, &changes->items[i]) && !changes->items[i].conflict &&
		    !changes->items[i].sensitive)
			plan.fates[i] = FATE_WRITE;
	return commit_write(transaction, &plan, err);
}

int branch_apply(struct session *session, const struct branch_plan *branch,
		 const struct commit_plan *plan, const struct commit_request *request,
		 struct strings *notices, struct error *err)
{
	int latest = journal_latest(session, err);
	AUTO(mem) char *tip = latest < 0 ? NULL : make_tip(branch, request, notices, err);

	if (!tip)
		return -1;

	AUTO(mem) char *dir = text_format("commits/%d", latest + 1);
	AUTO(transaction) struct transaction transaction = transaction_new(session, dir, notices);

	transaction.is_partial = plan->is_partial;
	add_update(&transaction, branch, tip);
	if (add_record(&transaction, branch, plan, tip, err) < 0 ||
	    add_objects(&transaction, branch, tip, err) < 0)
		return -1;
	return write_with_lfs(&transaction, branch, err);
}

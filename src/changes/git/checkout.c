/* Decides whether the host takes the session's HEAD and index, keeps its own, or has a conflict. */
#include "base/failure.h"
#include "changes/git/judge.h"
#include "changes/internal.h"
#include "git/history.h"
#include "git/repository.h"

static bool is_own(const struct judging *judging, const struct change *change)
{
	return change->repository == (int)judging->change->index;
}

static bool is_of_checkout(const struct ref_change *ref)
{
	return git_ref_is_per_worktree(ref->move.name) && !git_move_is_note(&ref->move);
}

static struct ref_change *find_ref(const struct judging *judging, const char *name)
{
	ARRAY_EACH(ref, &judging->change->refs)
		if (text_equal(ref->move.name, name))
			return ref;
	return NULL;
}

/* The host's HEAD and index would not fit a branch that moved beneath them. */
static void flag_branch(struct judging *judging, const char *branch)
{
	struct ref_change *ref = find_ref(judging, branch);

	if (ref && !ref->conflict)
		ref->conflict = CONFLICT_CHECKOUT;
}

void checkout_flag(struct judging *judging)
{
	ARRAY_EACH(change, judging->changes)
		if (is_own(judging, change) && !change->conflict)
			change->conflict = CONFLICT_CHECKOUT;
	ARRAY_EACH(ref, &judging->change->refs)
		if (is_of_checkout(ref) && !ref->conflict)
			ref->conflict = CONFLICT_CHECKOUT;
}

static void leave_to_host(struct judging *judging)
{
	struct changes *changes = judging->changes;
	struct repository_change *repository = judging->change;
	size_t files = 0, refs = 0;

	ARRAY_EACH(change, changes) {
		if (is_own(judging, change))
			change_release(change);
		else
			changes->items[files++] = *change;
	}
	changes->count = files;
	ARRAY_EACH(ref, &repository->refs) {
		if (git_ref_is_per_worktree(ref->move.name))
			ref_change_release(ref);
		else
			repository->refs.items[refs++] = *ref;
	}
	repository->refs.count = refs;
	repository->host_only_staged = false;
}

/* Commits on a detached HEAD have no other name. */
static void save_detached_tip(struct judging *judging)
{
	const struct git_work *work = judging->work;

	if (git_symbolic_target(work->after.head) || text_equal(work->after.tip, work->before.tip))
		return;

	AUTO(mem)
	char *name = ref_name_aside(&judging->host, judging->changes->session->name, "HEAD",
				    work->after.tip);

	if (!git_state_ref(&judging->host, name))
		changes_add_ref(judging->changes, judging->change,
				&(struct git_move){.name = name, .new = work->after.tip});
}

static void keep_hosts_checkout(struct judging *judging, const char *branch)
{
	AUTO(mem)
	char *place = branch ? text_format("branch %s", git_brief_name(branch))
			     : text_copy("a detached HEAD");

	leave_to_host(judging);
	save_detached_tip(judging);
	strings_take(&judging->changes->notices,
		     text_format("the session worked on %s and the host is elsewhere, so the host "
				 "keeps its own HEAD and index",
				 place));
}

/* Whether the branch that the session ended on will stand where the session left it. */
static bool branch_will_fit(const struct judging *judging, const char *branch)
{
	const struct ref_change *ref = find_ref(judging, branch);

	if (ref)
		return !ref->conflict;
	return !branch ||
	       text_equal(git_state_ref(&judging->host, branch), judging->work->after.tip);
}

static bool host_began_merge(const struct judging *judging)
{
	static const char *const marks[] = {"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD",
					    "BISECT_START", "rebase-apply"};
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, judging->repository->git_dir);
	struct entry entry;

	for (size_t i = 0; i < LENGTH(marks); i++) {
		if (could_read(fs_stat(dir, marks[i], &entry), marks[i]) && entry.mode &&
		    entry.mtime >= judging->changes->session->created)
			return true;
		/* Under reftable some are refs. One that the session ended is a move of its own. */
		if (git_state_ref(&judging->host, marks[i]) && !find_ref(judging, marks[i]))
			return true;
	}
	return false;
}

/* What the session did to its checkout. */
struct checkout_work {
	bool is_troubled;   /* some of it has a conflict of its own */
	bool has_operation; /* it began or ended a merge, a rebase or the like */
};

static struct checkout_work survey(const struct judging *judging)
{
	struct checkout_work found = {0};

	ARRAY_EACH(change, judging->changes) {
		found.is_troubled |= is_own(judging, change) && change->conflict;
		found.has_operation |= is_own(judging, change) && change->git == GIT_CHECKOUT;
	}
	ARRAY_EACH(ref, &judging->change->refs) {
		found.is_troubled |= is_of_checkout(ref) && ref->conflict;
		found.has_operation |= is_of_checkout(ref) && !text_equal(ref->move.name, "HEAD");
	}
	return found;
}

/*
 * Whether the host can keep its own checkout and lose nothing by that. A frozen session's checkout
 * never was the host's, and its files are merged whatever it staged.
 */
static bool can_go_without(const struct judging *judging, const char *ours, const char *theirs)
{
	const struct git_work *work = judging->work;

	if (judging->repository->is_frozen)
		return !ours || !text_equal(ours, theirs) ||
		       text_equal(work->before.tip, work->after.tip);
	return ours && !text_equal(ours, theirs) && work->clean;
}

/* The host has only committed on its branch, and the session has taken those commits in. */
static bool has_caught_up(const struct judging *judging)
{
	const struct git_work *work = judging->work;
	const struct checkout *host = &judging->host.checkout;

	if (!judging->host.clean || !text_equal(work->before.head, host->head) || !host->tip ||
	    !work->after.tip || text_equal(work->before.tip, host->tip))
		return false;
	return history_contains(judging->changes->session, judging->change->index, work->after.tip,
				host->tip);
}

void checkout_judge(struct judging *judging)
{
	const struct checkout *before = &judging->work->before, *after = &judging->work->after;
	const struct checkout *host = &judging->host.checkout;
	const char *ours = git_symbolic_target(after->head);
	const char *theirs = git_state_branch(&judging->host);
	struct checkout_work work = survey(judging);

	if (judging->host.is_borrowed) {
		leave_to_host(judging);
		save_detached_tip(judging);
		return;
	}

	bool is_unknown = host_began_merge(judging) || judging->repository->is_unsure;
	bool host_changed = is_unknown || (!checkout_equal(before, host) &&
					   !checkout_equal(after, host) && !has_caught_up(judging));

	judging->change->host_only_staged =
		!work.is_troubled && !is_unknown && text_equal(before->head, host->head) &&
		text_equal(before->tip, host->tip) && branch_will_fit(judging, ours);
	if (host_changed)
		flag_branch(judging, theirs);
	if (checkout_equal(before, after) && !work.has_operation)
		return;
	if (host_changed && !work.has_operation && can_go_without(judging, ours, theirs)) {
		keep_hosts_checkout(judging, ours);
	} else if (host_changed || work.is_troubled || !branch_will_fit(judging, ours)) {
		checkout_flag(judging);
		flag_branch(judging, theirs);
	}
}

/* The session began detached at the very commit that the host's branch is at, so that moves. */
void checkout_adapt_frozen(struct judging *judging)
{
	struct git_work *work = judging->work;
	const struct checkout *host = &judging->host.checkout;
	const char *branch = git_symbolic_target(host->head);
	bool stayed_detached =
		!git_symbolic_target(work->before.head) && !git_symbolic_target(work->after.head);
	bool began_as_host = text_equal(work->before.tip, host->tip) &&
			     text_equal(work->before.index, host->index);

	if (!judging->repository->is_frozen || judging->host.is_borrowed || !branch ||
	    !stayed_detached || !began_as_host)
		return;
	ARRAY_EACH(move, &work->moves)
		if (text_equal(move->name, branch))
			return;
	ARRAY_EACH(move, &work->moves) {
		if (!text_equal(move->name, "HEAD"))
			continue;
		free(move->name);
		move->name = text_copy(branch);
	}
	free(work->before.head);
	free(work->after.head);
	work->before.head = text_copy(host->head);
	work->after.head = text_copy(host->head);
}

#include "git/checkout/advance.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/fs/version.h"
#include "base/path.h"
#include "git/objects.h"
#include "git/pin.h"
#include "git/refs/plan.h"
#include "git/refs/reflog.h"
#include "git/refs/start.h"
#include "git/refs/update.h"
#include "git/run.h"

#define NEXT_INDEX "next-index"
#define UPDATE_REF "git update-ref -m '" REFLOG_FOLLOWED "' "

/*
 * The new index is on standard input. $2 is HEAD's value, $3 and $4 its old and new commit, $5 the
 * hash of the entries that it must have, $6 the index's time. While the lock is held, the command's
 * git can neither stage nor commit.
 */
static const char checkout_script[] =
	"cd \"$GIT_DIR\"\n"
	"(set -C; : >index.lock)\n"
	"trap 'rm -f index.lock' EXIT\n"
	"cat >index.lock; touch -d @$6 index.lock\n"
	"for mark in MERGE_HEAD rebase-merge rebase-apply sequencer BISECT_START; do [ ! -e $mark "
	"]; done\n"
	"[ \"$(git symbolic-ref -q HEAD || git rev-parse HEAD)\" = \"${2#ref: }\" ]\n"
	"[ \"$(git ls-files -z --stage -v | sha256sum)\" = \"$5  -\" ]\n" UPDATE_REF
	"HEAD $4 \"$3\"\n"
	"mv index.lock index; trap - EXIT\n";

int advance_begin(struct advance *advance, struct error *err)
{
	const struct session *session = advance->session;
	const struct repository *repository = &session->repositories.items[advance->repository];
	enum git_view view = advance->view == VIEW_RUNNING ? VIEW_RUNNING : VIEW_SESSION;

	if (start_read(&advance->start, session, advance->repository, err) < 0 ||
	    git_state_of_host(&advance->host, repository, err) < 0)
		return -1;
	return git_state_of_view(&advance->own, session, repository, view, err);
}

void advance_cleanup(struct advance *advance)
{
	git_state_cleanup(&advance->start);
	git_state_cleanup(&advance->own);
	git_state_cleanup(&advance->host);
}

/* Git refuses one transaction that both deletes refs/a and creates refs/a/b. */
static int make_moves(const struct session *session, size_t index, enum git_view view,
		      const struct git_moves *moves, struct error *err)
{
	for (int deletes = 1; deletes >= 0; deletes--) {
		AUTO(bytes) struct bytes input = {0};
		struct view_call call = {.view = view,
					 .script = UPDATE_REF "--no-deref -z --stdin",
					 .input = &input};

		ARRAY_EACH(move, moves)
			if (!git_symbolic_target(move->new) && (move->new == NULL) == deletes)
				git_update_add_instruction(&input, move);
		if (input.size > 0 &&
		    view_run(session, &session->repositories.items[index], &call, err) < 0)
			return -1;
	}
	return 0;
}

static bool has_sibling(const struct session *session, size_t first)
{
	for (size_t i = first + 1; i < session->repositories.count; i++)
		if (repository_first(session, i) == first)
			return true;
	return false;
}

static bool may_follow(const struct advance *advance, const struct ref_planner *planner,
		       const struct git_move *move)
{
	enum ref_verdict verdict = ref_planner_judge(planner, move);

	if (git_ref_is_per_worktree(move->name) || git_move_is_stash(move) ||
	    git_symbolic_target(move->new))
		return false;
	if (text_equal(move->name, git_state_branch(&advance->own)))
		return false;
	/* The worktrees that the session does not see are the user's, and have moved with the
	 * branch. */
	if (verdict == REF_IS_BUSY)
		return strings_contain(&advance->host.busy, move->name) &&
		       !has_sibling(advance->session, advance->repository);
	return verdict == REF_FITS || verdict == REF_IS_MADE;
}

/* The host's new commits may end at a boundary that the session's list of them lacks. */
static bool host_moved_boundary(const struct session *session, const struct repository *repository)
{
	AUTO(mem) char *path = path_join(repository->common_dir, "shallow");
	struct entry entry;

	return !could_read(fs_stat(AT_FDCWD, path, &entry), path) ||
	       entry.ctime >= pin_time(session, repository);
}

int advance_refs(const struct advance *advance, struct error *err)
{
	const struct session *session = advance->session;
	size_t index = advance->repository;
	AUTO(git_moves) struct git_moves hosts = {0};
	AUTO(git_moves) struct git_moves followed = {0};
	AUTO(git_moves) struct git_moves needed = {0};

	if (repository_first(session, index) != index ||
	    host_moved_boundary(session, &session->repositories.items[index]))
		return 0;
	ref_find_moves(&hosts, &advance->start, &advance->host);

	AUTO(ref_planner) struct ref_planner planner = ref_planner_begin(&advance->own, &hosts);

	ARRAY_EACH(move, &hosts) {
		if (!may_follow(advance, &planner, move))
			continue;
		if (text_equal(move->name, git_state_branch(&advance->start)))
			git_moves_add(&followed, move->name, advance->start.checkout.tip, move->new,
				      START_STAYS);
		else
			git_moves_add_copy(&followed, move);
		if (!ref_move_is_made(move, &advance->own))
			git_moves_add_copy(&needed, move);
	}
	if (make_moves(session, index, advance->view, &needed, err) < 0)
		return -1;
	return start_move(session, index, &followed, err);
}

static int replace_start_index(const struct session *session, const struct repository *repository,
			       struct error *err)
{
	AUTO(mem) char *index = path_join(repository->git_dir, "index");

	return pin_replace(session, repository, index, NEXT_INDEX, err);
}

/* Gives 0 if the host's git has moved on meanwhile, else 1. */
static int copy_hosts_index(const struct advance *advance, struct entry *entry, struct error *err)
{
	const struct session *session = advance->session;
	const struct repository *repository = &session->repositories.items[advance->repository];
	AUTO(mem) char *index = path_join(repository->git_dir, "index");
	AUTO(mem) char *lock = path_join(repository->git_dir, "index.lock");
	AUTO(checkout) struct checkout now = {0};

	if (remove_tree(session->fd, NEXT_INDEX) < 0 || fs_stat(AT_FDCWD, index, entry) < 0 ||
	    (entry->mode && copy_entry(AT_FDCWD, index, session->fd, NEXT_INDEX, entry) < 0))
		return error_errno(err, "cannot copy %s into the session", index);
	if (checkout_of_host(&now, repository, err) < 0)
		return -1;
	return S_ISREG(entry->mode) && version_is_current(version_at(AT_FDCWD, index, entry)) &&
	       text_equal(now.tip, advance->host.checkout.tip);
}

int advance_checkout(const struct advance *advance, struct error *err)
{
	const struct session *session = advance->session;
	const struct repository *repository = &session->repositories.items[advance->repository];
	const struct checkout *start = &advance->start.checkout;
	const char *branch = git_symbolic_target(start->head), *tip = advance->host.checkout.tip;
	AUTO(git_moves) struct git_moves moves = {0};
	struct entry entry;
	int is_copied = copy_hosts_index(advance, &entry, err);

	if (is_copied <= 0)
		return is_copied;

	AUTO(fd) int index = fs_open_file(session->fd, NEXT_INDEX);
	AUTO(mem) char *time = text_format("%lld", (long long)(entry.mtime / SECOND));
	struct view_call call = {.view = advance->view,
				 .script = checkout_script,
				 .args = (const char *const[]){start->head,
							       start->tip ? start->tip : "", tip,
							       start->index, time, NULL},
				 .input_fd = index};

	if (index < 0)
		return error_errno(err, "cannot read %s/" NEXT_INDEX, session->path);
	if (view_run(session, repository, &call, err) < 0)
		return git_met_fault(err) ? -1 : 0;
	git_moves_add(&moves, branch ? branch : "HEAD", start->tip, tip, NULL);
	if (start_move(session, advance->repository, &moves, err) < 0)
		return -1;
	return replace_start_index(session, repository, err) < 0 ? -1 : 1;
}

/* The commit is on the host by now, so the host's git may read it. */
static int start_index_at(const struct session *session, size_t index, const char *commit,
			  struct error *err)
{
	const struct repository *repository = &session->repositories.items[index];
	AUTO(mem) char *pinned = pin_index_path(session, repository);
	AUTO(strings) struct strings env = {0};
	struct entry entry;

	if (remove_tree(session->fd, NEXT_INDEX) < 0 || fs_stat(AT_FDCWD, pinned, &entry) < 0 ||
	    (S_ISREG(entry.mode) &&
	     copy_entry(AT_FDCWD, pinned, session->fd, NEXT_INDEX, &entry) < 0))
		return error_errno(err, "cannot copy %s", pinned);
	strings_take(&env, text_format("GIT_INDEX_FILE=%s/" NEXT_INDEX, session->path));
	objects_add_environment(session, index, OBJECTS_KNOWN, &env);

	struct git_call call = {.git_dir = repository_host_dir(repository),
				.config = (const char *const[]){"core.splitIndex=false", NULL},
				.env = (const char *const *)env.items};

	if (git_run(&call, GIT("read-tree", "--reset", "-i", commit), err) < 0)
		return -1;
	return replace_start_index(session, repository, err);
}

int advance_to_branch(const struct session *session, size_t index, const struct git_work *work,
		      struct error *err)
{
	const struct repository *repository = &session->repositories.items[index];
	AUTO(git_moves) struct git_moves moves = {0};
	AUTO(git_state) struct git_state own = {0};
	struct view_call call = {
		.view = VIEW_WRITABLE,
		.script = "git symbolic-ref -m '" REFLOG_FOLLOWED
			  "' HEAD \"$2\"; git read-tree --reset -i $3",
		.args = (const char *const[]){git_symbolic_target(work->after.head),
					      work->after.tip, NULL}};

	/* An attempt that was cut short may have made some of them. */
	if (git_state_of_view(&own, session, repository, VIEW_SESSION, err) < 0)
		return -1;
	ARRAY_EACH(move, &work->owed)
		if (!ref_move_is_made(move, &own))
			git_moves_add(&moves, move->name, git_state_ref(&own, move->name),
				      move->new, NULL);
	if (make_moves(session, index, VIEW_WRITABLE, &moves, err) < 0 ||
	    view_run(session, repository, &call, err) < 0)
		return -1;
	if (start_move(session, index, &work->owed, err) < 0 ||
	    start_index_at(session, index, work->after.tip, err) < 0)
		return -1;
	return git_work_settle_from(session, 0, err);
}

int advance_start(const struct session *session, size_t index, struct error *err)
{
	AUTO(git_state) struct git_state start = {0};
	AUTO(git_state) struct git_state own = {0};
	AUTO(git_moves) struct git_moves all = {0};
	AUTO(git_moves) struct git_moves moves = {0};

	if (start_read(&start, session, index, err) < 0 ||
	    git_state_of_view(&own, session, &session->repositories.items[index], VIEW_SESSION,
			      err) < 0)
		return -1;
	ref_find_moves(&all, &start, &own);
	ARRAY_EACH(move, &all)
		if (!git_move_is_stash(move))
			git_moves_add_copy(&moves, move);
	if (own.checkout.tip && !text_equal(own.checkout.tip, start.checkout.tip) &&
	    start_index_at(session, index, own.checkout.tip, err) < 0)
		return -1;
	return start_move(session, index, &moves, err);
}

/* Judges what the session did to refs, HEAD and the index against what the host has now. */
#include "changes/git/refs.h"

#include <string.h>

#include "base/failure.h"
#include "base/path.h"
#include "changes/internal.h"
#include "git/objects.h"
#include "git/pin.h"
#include "git/run.h"
#include "git/update.h"

struct repository_work {
	struct changes *changes;
	int index;
	const struct repository *repository;
	const struct git_work *work;
	struct git_state host;
	size_t stash_count;
	size_t first; /* of its changes, other than GIT_CHECKOUT ones */
};

static void repository_work_cleanup(struct repository_work *unit)
{
	git_state_cleanup(&unit->host);
}

bool repository_host_only_staged(const struct changes *changes, int repository)
{
	return changes->state->units[repository].host_only_staged;
}

bool changes_go_with_refs(const struct changes *changes, const struct change *change,
			  int repository)
{
	const char *git_dir = changes->session->repositories.items[repository].common_dir;
	bool is_bookkeeping = change->git == GIT_NOTE || changes_is_git_state(change);

	return change->repository == repository ||
	       (is_bookkeeping && path_below(change->path, git_dir));
}

const char *repository_session_index(const struct changes *changes, int repository)
{
	return changes->state->work[repository].after.index;
}

static struct change *add_change(struct repository_work *unit, char *path, enum git_role role)
{
	struct change *change = ARRAY_PUSH(unit->changes);

	change->path = path;
	change->layer = (int16_t)repository_layer(unit->changes->session, unit->repository);
	change->repository = (int16_t)unit->index;
	change->kind = CHANGE_MODIFIED;
	change->git = role;
	return change;
}

static struct change *add_move(struct repository_work *unit, const struct git_move *move)
{
	bool is_stash = text_equal(move->name, STASH_REF);
	const char *dir = text_equal(move->name, "HEAD") ? unit->repository->git_dir
							 : unit->repository->common_dir;
	/* Stash entries are numbered, since their order must survive the sorting of changes. */
	char *path = is_stash ? text_format("%s/%s@%04zu", dir, move->name, unit->stash_count++)
			      : path_join(dir, move->name);
	struct change *change = add_change(unit, path, GIT_REF);

	change->kind = CHANGE_MODIFIED;
	if (!move->old)
		change->kind = CHANGE_ADDED;
	else if (!move->new)
		change->kind = CHANGE_DELETED;
	change->host.mode = move->old ? S_IFREG | 0644 : 0;
	change->upper.mode = move->new ? S_IFREG | 0644 : 0;
	change->move = mem_zeroed(1, sizeof(*change->move));
	change->move->name = move->name;
	change->move->old = move->old;
	change->move->new = move->new;
	change->move->message = move->message;
	return change;
}

static bool is_deleted_by_session(const struct repository_work *unit, const char *name)
{
	ARRAY_EACH(move, &unit->work->moves)
		if (!move->new &&text_equal(move->name, name))
			return true;
	return false;
}

/* refs/heads/a and refs/heads/a/b cannot both exist. */
static bool has_clash(const struct repository_work *unit, const struct git_move *move)
{
	if (move->old)
		return false;
	ARRAY_EACH(ref, &unit->host.refs)
		if ((path_below(ref->name, move->name) || path_below(move->name, ref->name)) &&
		    !is_deleted_by_session(unit, ref->name))
			return true;
	return false;
}

static void add_moves(struct repository_work *unit)
{
	ARRAY_EACH(move, &unit->work->moves) {
		bool both = !text_equal(move->name, STASH_REF) &&
			    (!text_equal(git_state_ref(&unit->host, move->name), move->old) ||
			     has_clash(unit, move));

		/* A remote-tracking ref only mirrors the remote; the next fetch sets it right. */
		if (git_move_is_made(move, &unit->host) ||
		    (both && text_after(move->name, "refs/remotes/")))
			continue;
		add_move(unit, move)->conflict = both ? CONFLICT_REF_MOVED : CONFLICT_NONE;
	}
}

static int add_index(struct repository_work *unit, struct error *err)
{
	const struct session *session = unit->changes->session;
	const char *index = unit->work->after.index;
	AUTO(fd)
	int upper = repository_open_upper(session, unit->repository, unit->repository->git_dir);
	AUTO(mem) char *path = path_join(unit->repository->git_dir, "index");
	struct entry ours, theirs;

	if (text_equal(index, unit->work->before.index) ||
	    text_equal(index, unit->host.checkout.index))
		return 0;
	if (fs_stat(upper, "index", &ours) < 0 || fs_stat(AT_FDCWD, path, &theirs) < 0)
		return error_errno(err, "cannot look at %s", path);
	if (!S_ISREG(ours.mode))
		return 0;

	struct change *change = add_change(unit, text_copy(path), GIT_INDEX);

	change->kind = theirs.mode ? CHANGE_MODIFIED : CHANGE_ADDED;
	change->upper = ours;
	change->host = theirs;
	return 0;
}

static void add_ids(const struct repository_work *unit, const struct change *change,
		    struct strings *ids)
{
	if (change->git == GIT_INDEX)
		strings_add_all(ids, (const char *const *)unit->work->staged_ids.items);
	else if (change->move->new &&git_is_object_id(change->move->new))
		strings_add(ids, change->move->new);
}

/* Checks the changes from first up to end together, and halves the range where that fails. */
static int check_history(struct repository_work *unit, size_t first, size_t end, struct error *err)
{
	AUTO(strings) struct strings ids = {0};

	for (size_t i = first; i < end; i++)
		add_ids(unit, &unit->changes->items[i], &ids);

	int complete = objects_are_complete(unit->changes->session, (size_t)unit->index, &ids, err);

	if (complete != 0)
		return complete < 0 ? -1 : 0;
	if (end - first == 1) {
		unit->changes->items[first].conflict = CONFLICT_INCOMPLETE;
		return 0;
	}
	if (check_history(unit, first, (first + end) / 2, err) < 0)
		return -1;
	return check_history(unit, (first + end) / 2, end, err);
}

static bool moves_ref(const struct change *change, const char *name)
{
	return change->move && text_equal(change->move->name, name);
}

/* HEAD, the index, and the state of a merge or rebase. */
static bool is_checkout(const struct repository_work *unit, const struct change *change)
{
	return change->repository == unit->index && (!change->move || moves_ref(change, "HEAD"));
}

/* The host's HEAD and index would not fit a branch that moved beneath them. */
static void flag(struct repository_work *unit, bool checkout, const char *branch)
{
	ARRAY_EACH(change, unit->changes) {
		if (change->repository != unit->index || change->conflict)
			continue;
		if ((checkout && is_checkout(unit, change)) || moves_ref(change, branch))
			change->conflict = CONFLICT_CHECKOUT;
	}
}

static void leave_checkout_to_host(struct repository_work *unit, const char *branch)
{
	struct changes *changes = unit->changes;
	size_t kept = 0;

	ARRAY_EACH(change, changes) {
		if (is_checkout(unit, change))
			change_release(change);
		else
			changes->items[kept++] = *change;
	}
	changes->count = kept;
	changes->state->units[unit->index].host_only_staged = false;
	strings_take(
		&changes->notices,
		text_format("the session worked on branch %s and the host has moved on elsewhere, "
			    "so the host keeps its own HEAD and index",
			    text_after(branch, "refs/heads/") ? branch + strlen("refs/heads/")
							      : branch));
}

/* Whether the branch that the session ended on will stand where the session left it. */
static bool branch_will_fit(const struct repository_work *unit, const char *branch)
{
	ARRAY_EACH(change, unit->changes)
		if (change->repository == unit->index && moves_ref(change, branch))
			return !change->conflict;
	return !branch || text_equal(git_state_ref(&unit->host, branch), unit->work->after.tip);
}

/*
 * A branch that another worktree has checked out must not move. A worktree that the session worked
 * in does not count: its index is committed with the move.
 */
static void flag_other_worktrees(struct repository_work *unit)
{
	ARRAY_EACH(change, unit->changes)
		if (changes_is_git_state(change) && text_equal(path_name(change->path), "index") &&
		    path_below(change->path, unit->repository->common_dir) && !change->conflict)
			return;
	ARRAY_EACH(change, unit->changes)
		if (change->move && change->repository == unit->index && !change->conflict &&
		    git_state_is_busy_elsewhere(&unit->host, change->move->name))
			change->conflict = CONFLICT_WORKTREE;
}

static bool host_began_merge(const struct repository_work *unit)
{
	static const char *const marks[] = {"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"};
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, unit->repository->git_dir);
	struct entry entry;

	for (size_t i = 0; i < LENGTH(marks); i++)
		if (could_read(fs_stat(dir, marks[i], &entry), marks[i]) && entry.mode &&
		    entry.mtime >= unit->changes->session->created)
			return true;
	return false;
}

static void judge_checkout(struct repository_work *unit)
{
	const struct checkout *before = &unit->work->before, *after = &unit->work->after;
	const struct checkout *host = &unit->host.checkout;
	const char *ours = git_symbolic_target(after->head),
		   *theirs = git_state_branch(&unit->host);
	bool is_merging = host_began_merge(unit);
	bool host_changed =
		is_merging || (!checkout_equal(before, host) && !checkout_equal(after, host));
	bool session_changed = !checkout_equal(before, after), troubled = false, has_state = false;

	ARRAY_EACH(change, unit->changes) {
		troubled |= is_checkout(unit, change) && change->conflict;
		has_state |= is_checkout(unit, change) && change->git == GIT_CHECKOUT;
	}
	unit->changes->state->units[unit->index].host_only_staged =
		!troubled && !is_merging && text_equal(before->head, host->head) &&
		text_equal(before->tip, host->tip) && branch_will_fit(unit, ours);
	if (host_changed)
		flag(unit, false, theirs);
	if (!session_changed && !has_state)
		return;
	if (host_changed && ours && !text_equal(ours, theirs) && unit->work->clean && !has_state) {
		leave_checkout_to_host(unit, ours);
	} else if (host_changed || troubled || !branch_will_fit(unit, ours)) {
		flag(unit, true, theirs);
		flag(unit, true, text_equal(ours, theirs) ? ours : NULL);
	}
}

/* Whatever names an object needs the pack: a ref, an index, or FETCH_HEAD and its like. */
static int add_pack(struct repository_work *unit, struct error *err)
{
	AUTO(mem) char *quarantine = objects_pack_dir((size_t)unit->index);
	AUTO(fd) int dir = fs_open_dir(unit->changes->session->fd, quarantine);
	AUTO(strings) struct strings names = {0};
	struct entry ours, theirs;
	bool is_needed = false;

	ARRAY_EACH(change, unit->changes)
		is_needed |= changes_go_with_refs(unit->changes, change, unit->index);
	if (is_needed && fs_list(dir, &names) < 0)
		return error_errno(err, "cannot list the session's git objects");
	ARRAY_EACH(name, &names) {
		AUTO(mem)
		char *path = text_format("%s/objects/pack/%s", unit->repository->common_dir, *name);

		if (fs_stat(dir, *name, &ours) < 0 || fs_stat(AT_FDCWD, path, &theirs) < 0)
			return error_errno(err, "cannot look at %s", path);
		if (theirs.mode)
			continue;

		struct change *change = add_change(unit, text_copy(path), GIT_FILE);

		change->kind = CHANGE_ADDED;
		change->upper = ours;
		change->is_pack = true;
	}
	return 0;
}

static void add_damage(struct repository_work *unit, const char *damage)
{
	static const struct git_move head = {.name = (char *)"HEAD"};
	struct change *change = add_move(unit, &head);

	change->kind = CHANGE_MODIFIED;
	change->host.mode = change->upper.mode = S_IFREG | 0644;
	change->conflict = CONFLICT_REPOSITORY;
	flag(unit, true, NULL);
	strings_take(&unit->changes->notices, text_format("the session's commits cannot be read "
							  "(%s); a resumed shell can repair them",
							  damage));
}

static bool has_work(const struct repository_work *unit)
{
	ARRAY_EACH(change, unit->changes)
		if (change->repository == unit->index)
			return true;
	return unit->work->moves.count > 0 ||
	       !checkout_equal(&unit->work->before, &unit->work->after);
}

static int add_unit(struct changes *changes, size_t index, struct error *err)
{
	AUTO(repository_work)
	struct repository_work unit = {.changes = changes,
				       .index = (int)index,
				       .repository = &changes->session->repositories.items[index],
				       .work = &changes->state->work[index],
				       .first = changes->count};
	int found = git_work_load(&changes->state->work[index], changes->session, index, err);

	if (found <= 0)
		return found;
	if (!unit.work->damage && !has_work(&unit))
		return add_pack(&unit, err);
	if (unit.work->damage || git_state_of_host(&unit.host, unit.repository, err) < 0) {
		if (!unit.work->damage && git_met_fault(err))
			return -1;
		add_damage(&unit, unit.work->damage ? unit.work->damage : err->message);
		return 0;
	}
	add_moves(&unit);
	if (add_index(&unit, err) < 0 || check_history(&unit, unit.first, changes->count, err) < 0)
		return -1;
	flag_other_worktrees(&unit);
	judge_checkout(&unit);
	moves_describe(changes, (int)index);
	if (unit.work->before.tip && unit.host.checkout.tip &&
	    !text_equal(unit.work->before.tip, unit.host.checkout.tip))
		reverts_flag(changes, (int)index, unit.work->before.tip, unit.host.checkout.tip);
	return add_pack(&unit, err);
}

int repository_add_changes(struct changes *changes, struct error *err)
{
	const struct session *session = changes->session;

	plain_tie_repositories(changes);
	plain_name_branches(changes);
	if (session->is_unsettled) {
		strings_add(&changes->notices, "the state directory is full: the session's commits "
					       "are read once a discard has made room");
		return 0;
	}
	if (session->state == SESSION_RUNNING && session->repositories.count > 0) {
		strings_add(&changes->notices,
			    "the session is running: its commits are read when the command ends");
		return 0;
	}
	for (size_t i = 0; i < session->repositories.count; i++)
		if (add_unit(changes, i, err) < 0)
			return -1;
	changes_sort(changes);
	return 0;
}

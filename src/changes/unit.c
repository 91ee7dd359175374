/* Judges what the session did to refs, HEAD and the index against what the host has now. */
#include "changes/unit.h"

#include <string.h>

#include "base/path.h"
#include "changes/state.h"
#include "git/host.h"
#include "git/objects.h"
#include "git/pin.h"
#include "git/update.h"

/* Each described ref costs two runs of git, and a fetch can move thousands. */
enum {
	SUBJECTS_KEPT = 5,
	REFS_DESCRIBED = 40
};

struct unit {
	struct changes *changes;
	int index;
	const struct repository *repository;
	const struct git_work *work;
	struct git_state host;
	size_t stash_count;
	size_t first; /* of its changes, other than GIT_CHECKOUT ones */
};

static void unit_cleanup(struct unit *unit)
{
	git_state_cleanup(&unit->host);
}

bool unit_host_only_staged(const struct changes *changes, int repository)
{
	return changes->state->host_only_staged[repository];
}

const char *unit_session_index(const struct changes *changes, int repository)
{
	return changes->state->work[repository].after.index;
}

static struct change *add_change(struct unit *unit, char *path, enum git_role role)
{
	struct change *change = ARRAY_PUSH(unit->changes);

	change->path = path;
	change->layer = (int16_t)repository_layer(unit->changes->session, unit->repository);
	change->repository = (int16_t)unit->index;
	change->kind = CHANGE_MODIFIED;
	change->git = role;
	change->selected = true;
	return change;
}

static struct change *add_move(struct unit *unit, const struct git_move *move)
{
	bool is_stash = text_equal(move->name, STASH_REF);
	const char *dir = text_equal(move->name, "HEAD") ? unit->repository->git_dir
							 : unit->repository->common_dir;
	/* Stash entries are numbered, since their order must survive the sorting of changes. */
	char *path = is_stash ? text_format("%s/%s@%04zu", dir, move->name, unit->stash_count++)
			      : path_join(dir, move->name);
	struct change *change = add_change(unit, path, GIT_REF);

	change->kind = !move->old ? CHANGE_ADDED : !move->new ? CHANGE_DELETED : CHANGE_MODIFIED;
	change->host.mode = move->old ? S_IFREG | 0644 : 0;
	change->upper.mode = move->new ? S_IFREG | 0644 : 0;
	change->move = mem_zeroed(1, sizeof(*change->move));
	change->move->name = move->name;
	change->move->old = move->old;
	change->move->new = move->new;
	change->move->message = move->message;
	return change;
}

static bool is_deleted_by_session(const struct unit *unit, const char *name)
{
	ARRAY_EACH(move, &unit->work->moves)
		if (!move->new &&text_equal(move->name, name))
			return true;
	return false;
}

/* refs/heads/a and refs/heads/a/b cannot both exist. */
static bool has_clash(const struct unit *unit, const struct git_move *move)
{
	if (move->old)
		return false;
	ARRAY_EACH(ref, &unit->host.refs)
		if ((path_below(ref->name, move->name) || path_below(move->name, ref->name)) &&
		    !is_deleted_by_session(unit, ref->name))
			return true;
	return false;
}

static void add_moves(struct unit *unit)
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

static int add_index(struct unit *unit, struct error *err)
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

static void add_ids(const struct unit *unit, const struct change *change, struct strings *ids)
{
	if (change->git == GIT_INDEX)
		strings_add_all(ids, (const char *const *)unit->work->staged_ids.items);
	else if (change->move->new &&git_is_object_id(change->move->new))
		strings_add(ids, change->move->new);
}

/* Checks the changes from first up to end together, and halves the range where that fails. */
static int check_history(struct unit *unit, size_t first, size_t end, struct error *err)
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
static bool is_checkout(const struct unit *unit, const struct change *change)
{
	return change->repository == unit->index && (!change->move || moves_ref(change, "HEAD"));
}

/* The host's HEAD and index would not fit a branch that moved beneath them. */
static void flag(struct unit *unit, bool checkout, const char *branch)
{
	ARRAY_EACH(change, unit->changes)
		if (change->repository == unit->index && !change->conflict &&
		    ((checkout && is_checkout(unit, change)) || moves_ref(change, branch)))
			change->conflict = CONFLICT_CHECKOUT;
}

static void leave_checkout_to_host(struct unit *unit, const char *branch)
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
	strings_take(
		&changes->notices,
		text_format("the session worked on branch %s and the host has moved on elsewhere, "
			    "so the host keeps its own HEAD and index",
			    text_after(branch, "refs/heads/") ? branch + strlen("refs/heads/")
							      : branch));
}

/* Whether the branch that the session ended on will stand where the session left it. */
static bool branch_will_fit(const struct unit *unit, const char *branch)
{
	ARRAY_EACH(change, unit->changes)
		if (change->repository == unit->index && moves_ref(change, branch))
			return !change->conflict;
	return !branch || text_equal(git_state_ref(&unit->host, branch), unit->work->after.tip);
}

static void judge_checkout(struct unit *unit)
{
	const struct checkout *before = &unit->work->before, *after = &unit->work->after;
	const struct checkout *host = &unit->host.checkout;
	const char *ours = git_symbolic_target(after->head),
		   *theirs = git_symbolic_target(host->head);
	bool host_changed = !checkout_equal(before, host) && !checkout_equal(after, host);
	bool session_changed = !checkout_equal(before, after), troubled = false, has_state = false;

	ARRAY_EACH(change, unit->changes) {
		troubled |= is_checkout(unit, change) && change->conflict;
		has_state |= is_checkout(unit, change) && change->git == GIT_CHECKOUT;
	}
	unit->changes->state->host_only_staged[unit->index] =
		!troubled && text_equal(before->head, host->head) &&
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

/* Counts the commits that lead to tip but not to the others, and notes the newest subjects. */
static size_t count_commits(const struct unit *unit, const char *const *argv,
			    struct strings *subjects)
{
	AUTO(bytes) struct bytes out = {0};
	const char *newest[SUBJECTS_KEPT];
	size_t count = 0, at = 0;
	struct error ignored;

	objects_ask(unit->changes->session, (size_t)unit->index, argv, NULL, &out, &ignored);
	for (const char *line; (line = bytes_next(&out, &at, '\n'));)
		if (line[0] == '=' && count++ < SUBJECTS_KEPT)
			newest[count - 1] = line + 1;
	for (size_t i = count < SUBJECTS_KEPT ? count : SUBJECTS_KEPT; subjects && i-- > 0;)
		strings_add(subjects, newest[i]);
	return count;
}

static void describe(const struct unit *unit, struct ref_move *move)
{
	bool has_old = move->old && git_is_object_id(move->old);
	bool has_new = move->new &&git_is_object_id(move->new);
	AUTO(mem) char *exclude = text_format("--exclude=%s", move->name);

	if (has_new)
		move->gained = count_commits(unit,
					     GIT("rev-list", "--format==%s", move->new, "--not",
						 has_old ? move->old : "--all"),
					     &move->subjects);
	if (has_old && has_new)
		move->lost = count_commits(
			unit, GIT("rev-list", "--format==", move->old, "--not", move->new), NULL);
	else if (has_old && !move->new)
		move->lost = count_commits(
			unit,
			GIT("rev-list", "--format==", move->old, "--not", exclude, "--glob=refs/*"),
			NULL);
}

static void describe_moves(struct unit *unit)
{
	size_t described = 0;

	ARRAY_EACH(change, unit->changes) {
		struct ref_move *move = change->move;

		if (!move || change->repository != unit->index ||
		    change->conflict == CONFLICT_INCOMPLETE)
			continue;
		move->saved_aside = change->conflict && move->new &&git_is_object_id(move->new);
		if (text_after(move->name, "refs/replace/"))
			change->sensitive = "makes git show one object in place of another";
		if ((text_after(move->name, "refs/heads/") || text_equal(move->name, "HEAD")) &&
		    described++ < REFS_DESCRIBED)
			describe(unit, move);
	}
}

static void add_damage(struct unit *unit, const char *damage)
{
	static const struct git_move head = {.name = (char *)"HEAD"};
	struct change *change = add_move(unit, &head);

	change->kind = CHANGE_MODIFIED;
	change->host.mode = change->upper.mode = S_IFREG | 0644;
	change->conflict = CONFLICT_REPOSITORY;
	flag(unit, true, NULL);
	strings_take(
		&unit->changes->notices,
		text_format("the session's commits cannot be read (%s); if it can be repaired, "
			    "do so with: ephemeral resume %s -- sh",
			    damage, unit->changes->session->name));
}

static bool has_work(const struct unit *unit)
{
	ARRAY_EACH(change, unit->changes)
		if (change->repository == unit->index)
			return true;
	return unit->work->moves.count > 0 ||
	       !checkout_equal(&unit->work->before, &unit->work->after);
}

static int add_unit(struct changes *changes, size_t index, struct error *err)
{
	AUTO(unit)
	struct unit unit = {.changes = changes,
			    .index = (int)index,
			    .repository = &changes->session->repositories.items[index],
			    .work = &changes->state->work[index],
			    .first = changes->count};
	int found = git_work_load(&changes->state->work[index], changes->session, index, err);
	struct error why;

	if (found <= 0 || (!unit.work->damage && !has_work(&unit)))
		return found < 0 ? -1 : 0;
	if (unit.work->damage || git_state_of_host(&unit.host, unit.repository, &why) < 0) {
		add_damage(&unit, unit.work->damage ? unit.work->damage : why.message);
		return 0;
	}
	add_moves(&unit);
	if (add_index(&unit, err) < 0 || check_history(&unit, unit.first, changes->count, err) < 0)
		return -1;
	judge_checkout(&unit);
	describe_moves(&unit);
	return 0;
}

bool changes_is_git_state(const struct change *change)
{
	static const char *const parts[] = {"HEAD",	   "index",    "refs",
					    "packed-refs", "reftable", "logs"};

	for (size_t i = 0; change->git == GIT_FILE && change->git_from && i < LENGTH(parts); i++)
		if (path_below(change->path + change->git_from, parts[i]))
			return true;
	return change->git == GIT_CHECKOUT && change->repository < 0;
}

/* Any other repository is carried as files, but those too make sense only together. */
static void tie_plain_repositories(struct changes *changes)
{
	AUTO(strings) struct strings troubled = {0};

	ARRAY_EACH(change, changes) {
		if (!change->conflict || !changes_is_git_state(change))
			continue;

		AUTO(mem) char *dir = text_copy_n(change->path, change->git_from);

		if (!strings_contain(&troubled, dir))
			strings_add(&troubled, dir);
	}
	ARRAY_EACH(dir, &troubled)
		ARRAY_EACH(change, changes)
			if (!change->conflict && change->git_from == strlen(*dir) &&
			    text_after(change->path, *dir) && changes_is_git_state(change))
				change->conflict = CONFLICT_CHECKOUT;
}

int unit_add_changes(struct changes *changes, struct error *err)
{
	const struct session *session = changes->session;

	tie_plain_repositories(changes);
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

/* Which directories a commit moves: those for which that gives the host what a copy would. */
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/attrs.h"
#include "base/path.h"
#include "commit/move/move.h"
#include "commit/stage_group.h"
#include "overlay/marks.h"

/* Fewer entries are copied in no time, and then the session keeps its own. */
enum {
	WORTH_A_MOVE = 100
};

struct chooser {
	struct transaction *commit;
	const struct staging *staging;
	uid_t user;
	gid_t group;
	int64_t now;
};

static const struct source *source_of(const struct chooser *chooser, const struct step *step)
{
	return &chooser->staging->sources.items[step - chooser->commit->steps.items];
}

/* A new project has packages before the host has a .gitignore that names them. */
static bool is_output(const struct changes *changes, const struct change *change)
{
	return changes_in_workspace(changes, change) &&
	       (change->ignored_from || text_equal(path_name(change->path), "node_modules"));
}

/* Whether a copy would be the session's entry and nothing else. */
static bool is_plain_addition(const struct chooser *chooser, const struct step *step)
{
	const struct source *source = source_of(chooser, step);
	const struct change *change = source->change;
	const struct entry *own = &change->upper;

	if (change->kind != CHANGE_ADDED || (step->flags & ~(uint32_t)STEP_IGNORED))
		return false;
	if (change->git != GIT_NONE || change->is_given || change->link_to || change->restored)
		return false;
	if (!S_ISREG(own->mode) && !S_ISDIR(own->mode) && !S_ISLNK(own->mode))
		return false;

	bool is_backdated = change->ignored_from && source->mtime != own->mtime;
	bool would_show_a_write = entry_is_older(own, chooser->now);

	return own->owner == chooser->user && own->group == chooser->group && !is_backdated &&
	       would_show_a_write;
}

static int compare_inodes(const void *left, const void *right)
{
	const struct entry *a = *(const struct entry *const *)left;
	const struct entry *b = *(const struct entry *const *)right;

	return (a->inode > b->inode) - (a->inode < b->inode);
}

/* A name that stayed in the session would be the host's file too. */
static bool holds_all_names(const struct step *top, size_t count)
{
	AUTO(mem) const struct entry **linked = mem_zeroed(count, sizeof(struct entry *));
	size_t found = 0;

	for (const struct step *step = top; step < top + count; step++)
		if (!S_ISDIR(step->new.mode) && step->new.links > 1)
			linked[found++] = &step->new;
	mem_sort(linked, found, sizeof(struct entry *), compare_inodes);
	for (size_t first = 0, end = 0; first < found; first = end) {
		while (end < found && linked[end]->inode == linked[first]->inode)
			end++;
		if (end - first != linked[first]->links)
			return false;
	}
	return true;
}

static bool may_move(const struct chooser *chooser, const struct step *top, size_t count)
{
	bool is_ignored = top->flags & STEP_IGNORED;

	for (const struct step *step = top; step < top + count; step++) {
		bool is_tracked = is_ignored && !(step->flags & STEP_IGNORED);

		if (is_tracked || !is_plain_addition(chooser, step))
			return false;
	}
	return holds_all_names(top, count);
}

/*
 * Takes overlayfs's marks off a directory, where they mean nothing while the host has none of that
 * name. To take anything off a file would change the digest. Gives whether nothing foreign is left.
 */
static bool make_clean(int dir, const struct step *step)
{
	const char *name = path_name(step->path);
	int foreign = S_ISLNK(step->new.mode) ? 0 : attrs_has_foreign(dir, name);

	if (foreign > 0 && S_ISDIR(step->new.mode))
		foreign = marks_remove_all(dir, name) < 0 ? -1 : attrs_has_foreign(dir, name);
	return could_read(foreign, step->path) && !foreign;
}

static bool make_all_clean(const struct chooser *chooser, const struct step *top, size_t count)
{
	int upper = changes_root(chooser->staging->changes, top->layer, SIDE_SESSION);
	AUTO(cursor) struct cursor cursor = CURSOR_AT(upper);

	for (const struct step *step = top; step < top + count; step++) {
		int dir = cursor_parent(&cursor, step_relative(chooser->commit, step));

		if (!could_read_own(dir, step->path) || !make_clean(dir, step))
			return false;
	}
	return true;
}

static void unflag(struct step *top, size_t count)
{
	for (struct step *step = top; step < top + count; step++)
		step->flags &= ~(uint32_t)STEP_TRAVELS;
}

static void consider(const struct chooser *chooser, struct step *top, size_t count)
{
	if (count < WORTH_A_MOVE || !may_move(chooser, top, count) ||
	    !stage_group_is_users(chooser->commit, top))
		return;
	for (struct step *step = top; step < top + count; step++)
		step->flags |= step == top ? STEP_MOVED : STEP_CARRIED;

	/* The layer may hold more than the steps do: a whiteout, or what the commit leaves out. */
	int is_all = move_has_nothing_else(chooser->commit, top, SIDE_SESSION);

	if (!could_read_own(is_all, top->path) || !is_all || !make_all_clean(chooser, top, count))
		unflag(top, count);
}

static bool is_candidate(const struct chooser *chooser, const struct step *step)
{
	const struct change *change = source_of(chooser, step)->change;

	return change && change->kind == CHANGE_ADDED && S_ISDIR(change->upper.mode) &&
	       is_output(chooser->staging->changes, change);
}

static bool has_move(const struct transaction *commit)
{
	ARRAY_EACH(step, &commit->steps)
		if (step->flags & STEP_MOVED)
			return true;
	return false;
}

int move_choose(struct transaction *commit, const struct staging *staging, struct error *err)
{
	const struct chooser chooser = {commit, staging, geteuid(), getegid(), clock_now()};
	struct step *all_end = commit->steps.items + commit->steps.count;

	/* A session that goes on needs its own files. */
	if (commit->is_partial || commit->session->running || commit->steps.count < WORTH_A_MOVE)
		return 0;
	for (struct step *top = commit->steps.items, *end; top < all_end; top = end) {
		end = top + 1;
		if (!is_candidate(&chooser, top))
			continue;
		while (end < all_end && path_below(end->path, top->path))
			end++;
		consider(&chooser, top, (size_t)(end - top));
	}
	/* So does a --throwaway, which has the upper layer mounted. */
	if (has_move(commit) && session_check_not_lent(commit->session, err) < 0) {
		if (err->code != EBUSY)
			return -1;
		unflag(commit->steps.items, commit->steps.count);
	}
	return failure_check(err);
}

void move_cancel_nearby(struct transaction *commit)
{
	ARRAY_EACH(step, &commit->steps)
		if (commit->nearby[step->layer])
			unflag(step, 1);
}

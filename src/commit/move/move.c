/* The rename of a moved directory, forwards and backwards, in a commit and in an undo. */
#include "commit/move/move.h"

#include "base/fs/open_files.h"
#include "base/fs/swap.h"
#include "base/parallel.h"
#include "base/path.h"

enum {
	SHARE = 256 /* files that one thread looks at in a row */
};

size_t move_step_count(const struct transaction *transaction, const struct step *top)
{
	const struct step *all_end = transaction->steps.items + transaction->steps.count;
	const struct step *end = top + 1;

	while (end < all_end && (end->flags & STEP_CARRIED))
		end++;
	return (size_t)(end - top);
}

int move_open_upper_parent(const struct transaction *transaction, const struct step *top)
{
	AUTO(fd) int upper = session_open_layer(transaction->session, (size_t)top->layer, "upper");

	return fs_open_parent(upper, step_relative(transaction, top));
}

/* A commit adds the entry, and an undo takes it away. */
static const struct entry *moved_entry(const struct step *step)
{
	return step->new.mode ? &step->new : &step->old;
}

static void count_name(const char *name, uint64_t inode, int type, void *count)
{
	(void)name;
	(void)inode;
	(void)type;
	++*(size_t *)count;
}

/* Gives 1 or 0. The names in a directory are added to *names. */
static int is_untouched(int dir, const struct step *step, size_t *names)
{
	const struct entry *expected = moved_entry(step);
	const char *name = path_name(step->path);
	struct entry found;

	if (fs_stat(dir, name, &found) < 0)
		return -1;
	if (!S_ISDIR(found.mode))
		return entry_is_untouched(expected, &found);
	if (found.inode != expected->inode || found.mode != expected->mode)
		return 0;

	AUTO(fd) int inside = fs_open_dir(dir, name);

	return fs_each(inside, count_name, names) < 0 ? -1 : 1;
}

static int open_root(const struct transaction *transaction, int layer, enum side side)
{
	const struct session *session = transaction->session;

	if (side == SIDE_SESSION)
		return session_open_layer(session, (size_t)layer, "upper");
	return fs_open_dir(AT_FDCWD, session->layout.layers.items[layer].root);
}

/* Gives 1 or 0. */
static int is_as_described(struct transaction *transaction, const struct step *top, enum side side,
			   bool with_files)
{
	AUTO(fd) int root = open_root(transaction, top->layer, side);
	AUTO(cursor) struct cursor cursor = CURSOR_AT(root);
	size_t count = move_step_count(transaction, top), names = 0;

	for (const struct step *step = top; step < top + count; step++) {
		if (!with_files && !S_ISDIR(moved_entry(step)->mode))
			continue;

		int dir = cursor_parent(&cursor, step_relative(transaction, step));
		int untouched = is_untouched(dir, step, &names);

		if (untouched <= 0)
			return untouched;
	}
	return names == count - 1;
}

int move_has_nothing_else(struct transaction *transaction, const struct step *top, enum side side)
{
	return is_as_described(transaction, top, side, false);
}

/* A first look at the files that an undo has moved back. */
struct sifting {
	const struct transaction *undo;
	const struct step *steps;
	int root;
	bool *is_cleared; /* for each step: it is an untouched file that has no writer */
};

static void sift(size_t first, size_t end, void *context)
{
	const struct sifting *sifting = context;
	AUTO(cursor) struct cursor cursor = CURSOR_AT(sifting->root);

	for (size_t i = first; i < end; i++) {
		const struct step *step = &sifting->steps[i];
		struct entry found;

		if (!S_ISREG(step->old.mode))
			continue;

		int dir = cursor_parent(&cursor, step_relative(sifting->undo, step));
		AUTO(fd)
		int fd = fs_open(dir, path_name(step->path), O_RDONLY | O_NONBLOCK | O_NOCTTY);

		sifting->is_cleared[i] = fd >= 0 && open_files_rule_out_writer(fd) &&
					 fs_stat(fd, "", &found) == 0 &&
					 entry_is_untouched(&step->old, &found);
	}
}

/* After an undo's rename, when no program can find the files any more to open them. */
static int check_what_came_back(struct transaction *undo, const struct step *top, struct error *err)
{
	AUTO(fd) int root = open_root(undo, top->layer, SIDE_SESSION);
	AUTO(cursor) struct cursor cursor = CURSOR_AT(root);
	size_t count = move_step_count(undo, top), names = 0;
	AUTO(mem) bool *is_cleared = mem_zeroed(count, sizeof(bool));

	if (root < 0)
		return error_errno(err, "cannot check %s", top->path);
	parallel_run(count, SHARE, sift, &(struct sifting){undo, top, root, is_cleared});
	for (const struct step *step = top; step < top + count; step++) {
		if (is_cleared[step - top])
			continue;

		int dir = cursor_parent(&cursor, step_relative(undo, step));

		if (S_ISREG(step->old.mode) &&
		    open_files_include(dir, path_name(step->path), OPEN_FOR_WRITING))
			return steps_refuse_writer(step, err);

		int untouched = is_untouched(dir, step, &names);

		if (untouched < 0)
			return error_errno(err, "cannot check %s", step->path);
		if (!untouched)
			return steps_refuse_changed(step, err);
	}
	return names == count - 1 ? 0 : steps_refuse_changed(top, err);
}

static int move_to(enum side side, int upper, int host, const char *name)
{
	if (side == SIDE_HOST)
		return swap_entries(upper, name, S_IFDIR, host, name, 0);
	return swap_entries(upper, name, 0, host, name, S_IFDIR);
}

int move_apply(struct transaction *transaction, const struct step *top, int dir, struct error *err)
{
	AUTO(fd) int upper = move_open_upper_parent(transaction, top);
	bool is_undo = transaction_is_undo(transaction);

	if (upper < 0)
		return error_errno(err, "cannot reach the session's %s", top->path);
	if (move_to(is_undo ? SIDE_SESSION : SIDE_HOST, upper, dir, path_name(top->path)) < 0)
		return errno == EEXIST || errno == ENOENT
			       ? steps_refuse_changed(top, err)
			       : error_errno(err, "cannot move %s", top->path);
	return is_undo ? check_what_came_back(transaction, top, err) : 0;
}

/* Whatever the user has done in it goes back to the host with it. */
static int revert_undo(struct transaction *undo, const struct step *top, int upper, int dir)
{
	if (dir >= 0 && move_to(SIDE_HOST, upper, dir, path_name(top->path)) == 0)
		return 0;
	if (dir >= 0 && errno != EEXIST)
		return -1;
	strings_take(undo->notices,
		     text_format("%s had gone back to session %s already, and its place has "
				 "changed; undo again to get that session back",
				 top->path, undo->session->name));
	return 0;
}

/* What the user has done in it must not end up in the session, which may be discarded. */
static int revert_commit(struct transaction *commit, const struct step *top, int upper, int dir)
{
	int intact = is_as_described(commit, top, SIDE_HOST, true);
	struct entry host;

	if (intact != 0)
		return intact < 0 ? -1 : move_to(SIDE_SESSION, upper, dir, path_name(top->path));
	if (fs_stat(dir, path_name(top->path), &host) < 0)
		return -1;

	const char *fate =
		S_ISDIR(host.mode)
			? "has changed since; all of it stays as it is"
			: "has gone since, so the session has lost it: build or install again";

	strings_take(commit->notices, text_format("%s was moved out of session %s and %s",
						  top->path, commit->session->name, fate));
	return 0;
}

int move_revert(struct transaction *transaction, const struct step *top, int dir)
{
	AUTO(fd) int upper = move_open_upper_parent(transaction, top);
	struct entry own;

	if (upper < 0 || fs_stat(upper, path_name(top->path), &own) < 0)
		return -1;
	if (transaction_is_undo(transaction))
		return own.mode ? revert_undo(transaction, top, upper, dir) : 0;
	return own.mode ? 0 : revert_commit(transaction, top, upper, dir);
}

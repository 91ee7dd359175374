#include "git/refs/update.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "git/refs/plan.h"
#include "git/repository.h"
#include "git/run.h"

/* Git checks an old value only if it is an object id. Symbolic ones were checked just before. */
void git_update_add_instruction(struct bytes *input, const struct git_move *move)
{
	const char *old = git_symbolic_target(move->old) ? NULL : move->old;

	if (!move->new)
		bytes_printf(input, "delete %s%c%s%c", move->name, 0, old ? old : "", 0);
	else if (!move->old)
		bytes_printf(input, "create %s%c%s%c", move->name, 0, move->new, 0);
	else
		bytes_printf(input, "update %s%c%s%c%s%c", move->name, 0, move->new, 0,
			     old ? old : "", 0);
}

/*
 * Git refuses one transaction that both deletes refs/a and creates refs/a/b, or that names both
 * HEAD and its branch. So there are three, in this order.
 */
enum round {
	ROUND_DELETE,
	ROUND_UPDATE,
	ROUND_HEAD,
	ROUND_COUNT
};

static enum round round_of(const struct git_move *move)
{
	if (text_equal(move->name, "HEAD"))
		return ROUND_HEAD;
	return move->new ? ROUND_UPDATE : ROUND_DELETE;
}

static int apply_round(const struct repository *repository, const struct git_moves *moves,
		       enum round round, const char *reason, struct error *err)
{
	AUTO(bytes) struct bytes input = {0};
	struct git_call call = {.git_dir = repository_host_dir(repository),
				.config = (const char *const[]){"core.fsync=reference",
								"core.fsyncMethod=fsync", NULL}};

	ARRAY_EACH(move, moves) {
		const char *target = git_symbolic_target(move->new);

		if (git_move_is_stash(move) || round_of(move) != round)
			continue;
		if (!target)
			git_update_add_instruction(&input, move);
		else if (git_run(&call, GIT("symbolic-ref", "-m", reason, move->name, target),
				 err) < 0)
			return -1;
	}
	call.input = &input;
	if (input.size == 0)
		return 0;
	return git_run(&call, GIT("update-ref", "-m", reason, "--no-deref", "-z", "--stdin"), err);
}

static int move_stash(const struct repository *repository, const struct git_move *move,
		      struct error *err)
{
	struct git_call call = {.git_dir = repository_host_dir(repository)};
	AUTO(git_state) struct git_state host = {0};

	if (git_state_of_host(&host, repository, err) < 0)
		return -1;
	if (ref_move_is_made(move, &host))
		return 0;
	if (move->new)
		return git_run(&call,
			       GIT("update-ref", "--create-reflog", "-m",
				   move->message ? move->message : "stash", STASH_REF, move->new),
			       err);
	if (host.stash.count == 1)
		return git_run(&call, GIT("update-ref", "-d", STASH_REF, move->old), err);

	AUTO(mem)
	char *entry = text_format(STASH_REF "@{%ld}", git_state_find_stash(&host, move->old));

	return git_run(&call, GIT("reflog", "delete", "--rewrite", "--updateref", entry), err);
}

static int move_all(const struct repository *repository, const struct git_moves *moves,
		    const char *reason, struct error *err)
{
	for (enum round round = 0; round < ROUND_COUNT; round++)
		if (apply_round(repository, moves, round, reason, err) < 0)
			return -1;
	ARRAY_EACH(move, moves)
		if (git_move_is_stash(move) && move_stash(repository, move, err) < 0)
			return -1;
	return 0;
}

/* The refs have moved by now, so a failure here is not the commit's. */
static void give_to_owner(int dir, const char *name, const struct entry *owner, int64_t since)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_at(dir, name, "");
	struct entry entry;

	while (tree_walk_next(&walk)) {
		if (fs_stat(walk.dir, walk.name, &entry) < 0)
			continue;

		bool was_written_by_root = entry.owner == 0 && entry.ctime >= since;
		/* A hard link could give away a file of root's that lies elsewhere. */
		bool is_only_here =
			S_ISDIR(entry.mode) || (S_ISREG(entry.mode) && entry.links == 1);

		if (was_written_by_root && is_only_here)
			best_effort(fchownat(walk.dir, walk.name, owner->owner, owner->group,
					     AT_SYMLINK_NOFOLLOW));
		if (S_ISDIR(entry.mode))
			tree_walk_enter(&walk);
	}
}

/* What git has written as root to another user's repository is that user's. */
static void hand_over(const char *git_dir, int64_t since)
{
	static const char *const written[] = {"HEAD", "logs", "packed-refs", "refs", "reftable"};
	AUTO(fd) int dir = geteuid() == 0 ? fs_open_dir(AT_FDCWD, git_dir) : -1;
	struct entry owner;

	if (fs_stat(dir, "", &owner) < 0 || owner.owner == 0)
		return;
	for (size_t i = 0; i < LENGTH(written); i++)
		give_to_owner(dir, written[i], &owner, since);
}

void git_update_hand_over(const struct repository *repository, int64_t since)
{
	/* File times lag behind the clock. */
	hand_over(repository->common_dir, since - 2 * SECOND);
	hand_over(repository->git_dir, since - 2 * SECOND);
}

static int make_moves(const struct repository *repository, const struct git_moves *moves,
		      const char *reason, struct error *err)
{
	int64_t since = clock_now();
	int result = move_all(repository, moves, reason, err);

	git_update_hand_over(repository, since);
	return result;
}

int git_update_apply(const struct repository *repository, const struct git_moves *moves,
		     const char *reason, struct error *err)
{
	AUTO(git_state) struct git_state host = {0};

	if (moves->count == 0)
		return 0;
	if (git_state_of_host(&host, repository, err) < 0)
		return -1;
	ARRAY_EACH(move, moves)
		if (!git_move_is_stash(move) &&
		    !text_equal(git_state_ref(&host, move->name), move->old))
			return error_refuse(err, "%s was moved on the host just now", move->name);
	return make_moves(repository, moves, reason, err);
}

int git_update_revert(const struct repository *repository, const struct git_moves *moves,
		      struct error *err)
{
	AUTO(git_state) struct git_state host = {0};
	AUTO(git_moves) struct git_moves back = {0};

	if (moves->count == 0)
		return 0;
	if (git_state_of_host(&host, repository, err) < 0)
		return -1;
	for (size_t i = moves->count; i-- > 0;) {
		const struct git_move *move = &moves->items[i];

		if (ref_move_is_made(move, &host))
			git_moves_add(&back, move->name, move->new, move->old, move->message);
	}
	return make_moves(repository, &back, "ephemeral: roll back", err);
}

/* A git that is at work holds a lock for milliseconds; one that stays for a second was left. */
static void clear_lock(const char *dir, const char *name, const struct git_move *move,
		       int64_t since)
{
	AUTO(mem) char *path = text_format("%s/%s.lock", dir, name);
	AUTO(bytes) struct bytes content = {0};
	struct entry before, after;

	if (!could_read(fs_stat(AT_FDCWD, path, &before), path) || !before.mode ||
	    before.ctime < since - SECOND)
		return;
	if (clock_now() < before.ctime + SECOND)
		nanosleep(&(struct timespec){.tv_sec = 1}, NULL);
	if (!could_read(fs_stat(AT_FDCWD, path, &after), path) || after.inode != before.inode ||
	    after.ctime != before.ctime)
		return;
	if (move && fs_read(AT_FDCWD, path, 4096, &content) == 0 && content.size > 0) {
		bool holds_old_value = move->old && text_after(content.data, move->old);
		bool holds_new_value = move->new &&text_after(content.data, move->new);

		if (!holds_old_value && !holds_new_value)
			return; /* the lock is another git's */
	}
	unlink(path);
}

void git_update_clear_locks(const struct repository *repository, const struct git_moves *moves,
			    int64_t since)
{
	if (moves->count == 0)
		return;
	ARRAY_EACH(move, moves)
		clear_lock(git_ref_is_per_worktree(move->name) ? repository->git_dir
							       : repository->common_dir,
			   move->name, git_move_is_stash(move) ? NULL : move, since);
	clear_lock(repository->git_dir, "HEAD", &(struct git_move){0}, since);
	clear_lock(repository->common_dir, "logs/" STASH_REF, NULL, since);
	clear_lock(repository->common_dir, "packed-refs", NULL, since);
	clear_lock(repository->common_dir, "reftable/tables.list", NULL, since);
	clear_lock(repository->git_dir, "reftable/tables.list", NULL, since);
}

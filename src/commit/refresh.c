#include "commit/refresh.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/version.h"
#include "base/path.h"
#include "base/userns.h"
#include "commit/slots.h"
#include "git/index.h"
#include "git/repository.h"

#define FRESH "index"

static const struct step *find_lock(const struct transaction *transaction, const char *index)
{
	ARRAY_EACH(step, &transaction->steps)
		if ((step->flags & STEP_LOCK) && text_after(step->path, index))
			return step;
	return NULL;
}

/* Whether the index is as it was written, and no git of the user's is at work on it. */
static bool is_still_ours(const struct transaction *transaction, const struct step *step)
{
	const struct step *own = find_lock(transaction, step->path);
	AUTO(mem) char *path = text_format("%s.lock", step->path);
	struct entry index, lock;

	if (!could_read(fs_stat(AT_FDCWD, step->path, &index), step->path) ||
	    !could_read(fs_stat(AT_FDCWD, path, &lock), path))
		return false;
	return entry_same_version(&index, &step->new) &&
	       (own ? entry_same_version(&lock, &own->new) : !lock.mode);
}

static int put_in_place(const struct step *step, int slots)
{
	AUTO(fd) int model = fs_open_file(AT_FDCWD, step->path);
	AUTO(fd) int fresh = fs_open_file(slots, FRESH);

	if (model < 0 || fresh < 0 || fchmod(fresh, step->new.mode &ALLPERMS) < 0)
		return -1;
	/* As with any file that is replaced, a group that the user is no member of is lost. */
	best_effort(userns_copy_group(model, fresh));
	return renameat(slots, FRESH, AT_FDCWD, step->path);
}

static int refresh(struct transaction *transaction, const struct step *step, struct error *err)
{
	AUTO(mem) char *git_dir = path_parent(step->path);
	AUTO(mem) char *dir = slots_path(transaction, step);
	AUTO(mem) char *temporary = path_join(dir, FRESH);
	int slots = slots_open(transaction, step, false);

	if (!could_read(slots, dir) || !is_still_ours(transaction, step))
		return 0;

	int made = git_index_refresh(transaction->session, git_dir, temporary, err);

	if (made > 0 && is_still_ours(transaction, step) && put_in_place(step, slots) < 0)
		return error_errno(err, "cannot refresh %s", step->path);
	unlinkat(slots, FRESH, 0);
	return made < 0 ? -1 : 0;
}

int refresh_indexes(struct transaction *transaction, enum refresh_round round, struct error *err)
{
	ARRAY_EACH(step, &transaction->steps) {
		bool is_locked = step->flags & STEP_INDEX;

		if (!S_ISREG(step->new.mode) || !step_is_index(step) ||
		    is_locked != (round == REFRESH_LOCKED))
			continue;
		if (refresh(transaction, step, err) < 0)
			return -1;
	}
	return failure_check(err);
}

static bool needs_refresh(const struct transaction *transaction,
			  const struct repository *repository, const char *index)
{
	const struct session *session = transaction->session;
	AUTO(fd) int upper = repository_open_upper(session, repository, repository->git_dir);
	bool writes_file = false;

	if (!git_dir_has(upper, "index"))
		return false;

	AUTO(mem) char *tree = repository_work_tree(session, repository->git_dir);

	ARRAY_EACH(step, &transaction->steps) {
		if (!tree || text_equal(step->path, index))
			return false;
		writes_file |= step->new.mode && !(step->flags & STEP_IGNORED) &&
			       path_below(step->path, tree) &&
			       !path_below(step->path, repository->common_dir);
	}
	return writes_file;
}

int refresh_unwritten_indexes(struct transaction *transaction, struct error *err)
{
	ARRAY_EACH(repository, &transaction->session->repositories) {
		AUTO(mem) char *index = path_join(repository->git_dir, "index");
		struct step step = {.path = index,
				    .layer = repository_layer(transaction->session, repository)};

		if (!needs_refresh(transaction, repository, index) ||
		    !could_read(fs_stat(AT_FDCWD, index, &step.new), index) ||
		    !S_ISREG(step.new.mode))
			continue;
		if (could_read(slots_open(transaction, &step, true), index) &&
		    refresh(transaction, &step, err) < 0)
			return -1;
	}
	return failure_check(err);
}

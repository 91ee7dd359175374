#include "commit/stage_group.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/path.h"
#include "base/userns.h"

/* The step's own path, else the nearest directory above it that the host has. */
static int open_model(const struct transaction *transaction, const struct step *step, bool *is_own)
{
	const char *root = transaction->session->layout.layers.items[step->layer].root;
	AUTO(mem) char *path = step->old.mode ? text_copy(step->path) : path_parent(step->path);

	*is_own = step->old.mode != 0;
	for (;;) {
		int fd = fs_open(AT_FDCWD, path, O_PATH | O_NOFOLLOW);

		if (fd >= 0 || !fs_is_missing(errno) || text_equal(path, root))
			return fd;

		char *parent = path_parent(path);

		free(path);
		path = parent;
		*is_own = false;
	}
}

/* What root commits to another user's checkout belongs to that user. */
static bool is_given_away(const struct entry *model)
{
	return geteuid() == 0 && model->owner != 0;
}

bool stage_group_is_users(const struct transaction *transaction, const struct step *step)
{
	struct entry theirs;
	bool is_own;
	AUTO(fd) int model = open_model(transaction, step, &is_own);

	if (!could_read(model, step->path) || !could_read(fs_stat(model, "", &theirs), step->path))
		return false;
	return !is_given_away(&theirs) && (!(theirs.mode & S_ISGID) || theirs.group == getegid());
}

int stage_group(const struct transaction *transaction, const struct step *step, int slots,
		const char *slot)
{
	struct entry theirs, ours;
	bool is_own;

	if (fs_stat(slots, slot, &ours) < 0)
		return -1;
	/* The usual case: it replaces a file of the same owner and group. */
	if (step->old.mode && step->old.owner == ours.owner && step->old.group == ours.group)
		return 0;

	AUTO(fd) int model = open_model(transaction, step, &is_own);

	if (model < 0 || fs_stat(model, "", &theirs) < 0)
		return -1;

	bool gives_away = is_given_away(&theirs);

	if (!is_own && !gives_away && !(theirs.mode & S_ISGID))
		return 0;
	if (ours.group == theirs.group && !gives_away)
		return 0;

	AUTO(fd) int fd = fs_open(slots, slot, O_PATH | O_NOFOLLOW);

	if (fd < 0 || userns_copy_group(model, fd) < 0)
		/*
		 * No member of it, or it has no number in our namespace: as any editor's save would
		 * be.
		 */
		return errno == EPERM || errno == EINVAL ? 0 : -1;
	/* A change of group clears the setuid and setgid bits. */
	if (S_ISREG(ours.mode) && (ours.mode & (S_ISUID | S_ISGID)))
		return fchmodat(slots, slot, ours.mode & ALLPERMS, 0);
	return 0;
}

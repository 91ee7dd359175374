#include "changes/settle/adopt.h"

#include "base/failure.h"
#include "base/path.h"
#include "changes/git/refs.h"
#include "git/find.h"
#include "git/pin.h"
#include "git/run.h"

/* A reflog alone is no work: gc inside rewrites those of every worktree. */
static char *git_dir_of(const struct session *session, const struct change *change)
{
	if (!changes_is_git_state(change) || path_below(change->path + change->git_from, "logs"))
		return NULL;

	AUTO(mem) char *git_dir = text_copy_n(change->path, change->git_from - 1);
	AUTO(mem) char *common_dir = repository_common_dir_of(git_dir);
	AUTO(fd) int own = fs_open_dir(AT_FDCWD, git_dir);
	AUTO(fd) int common = fs_open_dir(AT_FDCWD, common_dir);
	struct repository found = {.git_dir = git_dir, .common_dir = common_dir};

	if (repository_find(session, git_dir) || !git_dir_has(own, "HEAD") ||
	    !git_dir_has(common, "objects") || !repository_is_reviewed(&session->layout, &found))
		return NULL;
	return text_copy(git_dir);
}

bool adopt_is_needed(const struct changes *changes)
{
	ARRAY_EACH(change, changes) {
		AUTO(mem) char *git_dir = git_dir_of(changes->session, change);

		if (git_dir)
			return true;
	}
	return false;
}

/* What is absent is too. */
static bool is_from_before(const struct changes *changes, const char *git_dir, const char *name)
{
	AUTO(mem) char *path = path_join(git_dir, name);
	struct entry entry;

	return could_read(fs_stat(AT_FDCWD, path, &entry), path) &&
	       entry.ctime < changes->session->created;
}

/* Any "git status" on the host may rewrite the index. */
static bool host_only_refreshed(const struct changes *changes, const char *git_dir)
{
	AUTO(mem) char *log = path_join(git_dir, "logs/HEAD");

	if (!git_dir_has(AT_FDCWD, log) || !is_from_before(changes, git_dir, "logs/HEAD"))
		return false;
	return git_ask(&(struct git_call){.git_dir = git_dir},
		       GIT("diff-index", "--cached", "--quiet", "HEAD", "--")) == 0;
}

static bool host_changed_too(const struct changes *changes, const char *git_dir)
{
	ARRAY_EACH(change, changes) {
		const char *rest = path_below(change->path, git_dir);

		if (!rest || !change->conflict || git_name_kind_of(rest) != NAME_STATE)
			continue;
		if (!text_equal(rest, "index") || !host_only_refreshed(changes, git_dir))
			return true;
	}
	/* A ref that the host moved and then packed leaves no conflict at its own path. */
	return !is_from_before(changes, git_dir, "packed-refs") ||
	       !is_from_before(changes, git_dir, "HEAD");
}

int adopt_repositories(struct session *session, const struct changes *changes, struct error *err)
{
	size_t known = session->repositories.count;

	ARRAY_EACH(change, changes) {
		AUTO(mem) char *git_dir = git_dir_of(session, change);
		struct repository *added = git_dir ? find_add_repository(session, git_dir) : NULL;

		if (!added)
			continue;
		added->is_unsure = host_changed_too(changes, git_dir);
		if (pin_take_late(session, added, err) < 0)
			return -1;
	}
	if (session->repositories.count == known)
		return 0;
	/* Once the record names them, no later walk finds them. */
	if (failure_check(err) < 0 || git_work_settle_from(session, known, err) < 0)
		return -1;
	return session_save(session, true, err) < 0 ? -1 : 1;
}

#include "changes/git/gitdir.h"

#include <string.h>

#include "base/failure.h"
#include "base/path.h"
#include "base/zone.h"
#include "git/repository.h"

static bool either_has(int upper, int host, const char *name)
{
	return git_dir_has(upper, name) || git_dir_has(host, name);
}

static bool is_repository(const char *name, int host)
{
	return text_ends_with(name, ".git") && git_dir_has(host, "HEAD") &&
	       git_dir_has(host, "objects");
}

/* Git prunes a worktree whose files it cannot find, as it cannot where they are not shown. */
static bool is_unseen_worktree(const struct session *session, const char *path, int host)
{
	AUTO(bytes) struct bytes link = {0};

	if (!could_read(fs_read(host, "gitdir", 65536, &link), path))
		return false;
	bytes_truncate(&link, link.size - text_ends_with(link.data, "\n"));

	AUTO(mem) char *target = path_absolute(path, link.data);

	return git_dir_has(host, "HEAD") && !zone_is_reviewed(&session->layout, target);
}

bool gitdir_is_repository(const struct session *session, const char *path, int host_parent)
{
	const char *name = path_name(path);
	bool is_worktree = strstr(path, "/worktrees/") != NULL;

	if (!is_worktree && !text_ends_with(name, ".git") && !strstr(path, ".git/modules/"))
		return false;

	AUTO(fd) int host = fs_open_dir(host_parent, name);

	return is_repository(".git", host) ||
	       (is_worktree && is_unseen_worktree(session, path, host));
}

struct git_place gitdir_enter(const struct session *session, struct git_place place,
			      const char *path, int upper, int host)
{
	struct git_place inside = {
		.from = (uint32_t)strlen(path) + 1, .internal = true, .repository = -1};
	const char *name = path_name(path);

	ARRAY_EACH(repository, &session->repositories)
		if (text_equal(path, repository->git_dir) ||
		    (inside.repository < 0 && text_equal(path, repository->common_dir)))
			inside.repository = (int)repository_index(session, repository);
	/* A worktree that the session removed takes its HEAD and index along, as files. */
	if (inside.repository >= 0 && upper < 0 &&
	    !text_equal(path, session->repositories.items[inside.repository].common_dir)) {
		inside.repository = -1;
		return inside;
	}
	if (inside.repository >= 0 || text_equal(name, ".git") || is_repository(name, host))
		return inside;
	if (!either_has(upper, host, "HEAD") ||
	    !(either_has(upper, host, "objects") || either_has(upper, host, "commondir")))
		return place;
	inside.internal = place.internal;
	return inside;
}

/* Of a linked worktree's common directory, HEAD and the index are the main worktree's. */
static bool is_read_by_git(const struct session *session, struct git_place place, const char *path)
{
	const char *rest = path + place.from;
	enum git_name_kind kind = git_name_kind_of(rest);
	AUTO(mem) char *dir = text_copy_n(path, place.from - 1);
	bool is_of_checkout = text_equal(rest, "HEAD") || text_equal(rest, "index");

	if (place.repository < 0 || (kind != NAME_STATE && kind != NAME_OBJECTS))
		return false;
	return !is_of_checkout ||
	       text_equal(dir, session->repositories.items[place.repository].git_dir);
}

enum git_treatment gitdir_treatment(const struct session *session, struct git_place place,
				    const char *path)
{
	const char *rest = path + place.from;

	if (!place.internal)
		return TREAT_AS_FILE;
	if (is_read_by_git(session, place, path))
		return TREAT_AS_UNIT;
	if (text_equal(rest, "objects/info/alternates"))
		return TREAT_AS_FILE;
	if (git_name_kind_of(rest) == NAME_LOCK ||
	    (text_ends_with(rest, ".lock") && !path_below(rest, "hooks")))
		return TREAT_AS_STALE_LOCK;
	return path_below(rest, "objects") || path_below(rest, "lfs/objects") ? TREAT_ADD_ONLY
									      : TREAT_AS_FILE;
}

enum git_role gitdir_role(struct git_place place, const char *path)
{
	if (!place.internal)
		return text_equal(path_name(path), ".git") ? GIT_FILE : GIT_NONE;
	enum git_name_kind kind = git_name_kind_of(path + place.from);

	if (kind == NAME_OPERATION)
		return GIT_CHECKOUT;
	return kind == NAME_NOTE ? GIT_NOTE : GIT_FILE;
}

#include "changes/git/gitdir.h"

#include <string.h>

#include "base/failure.h"
#include "base/path.h"
#include "base/zone.h"
#include "git/pin.h"

/* Each name covers what lies below it. */
static const struct {
	const char *name;
	enum git_role role;
} roles[] = {
	{"COMMIT_EDITMSG", GIT_NOTE},
	{"FETCH_HEAD", GIT_NOTE},
	{"ORIG_HEAD", GIT_NOTE},
	{"TAG_EDITMSG", GIT_NOTE},
	{"AUTO_MERGE", GIT_NOTE},
	{"gc.log", GIT_NOTE},
	{"info/refs", GIT_NOTE},
	{"opencode", GIT_NOTE},
	{"MERGE_HEAD", GIT_CHECKOUT},
	{"MERGE_MSG", GIT_CHECKOUT},
	{"MERGE_MODE", GIT_CHECKOUT},
	{"MERGE_RR", GIT_CHECKOUT},
	{"MERGE_AUTOSTASH", GIT_CHECKOUT},
	{"SQUASH_MSG", GIT_CHECKOUT},
	{"CHERRY_PICK_HEAD", GIT_CHECKOUT},
	{"REVERT_HEAD", GIT_CHECKOUT},
	{"REBASE_HEAD", GIT_CHECKOUT},
	{"rebase-merge", GIT_CHECKOUT},
	{"rebase-apply", GIT_CHECKOUT},
	{"sequencer", GIT_CHECKOUT},
};

static bool has(int dir, const char *path)
{
	struct entry entry;

	return could_read(fs_stat(dir, path, &entry), path) && entry.mode && !entry.whiteout;
}

static bool either_has(int upper, int host, const char *name)
{
	return has(upper, name) || has(host, name);
}

static bool is_repository(const char *name, int host)
{
	return text_ends_with(name, ".git") && has(host, "HEAD") && has(host, "objects");
}

/* Git prunes a worktree whose files it cannot find, as it cannot where they are not shown. */
static bool is_unseen_worktree(const struct session *session, const char *path, int host)
{
	AUTO(bytes) struct bytes link = {0};

	if (!could_read(fs_read(host, "gitdir", 65536, &link), path))
		return false;
	bytes_truncate(&link, link.size - text_ends_with(link.data, "\n"));

	AUTO(mem) char *target = path_absolute(path, link.data);

	return has(host, "HEAD") && !zone_is_reviewed(&session->layout, target);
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

	ARRAY_EACH(repository, &session->repositories) {
		if (text_equal(path, repository->git_dir) ||
		    text_equal(path, repository->common_dir)) {
			inside.repository = (int)(repository - session->repositories.items);
			return inside;
		}
	}
	if (text_equal(name, ".git") || is_repository(name, host))
		return inside;
	if (!either_has(upper, host, "HEAD") ||
	    !(either_has(upper, host, "objects") || either_has(upper, host, "commondir")))
		return place;
	inside.internal = place.internal;
	return inside;
}

enum git_treatment gitdir_treatment(const struct session *session, struct git_place place,
				    const char *path)
{
	const char *rest = path + place.from;

	if (!place.internal || path_below("objects/info/alternates", rest))
		return place.internal && !text_ends_with(rest, "alternates") ? TREAT_ADD_ONLY
									     : TREAT_AS_FILE;
	if (place.repository >= 0) {
		AUTO(mem) char *dir = text_copy_n(path, place.from - 1);
		AUTO(mem) char *name = text_copy_n(rest, strcspn(rest, "/"));

		if (pin_part_of(&session->repositories.items[place.repository], dir, name) !=
		    PIN_OTHER)
			return TREAT_AS_UNIT;
	}
	if (text_equal(rest, "gc.pid") ||
	    (text_ends_with(rest, ".lock") && !path_below(rest, "hooks")))
		return TREAT_AS_STALE_LOCK;
	return path_below(rest, "objects") || path_below(rest, "lfs/objects") ? TREAT_ADD_ONLY
									      : TREAT_AS_FILE;
}

enum git_role gitdir_role(struct git_place place, const char *path)
{
	if (!place.internal)
		return text_equal(path_name(path), ".git") ? GIT_FILE : GIT_NONE;
	for (size_t i = 0; i < LENGTH(roles); i++)
		if (path_below(path + place.from, roles[i].name))
			return roles[i].role;
	return GIT_FILE;
}

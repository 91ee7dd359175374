#include "git/names.h"

#include "base/mem.h"
#include "base/path.h"
#include "base/text.h"

#define IN_BOTH (IN_COMMON_DIR | IN_OWN_DIR)

/* Loose refs come before packed-refs, as git reads them: "git pack-refs" then loses a pin none. */
static const struct git_name names[] = {
	{"refs", NAME_STATE, IN_BOTH},
	{"packed-refs", NAME_STATE, IN_COMMON_DIR},
	{"reftable", NAME_STATE, IN_BOTH},
	{"HEAD", NAME_STATE, IN_OWN_DIR},
	{"index", NAME_STATE, IN_OWN_DIR},
	{"logs", NAME_STATE, IN_NO_PIN},
	{"logs/HEAD", NAME_STATE, IN_OWN_DIR},
	{"logs/refs/heads", NAME_STATE, IN_COMMON_DIR},
	{"logs/refs/stash", NAME_STATE, IN_COMMON_DIR},
	{"objects", NAME_OBJECTS, IN_COMMON_DIR},
	{"shallow", NAME_BOUNDARY, IN_COMMON_DIR},

	{"config", NAME_SETTING, IN_COMMON_DIR},
	{"config.worktree", NAME_SETTING, IN_OWN_DIR},
	{"commondir", NAME_SETTING, IN_OWN_DIR},
	{"gitdir", NAME_SETTING, IN_OWN_DIR},

	{"BISECT_ANCESTORS_OK", NAME_OPERATION, IN_OWN_DIR},
	{"BISECT_EXPECTED_REV", NAME_OPERATION, IN_OWN_DIR},
	{"BISECT_FIRST_PARENT", NAME_OPERATION, IN_OWN_DIR},
	{"BISECT_HEAD", NAME_OPERATION, IN_OWN_DIR},
	{"BISECT_LOG", NAME_OPERATION, IN_OWN_DIR},
	{"BISECT_NAMES", NAME_OPERATION, IN_OWN_DIR},
	{"BISECT_START", NAME_OPERATION, IN_OWN_DIR},
	{"BISECT_TERMS", NAME_OPERATION, IN_OWN_DIR},
	{"CHERRY_PICK_HEAD", NAME_OPERATION, IN_OWN_DIR},
	{"MERGE_AUTOSTASH", NAME_OPERATION, IN_OWN_DIR},
	{"MERGE_HEAD", NAME_OPERATION, IN_OWN_DIR},
	{"MERGE_MODE", NAME_OPERATION, IN_OWN_DIR},
	{"MERGE_MSG", NAME_OPERATION, IN_OWN_DIR},
	{"MERGE_RR", NAME_OPERATION, IN_OWN_DIR},
	{"REBASE_HEAD", NAME_OPERATION, IN_OWN_DIR},
	{"REVERT_HEAD", NAME_OPERATION, IN_OWN_DIR},
	{"SQUASH_MSG", NAME_OPERATION, IN_OWN_DIR},
	{"rebase-apply", NAME_OPERATION, IN_OWN_DIR},
	{"rebase-merge", NAME_OPERATION, IN_OWN_DIR},
	{"sequencer", NAME_OPERATION, IN_OWN_DIR},

	{"AUTO_MERGE", NAME_NOTE, IN_OWN_DIR},
	{"FETCH_HEAD", NAME_NOTE, IN_OWN_DIR},
	{"ORIG_HEAD", NAME_NOTE, IN_OWN_DIR},
	{"COMMIT_EDITMSG", NAME_NOTE, IN_NO_PIN},
	{"TAG_EDITMSG", NAME_NOTE, IN_NO_PIN},
	{"gc.log", NAME_NOTE, IN_NO_PIN},
	{"info/refs", NAME_NOTE, IN_NO_PIN},
	{"opencode", NAME_NOTE, IN_NO_PIN},

	{"AUTO_MERGE.lock", NAME_LOCK, IN_OWN_DIR},
	{"CHERRY_PICK_HEAD.lock", NAME_LOCK, IN_OWN_DIR},
	{"HEAD.lock", NAME_LOCK, IN_OWN_DIR},
	{"MERGE_MSG.lock", NAME_LOCK, IN_OWN_DIR},
	{"MERGE_RR.lock", NAME_LOCK, IN_OWN_DIR},
	{"ORIG_HEAD.lock", NAME_LOCK, IN_OWN_DIR},
	{"REBASE_HEAD.lock", NAME_LOCK, IN_OWN_DIR},
	{"index.lock", NAME_LOCK, IN_OWN_DIR},
	{"config.lock", NAME_LOCK, IN_COMMON_DIR},
	{"gc.pid", NAME_LOCK, IN_COMMON_DIR},
	{"gc.pid.lock", NAME_LOCK, IN_COMMON_DIR},
	{"packed-refs.lock", NAME_LOCK, IN_COMMON_DIR},
	{"packed-refs.new", NAME_LOCK, IN_COMMON_DIR},
	{"shallow.lock", NAME_LOCK, IN_COMMON_DIR},
};

const struct git_name *git_name_at(size_t index)
{
	return index < LENGTH(names) ? &names[index] : NULL;
}

enum git_name_kind git_name_kind_of(const char *path)
{
	for (size_t i = 0; i < LENGTH(names); i++)
		if (path_below(path, names[i].path))
			return names[i].kind;
	if (text_ends_with(path, ".lock") && !path_below(path, "hooks"))
		return NAME_LOCK;
	return NAME_OTHER;
}

bool git_ref_is_per_worktree(const char *name)
{
	return !text_after(name, "refs/") || text_after(name, "refs/bisect/") ||
	       text_after(name, "refs/rewritten/") || text_after(name, "refs/worktree/");
}

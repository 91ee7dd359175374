/* Which files of a git directory make git run something, and which would surprise the user. */
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "changes/internal.h"
#include "changes/sensitive/verdict.h"
#include "git/repository.h"

/* Each pattern covers what lies below it. All else there is sensitive. */
static const char *const inert_in_git[] = {
	"BISECT_*",    "HEAD",		"branches",	  "description",
	"gitdir",      "index",		"info/exclude",	  "info/sparse-checkout",
	"lfs",	       "locked",	"logs",		  "objects",
	"packed-refs", "refs",		"reftable",	  "rr-cache",
	"shallow",     "sharedindex.*", "hooks/*.sample",
};

/* Of those, what changes how a repository that the host has behaves. */
static const struct {
	const char *name, *effect;
} surprising_in_git[] = {
	{"info/exclude", "changes what git status leaves out"},
	{"info/sparse-checkout", "changes which files are checked out"},
	{"rr-cache", "has recorded resolutions of conflicts, which git applies by itself"},
	{"shallow", "changes where the history is cut off"},
};

static bool holds_only(const struct changes *changes, const struct change *change,
		       const char *pattern)
{
	AUTO(bytes) struct bytes text = {0};

	return changes_read_side(changes, change, SIDE_SESSION, 4096, &text) &&
	       strlen(bytes_text(&text)) == text.size &&
	       fnmatch(pattern, bytes_text(&text), 0) == 0;
}

static bool is_in_hosts_repository(const struct change *change)
{
	AUTO(mem) char *git_dir = text_copy_n(change->path, change->git_from);
	AUTO(mem) char *head = path_join(git_dir, "HEAD");

	return git_dir_has(AT_FDCWD, head);
}

static void add_notice(struct changes *changes, struct change *change, char *notice)
{
	change->is_in_notice = true;
	if (changes->notices.count > 0 &&
	    text_equal(changes->notices.items[changes->notices.count - 1], notice))
		free(notice);
	else
		strings_take(&changes->notices, notice);
}

static void name_surprise(struct changes *changes, struct change *change)
{
	for (size_t i = 0; i < LENGTH(surprising_in_git); i++) {
		const char *name = surprising_in_git[i].name;

		if (!path_below(change->path + change->git_from, name) ||
		    !is_in_hosts_repository(change))
			continue;

		AUTO(mem) char *path = text_copy_n(change->path, change->git_from + strlen(name));

		add_notice(changes, change,
			   text_format("%s %s", changes_name_of(changes, path),
				       surprising_in_git[i].effect));
	}
}

static const char *judge_config(struct changes *changes, struct change *change)
{
	AUTO(strings) struct strings keys = {0};
	AUTO(bytes) struct bytes list = {0};
	const char *reason = git_config_judge(changes, change, &keys);

	if (reason || keys.count == 0)
		return reason;
	ARRAY_EACH(key, &keys)
		bytes_printf(&list, "%s%s", list.size ? ", " : "", *key);
	add_notice(
		changes, change,
		text_format("%s changes settings: %s", changes_name(changes, change), list.data));
	return NULL;
}

static const char *reason_in_git(struct changes *changes, struct change *change)
{
	const char *rest = change->path + change->git_from;
	bool is_gone = !change->upper.mode;

	if (text_equal(rest, "config") || text_equal(rest, "config.worktree"))
		return judge_config(changes, change);
	if (text_equal(rest, "commondir"))
		return is_gone || holds_only(changes, change, "../..\n") ? NULL : GIT_CONFIG;
	if (path_below(rest, "hooks"))
		return text_ends_with(rest, ".sample") ? NULL : GIT_HOOK;
	if (change->git == GIT_NONE) /* it only looks like a git directory */
		return NULL;
	if (text_equal(rest, "objects/info/alternates"))
		return is_gone || change->upper.size == 0 ? NULL
							  : "makes git read another repository";
	if (text_ends_with(rest, "git-rebase-todo") || text_ends_with(rest, "/strategy"))
		return is_gone ? NULL : "a rebase that can run commands";
	if (S_ISLNK(change->upper.mode))
		return "a symlink in a git directory";
	name_surprise(changes, change);
	if (change->git != GIT_FILE || is_gone)
		return NULL;
	for (size_t i = 0; i < LENGTH(inert_in_git); i++)
		if (fnmatch(inert_in_git[i], rest, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
			return NULL;
	return "in a git directory, and not known to be inert";
}

static bool leads_to_usual_place(const struct changes *changes, const struct change *change)
{
	if (holds_only(changes, change, "*.git/*/../*"))
		return false;
	return holds_only(changes, change, "gitdir: *.git/modules/*") ||
	       holds_only(changes, change, "gitdir: *.git/worktrees/*");
}

/* A .git that is no directory sends git elsewhere. Submodules and worktrees have a usual place. */
static const char *reason_of_git_link(const struct changes *changes, const struct change *change)
{
	if (!change->upper.mode || (!change->host.mode && leads_to_usual_place(changes, change)))
		return NULL;
	return "points git at another directory";
}

/*
 * Whoever may write to a git directory or its config can add a hook. The mode of a new entry only
 * follows the umask.
 */
static bool opens_git_to_others(const struct change *change)
{
	const char *name = path_name(change->path);

	bool gains_writers = change->upper.mode & ~change->host.mode & (S_IWGRP | S_IWOTH);

	if (change->git != GIT_FILE || !change->host.mode || !gains_writers)
		return false;
	return S_ISDIR(change->upper.mode) ? S_ISDIR(change->host.mode)
					   : text_equal(name, "config");
}

const char *git_dirs_judge(struct changes *changes, struct change *change)
{
	/* A directory runs nothing, and what is in it is judged by itself. The index is content. */
	bool is_judged =
		change->git != GIT_INDEX && ((change->upper.mode && !S_ISDIR(change->upper.mode)) ||
					     (change->host.mode && !S_ISDIR(change->host.mode)));

	if (opens_git_to_others(change))
		return "lets other users write to git's files";
	if (is_judged && text_equal(path_name(change->path), ".git"))
		return reason_of_git_link(changes, change);
	return is_judged && change->git_from ? reason_in_git(changes, change) : NULL;
}

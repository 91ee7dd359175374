#include "snapshot/left_out.h"

#include <errno.h>
#include <fnmatch.h>
#include <regex.h>

#include "base/path.h"
#include "changes/internal.h"
#include "snapshot/item.h"

enum {
	SEARCH_LIMIT = 1 << 20
};

/* A user in a web address, a password in any, or a header to send. */
#define LOGIN_PATTERN                                                                              \
	"https?://[^/[:space:]]*@|://[^/[:space:]]*:[^/"                                           \
	"[:space:]]*@|extraheader|password[[:space:]]*="
#define WORKTREE_LINK_PATTERN "^gitdir: /.*/worktrees/[^/]+$"

static const char *const words[OMIT_COUNT] = {
	[OMIT_OUTSIDE] = "changes outside the workspace",
	[OMIT_SPECIAL] = "FIFOs and sockets",
	[OMIT_TRANSCRIPT] = "transcripts",
	[OMIT_GIT_CONFIG] = "git's config, which can hold a login",
	[OMIT_GIT_STATE] = "the state of an unfinished merge or rebase",
	[OMIT_WORKTREE] = "the HEAD and index of linked worktrees",
	[OMIT_ACL] = "changes to ACLs",
};

/* Whether the session's side is a file that matches, or one that cannot be searched. */
static bool may_match(const struct changes *changes, const struct change *change,
		      const char *pattern)
{
	if (!S_ISREG(change->upper.mode))
		return false;

	AUTO(bytes) struct bytes text = {0};
	regex_t regex;

	if (!changes_read_side(changes, change, SIDE_SESSION, SEARCH_LIMIT, &text))
		return true;
	if (regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
		mem_exhausted();

	bool matches = regexec(&regex, bytes_text(&text), 0, NULL, 0) == 0;

	regfree(&regex);
	return matches;
}

static bool is_transcript(const struct layout *layout, const struct change *change)
{
	return S_ISREG(change->upper.mode) && layout_is_history(layout, change->path);
}

/* A worktree and its git directory name each other by absolute paths, which hold only here. */
static bool ties_a_worktree(const struct changes *changes, const struct change *change)
{
	if (change->git == GIT_NONE)
		return false;
	if (text_equal(path_name(change->path), ".git"))
		return may_match(changes, change, WORKTREE_LINK_PATTERN);
	return fnmatch("*.git/worktrees", changes_name(changes, change), FNM_LEADING_DIR) == 0;
}

static enum omission omission_in_git(const struct changes *changes, const struct change *change)
{
	AUTO(mem) char *dir = text_copy_n(change->path, change->git_from - 1);
	const struct change *made = changes_find(changes, dir);
	const char *rest = change->path + change->git_from;
	bool is_config = text_equal(rest, "config") || text_equal(rest, "config.worktree");

	/* One that the session made is carried whole. But a clone keeps its URL, token and all. */
	if (change->git == GIT_NONE || (made && !S_ISDIR(made->host.mode)))
		return is_config && may_match(changes, change, LOGIN_PATTERN) ? OMIT_GIT_CONFIG
									      : OMIT_NOTHING;
	if (is_config || path_below("objects/info/alternates", rest))
		return S_ISDIR(change->upper.mode) ||
				       (!change->host.mode && change->upper.size == 0)
			       ? OMIT_SILENTLY
			       : OMIT_GIT_CONFIG;
	if (change->git == GIT_CHECKOUT)
		return OMIT_GIT_STATE;
	/* Where this clone's history ends, another's would be cut off. */
	return change->git == GIT_NOTE || text_equal(rest, "shallow") ? OMIT_SILENTLY
								      : OMIT_NOTHING;
}

enum omission omission_of(const struct changes *changes, const struct change *change, bool has_base)
{
	if (change->git == GIT_INDEX)
		return OMIT_SILENTLY;
	if (!changes_in_workspace(changes, change))
		return change->git == GIT_NOTE ? OMIT_SILENTLY : OMIT_OUTSIDE;
	if (!change->upper.mode && !has_base)
		return OMIT_SILENTLY;
	if (snapshot_item_is_special(change->upper.mode))
		return OMIT_SPECIAL;
	if (is_transcript(&changes->session->layout, change))
		return OMIT_TRANSCRIPT;
	if (ties_a_worktree(changes, change))
		return OMIT_WORKTREE;
	return change->git_from ? omission_in_git(changes, change) : OMIT_NOTHING;
}

/* As everywhere, a directory does not count beside its entries, which follow it. */
void omissions_add(struct omissions *omissions, enum omission omission, const struct change *change)
{
	const struct change *last = omissions->last[omission];

	if (!last)
		omissions->first[omission] = change;
	if (!last || !path_below(change->path, last->path))
		omissions->count[omission]++;
	omissions->last[omission] = change;
}

void omissions_tell(const struct omissions *omissions, const struct changes *changes,
		    struct strings *notices)
{
	for (enum omission i = OMIT_OUTSIDE; i < OMIT_COUNT; i++) {
		struct bytes line = {0};

		if (omissions->count[i] == 0)
			continue;
		bytes_printf(&line, "the archive leaves out %s: %s", words[i],
			     changes_name(changes, omissions->first[i]));
		if (omissions->count[i] > 1)
			bytes_printf(&line, " and %zu more", omissions->count[i] - 1);
		strings_take(notices, line.data);
	}
}

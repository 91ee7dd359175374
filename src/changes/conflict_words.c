/* The words for each kind of conflict. */
#include "changes/changes.h"

static const struct {
	const char *name, *description;
} words[CONFLICT_COUNT] = {
	[CONFLICT_NONE] = {"none", "has no conflict"},
	[CONFLICT_EDITED] = {"edited", "was changed on the host too"},
	[CONFLICT_CREATED] = {"created", "was created on the host too"},
	[CONFLICT_DELETED] = {"deleted", "was deleted on the host"},
	[CONFLICT_ADDED_INSIDE] =
		{"added-inside",
		 "was added on the host to a directory that the session deleted or replaced"},
	[CONFLICT_DIRECTORY] = {"directory",
				"is at or in a directory that the host moved, removed or replaced"},
	[CONFLICT_UNSURE] = {"unsure", "may have been changed on the host during the run"},
	[CONFLICT_HIDDEN] = {"hidden", "was hidden from the session, which created its own"},
	[CONFLICT_WITHHELD] = {"withheld",
			       "has secrets that the session was not shown, and would lose them"},
	[CONFLICT_REVERTS] = {"reverts",
			      "would go back to before a newer commit or save on the host"},
	[CONFLICT_REF_MOVED] = {"ref-moved", "was moved on the host too"},
	[CONFLICT_CHECKOUT] =
		{"checkout", "is from before you committed, staged or switched branch on the host"},
	[CONFLICT_UNIT] = {"unit", "is part of a database that the host changed too"},
	[CONFLICT_OPEN] = {"open", "is part of a database that a program on the host has open"},
	[CONFLICT_PROTECTED] = {"protected", "belongs to ephemeral itself"},
	[CONFLICT_HOLDS_KEPT] = {"holds-kept", "would replace something that no commit may remove"},
	[CONFLICT_MOUNTED] = {"mounted",
			      "is a mount point on the host, which cannot be replaced in one step"},
	[CONFLICT_TOO_DEEP] = {"too-deep", "is nested too deeply to be reviewed"},
	[CONFLICT_WORKTREE] = {"worktree", "is checked out in another worktree"},
	[CONFLICT_INCOMPLETE] = {"incomplete", "builds on git objects that the host no longer has"},
	[CONFLICT_REPOSITORY] = {"repository", "is in a repository that git cannot read"},
};

const char *conflict_describe(enum conflict conflict)
{
	return words[conflict].description;
}

const char *conflict_name(enum conflict conflict)
{
	return words[conflict].name;
}

const char *hold_name(enum hold hold)
{
	static const char *const names[] = {[HOLD_NONE] = "none",
					    [HOLD_PLACE_TAKEN] = "place-taken",
					    [HOLD_BOTH_CHANGED] = "both-changed",
					    [HOLD_OPEN] = "open",
					    [HOLD_IGNORED_DIRECTORY] = "ignored-directory",
					    [HOLD_CACHE] = "cache"};

	return names[hold];
}

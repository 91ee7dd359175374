#include "review/sections.h"

const char *const section_titles[SECTION_COUNT] = {
	[SECTION_SENSITIVE] = "Runs later on this machine (needs its own yes)",
	[SECTION_CONFLICTS] = "Conflicts",
	[SECTION_CHANGES] = "Changes",
	[SECTION_GIT] = "Git",
	[SECTION_ONLY_IN_GIT] = "Only in git (see diff --commits)",
	[SECTION_OUTSIDE] = "Outside the workspace",
	[SECTION_IGNORED] = "Ignored by git",
};

enum section section_by_place(const struct changes *changes, const struct change *change)
{
	if ((change->git != GIT_NONE || change_is_in_store(change)) && !change->is_beside)
		return SECTION_GIT;
	if (!changes_in_workspace(changes, change))
		return SECTION_OUTSIDE;
	return change->ignored_from ? SECTION_IGNORED : SECTION_CHANGES;
}

enum section section_of(const struct changes *changes, const struct change *change)
{
	if (change->sensitive)
		return SECTION_SENSITIVE;
	return change->conflict ? SECTION_CONFLICTS : section_by_place(changes, change);
}

/* Finds the workspace's git directories. policy_find_workspace lives here too. */
#pragma once

#include "base/text.h"

struct git_dirs {
	char *own, *common; /* real paths; NULL where the workspace has no .git */
	char *asked;	    /* own, as .git spells it */
	/*
	 * They are known to be this workspace's. Anything can write a .git file, so what it points
	 * to must point back before it is shown.
	 */
	bool belong;
};

void git_dirs_find(struct git_dirs *dirs, const char *workspace);
void git_dirs_cleanup(struct git_dirs *dirs);

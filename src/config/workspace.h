/* Finds the workspace and its git directories. */
#pragma once

#include "config/settings.h"

struct git_dirs {
	char *own, *common; /* real paths; NULL where the workspace has no .git */
	char *asked;	    /* own, as .git spells it */
	/*
	 * They are known to be this workspace's. Anything can write a .git file, so what it points
	 * to must point back before it is shown.
	 */
	bool belong;
};

/* The workspace of the current directory, or the one that --workspace names, as a real path. */
MUST_CHECK int workspace_find(const struct settings *settings, char **workspace, struct error *err);
void git_dirs_find(struct git_dirs *dirs, const char *workspace);
void git_dirs_cleanup(struct git_dirs *dirs);

/* What a run needs to know of the user's git config and the repository's, as the host has them. */
#pragma once

#include "config/settings.h"

struct git_settings {
	struct strings files; /* the config files, with those that the user's include */
	struct strings
		references; /* what the user's include or otherwise name, as absolute paths */
	/* Each with its file as the origin: core.hooksPath as an absolute path, and command lines.
	 */
	struct setting_list hook_dirs, commands;
	struct setting_list urls; /* of remotes, each with its file as the origin */
	bool has_repository;
	bool signs, signs_by_ssh; /* by the last word in any of the files, whatever includes it */
};

/* env holds NAME=VALUE. state_dir is as for gitconfig_read. */
void git_settings_read_users(struct git_settings *git, const struct strings *env, const char *home,
			     const char *state_dir);
/*
 * Also adds the files of its worktrees and submodules, whose remotes came with the clone. home is
 * NULL if a session can write the config unreviewed: what it names is then not followed.
 */
void git_settings_read_repository(struct git_settings *git, const char *common_dir,
				  const char *home, const char *workspace, const char *state_dir);
/* Adds the files of the clones at the top of the workspace, as a CI job has them. */
void git_settings_add_clones(struct git_settings *git, const char *workspace);
void git_settings_cleanup(struct git_settings *git);

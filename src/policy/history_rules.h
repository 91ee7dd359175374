/*
 * The history settings become patterns in the layout, and rules that let the command write there.
 */
#pragma once

#include "config/workspace.h"
#include "policy/draft.h"
#include "policy/profiles.h"

/* The work of rules_lay_out, of which this is one step. */
struct files {
	struct draft draft;
	struct layout *layout;
	const struct active_settings *active;
	struct strings placeholders;
	struct git_dirs git;
};

/* Leaves *path NULL for a profile's rule whose variable is not set to an absolute path. */
MUST_CHECK int files_expand_path(const struct files *files, const struct choice *choice,
				 const char *text, char **path, struct error *err);
void histories_record(struct layout *layout, const char *dir, const char *pattern);
MUST_CHECK int histories_add(struct files *files, struct error *err);

/*
 * Ordinary files that the host runs or reads as settings because something leads to them: a symlink
 * in a sensitive place, core.hooksPath, or an include of a git config.
 */
#pragma once

#include "changes/changes.h"

#define GIT_CONFIG "git config"
#define GIT_HOOK "git hook"

struct reached {
	char *path; /* covers what lies below it */
	const char *reason;
};

struct indirect {
	struct reached *items;
	size_t count, capacity;
};

/* Adds where a sensitive place of the host's really is, if symlinks lead elsewhere. */
void indirect_add_place(struct indirect *reach, const char *path, const char *reason);
/* Adds what the host's git reaches from a work tree: its hooks and included files. */
void indirect_add_work_tree(struct indirect *reach, const char *tree);
/* Adds what git would reach once this change to a config file is committed. */
void indirect_add_config(struct indirect *reach, const struct changes *changes,
			 const struct change *config);
/* Why the change is sensitive by that, or NULL. */
const char *indirect_reason(const struct indirect *reach, const struct change *change);
void indirect_cleanup(struct indirect *reach);

/*
 * Ordinary files that the host runs, or reads as settings, because something leads to them: git's
 * config, a hook, PATH, or a symlink in a sensitive place. A fault is noted.
 */
#pragma once

#include "changes/sensitive/verdict.h"

enum reach_kind {
	REACH_BELOW,   /* the path, and all below it */
	REACH_FILE,    /* that one file */
	REACH_SCRIPT,  /* the same, if it can be run */
	REACH_PATTERN, /* what matches other, at any depth below the path */
	REACH_ALIAS,   /* what lies there is also found through the symlink at other */
};

struct reached {
	enum reach_kind kind;
	char *path, *other;
	struct path_verdict verdict;
};

struct reach {
	struct reached *items;
	size_t count, capacity;
	const struct changes *changes;
	struct strings links;	    /* the symlinks that may lie in a sensitive place, and are not
				       followed yet */
	struct strings search_path; /* the real directories on PATH */
};

void reach_add(struct reach *reach, enum reach_kind kind, const char *path, const char *other,
	       struct path_verdict verdict);
/* Also where the host's symlinks lead from there. */
void reach_add_route(struct reach *reach, enum reach_kind kind, const char *path,
		     const char *reason);
/* By the name, or by what has been added. */
struct path_verdict reach_judge(const struct reach *reach, const struct subject *subject);
void reach_cleanup(struct reach *reach);

/* reach_git.c: adds what the host's git reaches from a work tree. */
void reach_add_work_tree(struct reach *reach, const char *tree);
/* reach_git.c: adds what git would reach once this change to a config file is committed. */
void reach_add_config(struct reach *reach, const struct change *config);

/* reach_hooks.c: adds a directory of git's hooks, and the scripts and settings that those use. */
void reach_add_hooks(struct reach *reach, const char *tree, const char *dir);
/* reach_hooks.c: the same for one command. */
void reach_add_command(struct reach *reach, enum reach_kind kind, const char *tree,
		       const char *command, const char *reason);

/* reach_links.c: adds what each symlink in a sensitive place leads to. It comes last. */
void reach_add_links(struct reach *reach);

/* shadows.c */
void shadows_read_path(struct reach *reach);
/* shadows.c: gives why the user would run it in place of another program, or NULL. */
const char *shadows_judge(const struct reach *reach, const struct subject *subject);

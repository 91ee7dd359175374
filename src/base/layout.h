/*
 * What a sandbox sees, as plain data: src/policy works it out, src/session stores it, src/sandbox
 * mounts it, and src/changes reads the layers by it. All paths are absolute and hold no symlink,
 * except in their last component.
 */
#pragma once

#include "base/text.h"

enum access {
	ACCESS_COW,	/* writable; reviewed */
	ACCESS_SCRATCH, /* writable; dropped with the session */
	ACCESS_LOGIN,	/* writable; saved to the host if valid */
	ACCESS_PRIVATE, /* an empty, writable directory that shows nothing of the host's */
	ACCESS_RO,
	ACCESS_RW,
	ACCESS_HIDE,
	ACCESS_COUNT
};

/* What the host had at a rule's path when the run began. */
enum rule_type {
	RULE_ABSENT,
	RULE_DIR,
	RULE_FILE,
	RULE_LINK,
	RULE_TYPE_COUNT
};

struct rule {
	char *path;
	char *alias; /* the path as it was asked for, where symlinks led from there; else NULL */
	enum access access;
	enum rule_type type;
	int layer;     /* for a writable rule, the layer that takes its writes; else -1 */
	bool system;   /* ro, in a system directory: a bind will do */
	bool own;      /* hide of ephemeral's own state or config, which nothing may ever write */
	bool of_agent; /* cow of an agent's own settings, which run or steer it later */
	bool made;     /* rw of a directory that is made on the host if it is missing */
};

/*
 * One layer serves a writable directory and all the writable rules inside it, which then only say
 * what becomes of each path. A rule needs a layer of its own only where the nearest rule above it
 * is not in an overlay.
 */
enum layer_kind {
	LAYER_OVERLAY, /* the host's directory below, the upper directory above */
	LAYER_PRIVATE, /* the upper directory alone; the files that rules name are copied in */
};

struct layer {
	char *root;
	enum layer_kind kind;
};

/* Files below dir whose relative path matches pattern (fnmatch, where * also matches a slash). */
struct history {
	char *dir;
	char *pattern;
};

struct layout {
	struct {
		struct rule *items; /* in tree order, one for each path */
		size_t count, capacity;
	} rules;
	struct {
		struct layer *items; /* a stored index never changes: a resume only appends */
		size_t count, capacity;
	} layers;
	struct {
		struct history *items;
		size_t count, capacity;
	} histories;
	char *workspace;
	char *home;
	char *git_dir;	      /* of the workspace's own repository, if it is overlaid; else NULL */
	char *git_common_dir; /* differs from git_dir in a linked worktree */
};

/* Among what a session remembers, this comes before the path of each rule that the user gave. */
#define LAYOUT_BINDING "binding="
/* Before an agent's directory, a pattern of names and a path; see session/agent_dirs.h. */
#define LAYOUT_AGENT_DIR "agent-dir="
#define LAYOUT_BOOKKEEPING "bookkeeping="
#define LAYOUT_UNSHOWN "unshown="

extern const char *const access_names[ACCESS_COUNT];

/* The most specific rule that covers path, or NULL. */
const struct rule *layout_rule_for(const struct layout *layout, const char *path);
/* The most specific rule that covers the parent of rule's path, or NULL. */
const struct rule *layout_rule_above(const struct layout *layout, const struct rule *rule);
/* The innermost layer that holds path, or -1. */
int layout_layer_for(const struct layout *layout, const char *path);
/* The innermost layer of kind LAYER_OVERLAY that holds path, or -1. */
int layout_overlay_for(const struct layout *layout, const char *path);
/* Whether the host's file at path, which has no symlinks, is there inside. */
bool layout_shows(const struct layout *layout, const char *path);
/* Whether a history rule's pattern matches path. */
bool layout_is_history(const struct layout *layout, const char *path);
/* Whether a rule's file or symlink is copied into a private layer at each start. */
bool layout_is_copied(const struct layout *layout, const struct rule *rule);
/* Whether an agent files the workspace under that directory. A linked worktree goes by the main
 * one. */
bool layout_is_own_project(const struct layout *layout, const char *dir);
/* Adds the other names that path has through the symlinks of rules. */
void layout_aliases(const struct layout *layout, const char *path, struct strings *aliases);
/* Whether its parts fit together as this file says. All other functions rely on that. */
bool layout_is_sound(const struct layout *layout);
void layout_copy(struct layout *copy, const struct layout *layout);
void layout_cleanup(struct layout *layout);

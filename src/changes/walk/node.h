/* One path of a walk through a layer, seen three ways: the session's, the host's and the base. */
#pragma once

#include "base/zone.h"
#include "changes/git/gitdir.h"
#include "changes/internal.h"

struct node {
	const struct node *parent; /* NULL for the layer's root */
	const char *path, *name;   /* name is relative to upper_dir and host_dir */
	int layer, depth;
	int upper_dir, host_dir; /* the parent's, or the root itself; may be FS_ABSENT */
	enum zone zone;
	struct entry upper, host; /* a whiteout counts as absent */
	bool whited_out;
	bool is_resized; /* see compare_is_resized */
	struct base base;
	bool base_is_stored;
	bool is_beside;	       /* at or below work outside every rule */
	uint32_t taken_length; /* if the host has something of its own at the top of that: its
				  length */
	unsigned differences;  /* between upper and host */

	/* Of a directory, for the entries in it. */
	enum trust trust;
	bool displaced; /* on the host it is no longer the directory that the session worked in */
	bool covered;	/* the host's entries do not show through */
	bool sealed;	/* it was covered when an earlier run was settled */
	bool frozen;	/* marks cannot be made explicit here, so nothing may be dropped */
	bool near_rules;
	struct git_place git;
};

/* For the top of work outside every rule. If the host's place is not free, its side is left out. */
void node_begin_beside(struct changes *changes, struct node *node);
/* Finds node's base, among those stored or from what was observed. */
void node_find_base(struct changes *changes, struct node *node);
/* Whether the host has made a new directory since, in the place of the one that is the base. */
bool node_is_remade(const struct node *node);
/* Whether the session left the path as it found it. */
bool node_is_untouched(const struct node *node);
/* units/unit_conflicts.c: whether this unchanged copy belongs with a changed one, as a database
 * with its log. */
bool node_completes_unit(struct changes *changes, const struct node *node);
enum conflict node_conflict(const struct node *node);
struct change node_change(const struct node *node, enum conflict conflict);
/* When settling, puts its base into the next baseline. */
void node_keep_base(struct changes *changes, struct node *node);
/* When settling, notes that its name was known in a covered directory. */
void node_keep_name(struct changes *changes, const struct node *node);
void node_tidy(struct changes *changes, const struct node *node, enum tidy_action action);

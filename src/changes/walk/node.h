/* One path of a walk through a layer, seen three ways: the session's, the host's and the base. */
#pragma once

#include "base/zone.h"
#include "changes/git/gitdir.h"
#include "changes/internal.h"
#include "overlay/lowers.h"

struct node {
	const struct node *parent; /* NULL for the layer's root */
	const char *path, *name;   /* name is relative to upper_dir and host_dir */
	int layer, depth;
	int upper_dir, host_dir; /* the parent's, or the root itself; may be FS_ABSENT */
	enum zone zone;
	struct entry upper, host; /* a whiteout counts as absent */
	bool whited_out;
	bool is_resized;	 /* see compare_is_resized */
	unsigned differences;	 /* between upper and host */
	bool is_beside;		 /* at or below work outside every rule */
	uint32_t blocked_length; /* of the top of that work, if the host has something else there */

	/* From node_find_base. Until then base.path is NULL. */
	struct base base;
	enum base_origin origin;
	bool base_is_stored;
	bool is_given;	      /* the session was shown this version, and not the host's: */
	struct version given; /* see overlay/lowers.h */
	bool has_covered_row; /* see struct baseline_row */
	bool was_covered;     /* the same, where that counts: in what is reviewed */

	/* From node_enter: of a directory, for the entries in it. */
	enum directory_identity identity;
	bool is_displaced; /* on the host it is no longer the directory that the session worked in
			    */
	bool is_opaque;	   /* it has overlayfs's mark, or lies in a covered directory */
	bool is_covered;   /* the host's entries do not show through */
	bool keeps_mark;   /* the mark cannot become whiteouts here, so nothing may be dropped */
	bool has_rules_below;
	const struct lowers *lowers;
	struct git_place git;
};

struct version node_upper(const struct node *node);
struct version node_host(const struct node *node);
/* Whether the layer has an entry or a whiteout here. */
bool node_is_in_layer(const struct node *node);
/* Whether the layer's entry must stay, even if it changes nothing. */
bool node_must_stay_in_layer(const struct node *node);
/* Whether the rules keep it the host's, whatever the session does. */
bool node_is_off_limits(const struct node *node);

/* For the top of work outside every rule. If the host's place is not free, its side is left out. */
void node_begin_beside(const struct changes *changes, struct node *node);
/* Finds node's base, among those stored or from what was seen during the run. */
void node_find_base(const struct changes *changes, struct node *node);
/* Works out what holds for the entries of a directory. upper and host are its two sides. */
void node_enter(const struct changes *changes, struct node *dir, int upper, int host);

/* Whether the host has made a new directory since, in the place of the one that is the base. */
bool node_is_remade(const struct node *node);
/* Whether the host has an entry here that was never the session's to keep or to delete. */
bool node_is_only_hosts(const struct node *node);
/* Whether, without its entry in the layer, the session would be shown another version. */
bool node_differs_from_given(const struct node *node);
/* Whether it was given a version in the work tree, of which no commit has taken its own since. */
bool node_builds_on_given(const struct node *node);
/* Whether the session left the path as it found it. */
bool node_is_untouched(const struct node *node);
/* units/unit_conflicts.c: whether this unchanged copy goes with a changed file, such as its log. */
bool node_completes_unit(const struct changes *changes, const struct node *node);
enum conflict node_conflict(const struct node *node);
struct change node_change(const struct node *node, enum conflict conflict);

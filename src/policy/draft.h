/* The rules of one run while they are being gathered, each with who asked for it. */
#pragma once

#include "base/error.h"
#include "base/fs/symlinks.h"
#include "base/layout.h"
#include "config/settings.h"

/* Of two rules for one path, the higher rank stays. */
enum rank {
	RANK_HOP,     /* a symlink on the way to another rule's path */
	RANK_DERIVED, /* from PATH or the command's location */
	RANK_BUILT_IN,
	RANK_HOME,
	RANK_CONFIG,
	RANK_NARROWING, /* from .ephemeral.conf: it makes no exception to a hide */
	RANK_WORKSPACE,
	RANK_STORED, /* from the session's earlier runs */
	RANK_FLAG,
	RANK_OWN,
};

struct request {
	enum access access;
	const char *path; /* absolute */
	enum rank rank;
	const char *origin; /* for messages; outlives the draft */
};

struct draft_rule {
	struct rule rule;
	enum rank rank;
	const char *origin;
	bool binding; /* a hide, ro or rw of the user's: it keeps the built-in rules beneath it out
		       */
};

struct draft {
	struct draft_rule *items; /* in tree order, one for each path */
	size_t count, capacity;
	struct layout *layout;	     /* has the workspace and the home; gets the rest at the end */
	const struct layout *stored; /* on a resume */
	struct strings *warnings;
	struct setting_list *origins; /* gets each rule at the end; may be NULL */
};

bool access_is_layered(enum access access);
bool rank_is_users(enum rank rank);

/* draft.c */
/* Starts from the rules of an earlier run. */
void draft_restore(struct draft *draft, const struct layout *stored);
/* Adds rules for a path and the links that lead to it. All hides must come before the others. */
MUST_CHECK int draft_add(struct draft *draft, const struct request *request, struct error *err);
/* Adds the rule for one path that holds no symlink, unless a stronger one is there. */
void draft_put(struct draft *draft, const struct request *request, enum rule_type type,
	       const char *alias);
/* The most specific rule that covers path, or NULL. */
struct draft_rule *draft_rule_for(const struct draft *draft, const char *path);
/* Whether the host's file at path will be there. */
bool draft_shows(const struct draft *draft, const char *path);
struct draft_rule *draft_rule_above(const struct draft *draft, const struct draft_rule *item);
/* The rule above item that is not a hide. */
struct draft_rule *draft_rule_around(const struct draft *draft, const struct draft_rule *item);
void draft_remove(struct draft *draft, struct draft_rule *item);
void draft_cleanup(struct draft *draft);

/*
 * rule_checks.c: gives 1 if the request may have the route's target, 0 if it is passed over, or -1.
 */
MUST_CHECK int draft_admit(struct draft *draft, const struct request *request,
			   const struct route *route, struct error *err);

/* assign_layers.c: settles what nested rules mean, assigns the layers, and fills the layout. */
MUST_CHECK int draft_finish(struct draft *draft, struct error *err);

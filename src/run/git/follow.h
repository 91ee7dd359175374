/*
 * When the host's git moves HEAD, the session's HEAD and files move together, or not at all. They
 * follow if that is a fast-forward for the session: it has staged and committed nothing, and has
 * not written to a file that the move changes. Otherwise the files are held; see
 * git/checkout/held.h.
 */
#pragma once

#include "git/view.h"

/* For a repository without git work: whether a new pin would not fit the session's files. 1 or 0.
 */
MUST_CHECK int follow_is_blocked(const struct session *session, size_t repository,
				 struct error *err);

struct follow_call {
	enum git_view view;    /* VIEW_WRITABLE between runs, else VIEW_RUNNING */
	bool follows_detached; /* it is a submodule, and the project around it is where the host's
				  is */
	bool is_in_step;       /* set: the session's start is at the host's commit */
	struct strings held;   /* set: the paths that are newly held */
};

/* Follows on the same branch if it can, and lets the other refs follow. */
MUST_CHECK int follow_host(const struct session *session, size_t repository,
			   struct follow_call *call, struct error *err);
/* Only holds the files. The session's HEAD and refs stay as they are. */
MUST_CHECK int follow_hold(const struct session *session, size_t repository, struct error *err);
void follow_call_cleanup(struct follow_call *call);
/* The repository of which this one is a submodule; or its own index. */
size_t follow_superproject(const struct session *session, size_t repository);

/*
 * What a command wrote outside every rule, in the private home, the agents' directories and the
 * temporary ones. Some of it is work, such as ../newlib or a worktree in /tmp, and joins the change
 * set.
 */
#pragma once

#include "session/session.h"

/* All paths are absolute, and each stands for all that lies below it. */
struct outside {
	struct strings work;	  /* sorted */
	struct strings ancestors; /* the directories above those; sorted */
	/*
	 * The worktrees that the session added to its repositories, and the git directory of each.
	 */
	struct strings worktrees, worktree_git_dirs;
	struct strings dropped;	  /* dot files in $HOME that no tool is known to make again */
	struct strings temporary; /* the rest of /tmp and /var/tmp */
};

MUST_CHECK int outside_find(struct outside *outside, const struct session *session,
			    struct error *err);
void outside_cleanup(struct outside *outside);
/* After a run: fills session->dropped. */
MUST_CHECK int outside_settle(struct session *session, struct error *err);
/* Whether a layer can hold such work. */
bool outside_is_in_layer(const struct session *session, int layer);

/*
 * A commit from a moment runs in the moment's directory, as a partial commit. Its last step gives
 * the running session what it has to know, and touches no mounted upper layer.
 */
#pragma once

#include "commit/journal.h"

/* Refuses what the running session could not be told. */
MUST_CHECK int hand_over_check(const struct transaction *commit, struct error *err);
/* The baseline, git's new start and the undo record. It can be repeated until the record has moved.
 */
MUST_CHECK int hand_over(const struct transaction *commit, struct error *err);
/* Whether the commit in dir came from a moment. A fault is noted. */
bool hand_over_was_made(const struct session *session, const char *dir);
/* For the undo of such a commit: git's start goes back. */
MUST_CHECK int hand_over_revert(const struct transaction *undo, const char *dir, struct error *err);

/* Whether a commit from a moment of the session put a branch at this commit: 1 or 0. */
MUST_CHECK int hand_over_made_tip(const struct session *session, const char *tip,
				  struct error *err);

/* Questions that one key answers. */
#pragma once

#include "commit/commit.h"

/* Waits for one of keys, ignoring all that was typed before. Gives 0 for Ctrl-C or a hang-up. */
int ask_key(const char *question, const char *keys);
/*
 * Puts the questions that a commit of the selection needs (rejected files, sensitive changes,
 * conflicts), and fills request with the answers. One of them may take git's history out of the
 * selection. Gives false if the user backs out.
 */
bool ask_before_commit(struct selection *selection, struct commit_request *request);

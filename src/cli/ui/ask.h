/* Questions that one key answers. */
#pragma once

#include "commit/commit.h"

/* Waits for one of keys, ignoring all that was typed before. Gives 0 for Ctrl-C or a hang-up. */
int ask_key(const char *question, const char *keys);
/*
 * Puts the questions that a commit of the selection needs (sensitive changes, conflicts), and fills
 * request with the answers. Gives false if the user backs out.
 */
bool ask_before_commit(const struct selection *selection, struct commit_request *request);

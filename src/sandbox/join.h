/* The outside of "ephemeral exec": runs a further command in a sandbox that is running. */
#pragma once

#include "base/error.h"
#include "sandbox/visit.h"

/*
 * Takes over *channel, which is from entrance_connect, and fills in the visit's manners. Gives 1
 * with the command's status, 0 if the sandbox ended it without a word, and -1 as sandbox_run does.
 */
int join_run(int *channel, struct visit *visit, int *status, struct error *err);

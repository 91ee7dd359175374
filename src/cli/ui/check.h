/* status --check: runs a command on top of one state of a session, and drops what it writes. */
#pragma once

#include "config/settings.h"
#include "review/lineup/lineup.h"

/* From now on a signal ends the checks in place of ephemeral, which first removes its copies. */
void check_catch_signals(void);
/* 128+N once signal N has come; else 0. */
int check_interruption(void);

/* Fails for a state that has no copy to run on, so that no check begins in vain. */
MUST_CHECK int check_is_possible(const struct session *state, struct error *err);
/*
 * A running session is a moment by now. The command's output goes to standard error. It gives -1,
 * or as check_interruption does.
 */
MUST_CHECK int check_run(struct check_outcome *result, const struct settings *settings,
			 const struct session *state, struct error *err);

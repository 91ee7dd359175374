/* Puts off the signals that would end ephemeral, for work that should not be left half done. */
#pragma once

#include <signal.h>

struct held_signals {
	sigset_t usual;
};

struct held_signals signals_hold(void);
/* A signal that came meanwhile takes effect now. */
void held_signals_cleanup(struct held_signals *held);

/* An undo takes a unit of files (see changes/unit_kinds.h) back whole, or not at all. */
#pragma once

#include "commit/journal.h"

/* What is found of each step of the commit, and then what the undo does with it. */
enum step_state {
	STATE_AS_COMMITTED, /* it is taken back */
	STATE_LEFT,	    /* it was changed since, and nothing is lost by leaving it so */
	STATE_TOUCHED,	    /* it was changed since, and the undo is refused */
};

/* Gives all steps of one unit the same state. Refuses if a program has such a unit open. */
MUST_CHECK int undo_units_align(const struct transaction *commit, uint8_t *states,
				struct error *err);

/*
 * Changes to what a session was given in place of the host's files: a frozen commit, held files, or
 * its own branch (see overlay/lowers.h). Such a change counts even where the host has the result
 * already, since a branch would take it. Its old side is then the given version, and a plain commit
 * has nothing to write for it.
 */
#pragma once

#include "changes/changes.h"

/* Takes over a change that is none to the host. */
void given_set_aside(struct changes *changes, struct change *change);
/* Adds those to the list, once all else has been judged against the host. */
void given_add_changes(struct changes *changes);
/* For showing only: each such change gets the given version as its old side, and is not merged. */
void given_use_as_old_side(struct changes *changes);

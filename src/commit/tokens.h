/* Judges a login file that the agent wrote against the host's. */
#pragma once

#include "base/text.h"

/*
 * Why ours must not replace theirs (which is empty if the host has none); NULL if it may. name is
 * the file's, and says which shape it must have.
 */
const char *tokens_objection(const char *name, const struct bytes *ours, const struct bytes *theirs,
			     bool host_changed);

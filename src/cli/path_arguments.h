/* Turns the PATHs after "--" into absolute paths, of which only the last component may be a link.
 */
#pragma once

#include "changes/changes.h"
#include "config/settings.h"

/*
 * A PATH is relative to the current directory. If it names no change there, it is read as status
 * prints it: from the workspace's top or from "~", with escapes, and a rename as "OLD -> NEW".
 */
void path_arguments_find(const struct settings *settings, const struct changes *changes,
			 struct strings *paths);

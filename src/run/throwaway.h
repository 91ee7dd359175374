/* Readies the settings of a --throwaway run. */
#pragma once

#include "config/settings.h"
#include "session/session.h"

/* Where the session writes to the real workspace, as with --live, the run gets an overlay. */
void throwaway_shield_workspace(struct settings *settings, const struct session *beneath);

/* The end of a run that left something to review. The first program hands over to it. */
#pragma once

#include "config/settings.h"

/* settings have only the state directory; the session's record has the rest. Gives the status. */
MUST_CHECK int end_of_run(struct settings *settings, const char *name, struct error *err);

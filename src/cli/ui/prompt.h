/* The question at the end of a run. No lock is held while the user thinks. */
#pragma once

#include "changes/changes.h"
#include "config/settings.h"

/* Asks what to do with the session until that is settled. changes are read anew as needed. */
MUST_CHECK int cli_prompt(const struct settings *settings, struct session *session,
			  struct changes *changes, struct error *err);

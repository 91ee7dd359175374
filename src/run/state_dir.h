/* Settles which state directory a verb works in. It may change settings->state_dir. */
#pragma once

#include "config/settings.h"
#include "session/session.h"

enum state_use {
	STATE_TO_READ,	/* the sessions that exist, wherever they are */
	STATE_TO_CHECK, /* where a run would put its session; nothing is created */
	STATE_TO_RUN,
};

/* Adds to notes what the user should know of a spare state directory. */
MUST_CHECK int state_locate(struct settings *settings, enum state_use use, struct strings *notes,
			    struct error *err);
/* Gives whether there is a store. It changes no setting, and creates nothing. */
bool state_open_quietly(const struct settings *settings, struct store *store);
/* Opens store there. For a run, it creates the store and announces a spare directory. */
MUST_CHECK int state_open(struct settings *settings, struct store *store, bool for_run,
			  struct error *err);

/* Makes an independent session from one state of another. The caller has the owner's rights. */
#pragma once

#include "session/session.h"

struct forking {
	/* The session as it is now: locked, or a moment if it runs. It is spoilt by the fork. */
	struct session *now;
	bool has_number;
	uint64_t number;  /* of the checkpoint */
	const char *name; /* or NULL */
};

/* fork is then kept, and still locked. */
MUST_CHECK int forking_make(struct session *fork, const struct forking *forking, struct error *err);
/* Copies the ignored files that the session has now into a moment made from a checkpoint. */
MUST_CHECK int forking_bring_ignored(const struct session *moment, const struct session *now,
				     struct error *err);

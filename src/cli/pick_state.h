/* Finds what a word such as "brisk-otter@3" stands for: a session as it is now, or a checkpoint. */
#pragma once

#include "cli/pick_session.h"
#include "run/checkpoints/open.h"

struct state_name {
	char *session; /* NULL for the workspace's one pending session */
	bool has_number;
	uint64_t number;
};

/* word may be NULL. */
MUST_CHECK int state_name_parse(struct state_name *name, const char *word, struct error *err);
void state_name_cleanup(struct state_name *name);
/* Opens the store and the session that it names, and loads that. A killed run is settled first. */
MUST_CHECK int pick_named(struct session *session, struct store *store, struct settings *settings,
			  const struct state_name *name, struct error *err);

/* As pick_session for one of the purposes that only read. A checkpoint becomes a moment. */
MUST_CHECK int pick_state(struct session *session, struct store *store, struct settings *settings,
			  const char *word, enum purpose purpose, struct error *err);
/* Fails unless they are two different states, of one workspace. */
MUST_CHECK int pick_check_comparable(const struct session *first, const struct session *second,
				     struct error *err);

/* Which turns of a session are taken back, and what its agent has yet to be told of that. */
#pragma once

#include "session/session.h"

#define REWINDS_FILE "rewinds"

struct rewinds {
	/* The checkpoints whose following work the session no longer has; ascending. */
	uint64_t *items;
	size_t count, capacity;
	struct bytes news; /* sentences for the agent */
};

/* A session that was never rewound gives none. */
MUST_CHECK int rewinds_load(struct rewinds *rewinds, const struct session *session,
			    struct error *err);
MUST_CHECK int rewinds_save(const struct rewinds *rewinds, const struct session *session,
			    struct error *err);
bool rewinds_have(const struct rewinds *rewinds, uint64_t number);

/*
 * Sets *number to the checkpoint before the latest turn that stands; without turns, to the latest
 * that stands. It is an error if there is none.
 */
MUST_CHECK int rewinds_find_target(const struct session *session, uint64_t *number,
				   struct error *err);
/*
 * Makes after what holds once a session has gone from before to a checkpoint, of which moment was
 * made. Its news tell which turns are gone, and which are back.
 */
MUST_CHECK int rewinds_go_back(struct rewinds *after, const struct rewinds *before,
			       const struct session *moment, uint64_t number, struct error *err);
/* Adds that some paths are as they were at a checkpoint. */
MUST_CHECK int rewinds_tell_paths(struct rewinds *rewinds, const struct session *session,
				  uint64_t number, const struct strings *paths, struct error *err);
void rewinds_cleanup(struct rewinds *rewinds);

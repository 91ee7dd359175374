/* Describes a session's layer directories to the sandbox. */
#pragma once

#include "sandbox/sandbox.h"
#include "session/session.h"

struct stacks {
	struct sandbox_layer *layers;
	struct strings paths; /* what they point to */
};

struct stacks stacks_new(const struct layout *layout);
/* The path of one directory of a session's layer, or NULL if there is none. */
char *stacks_path(struct stacks *stacks, const struct session *session, size_t layer,
		  const char *part);
/* Puts that directory, if there is one, below the lower directories that the layer has so far. */
void stacks_add(struct stacks *stacks, const struct session *session, size_t layer,
		const char *part);
/* The same for the copies that stand in for the host's entries, which come last. */
void stacks_add_stand_ins(struct stacks *stacks, const struct session *session, size_t layer);
void stacks_cleanup(struct stacks *stacks);

/* What a session remembers of its agents. All of it was read from what they wrote. */
#pragma once

#include "session/session.h"

struct conversation {
	char *agent; /* as its command is named */
	char *id;
	char *path; /* of the file that holds it */
	char *cwd;  /* where the agent finds it */
};

struct conversations {
	struct conversation *items; /* the latest of each agent */
	size_t count, capacity;
	char *task; /* the start of the session's first prompt; or NULL */
	/* The folders that claude came to trust in this session, and does not outside. */
	struct strings trusted;
	struct strings granted; /* those that a commit has had it trust outside */
};

/* A session that has had none gives an empty list. */
MUST_CHECK int conversations_load(struct conversations *conversations,
				  const struct session *session, struct error *err);
MUST_CHECK int conversations_save(const struct conversations *conversations,
				  const struct session *session, struct error *err);
/* Or NULL. */
struct conversation *conversations_find(const struct conversations *conversations,
					const char *agent);
/* Makes it the agent's latest. */
void conversations_set(struct conversations *conversations, const char *agent, const char *id,
		       const char *path, const char *cwd);
void conversations_cleanup(struct conversations *conversations);

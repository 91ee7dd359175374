/*
 * Versions of files that must not reach the host's history unasked, although the session's commits
 * may hold them. Each is "ID PATH", as git/history.h lists them.
 */
#pragma once

#include "git/work.h"

enum rejection {
	REJECTED_BY_USER,  /* "discard -- FILE" */
	REJECTED_AS_HOSTS, /* the host's git wrote it during a run, and it showed inside for a
			      moment */
};

MUST_CHECK int rejected_add(const struct session *session, size_t repository, enum rejection why,
			    const struct strings *versions, struct error *err);
/* Sorted. */
MUST_CHECK int rejected_load(const struct session *session, size_t repository, enum rejection why,
			     struct strings *versions, struct error *err);

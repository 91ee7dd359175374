/* How long what is held for undo stays. */
#pragma once

#include "session/session.h"
#include "session/size.h"

struct expiry {
	int64_t undo_age;
	uint64_t undo_size;
	int64_t kept_age;  /* -1: kept sessions stay */
	const char *spare; /* a session that stays whatever its size; or NULL */
	bool dry_run;
	const char *workspace; /* only its sessions go; NULL: those of all */
};

/* Adds a sentence to removed for each session that goes, and to notices for each that must not. */
MUST_CHECK int expire_sessions(const struct store *store, const struct expiry *expiry,
			       struct removals *removed, struct strings *notices,
			       struct error *err);
/*
 * session_remove, but a replaced file that a program went on writing to is first moved to safety.
 */
MUST_CHECK int expire_now(struct session *session, struct strings *notices, struct error *err);

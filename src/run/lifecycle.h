/* Takes a session from "running" to "kept": after a run, a kill or an interrupted commit. */
#pragma once

#include "session/session.h"

/* userns_take_rights, with the remedy if that fails. */
MUST_CHECK int lifecycle_take_rights(struct error *err);
MUST_CHECK int lifecycle_recover(const struct store *store, const char *workspace,
				 struct error *err);
/* The same where anything is pending, in a child: the process itself takes no rights. */
MUST_CHECK int lifecycle_recover_aside(const struct store *store, const char *workspace,
				       struct error *err);
/* Calls work. If the disk is full, it drops the session's caches and calls work again. */
MUST_CHECK int lifecycle_with_room(int (*work)(void *context, struct error *err), void *context,
				   const struct session *session, struct error *err);
/* Saves what survives a discard. */
void lifecycle_save_agent_state(const struct session *session);
/* The part of lifecycle_after_run that a moment needs too. */
MUST_CHECK int lifecycle_settle(struct session *session, struct error *err);
/* The same without git's work; see settle_files. */
MUST_CHECK int lifecycle_settle_files(struct session *session, struct error *err);
/* Settles the run that has just ended. Gives 1 if anything may be left to review, else 0. */
MUST_CHECK int lifecycle_after_run(struct session *session, struct error *err);
/* Makes a settled session durable, and kept. */
MUST_CHECK int lifecycle_keep(struct session *session, struct error *err);
/*
 * Loads the record. If it says "running" but nobody runs it, the session is settled and kept. A
 * rewind that was interrupted is finished.
 */
MUST_CHECK int lifecycle_load(struct session *session, struct error *err);
/* The same, but one that there is no room to settle is only marked is_unsettled. */
MUST_CHECK int lifecycle_load_even_if_full(struct session *session, struct error *err);

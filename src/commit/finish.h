/* The ways in which a transaction ends. Every part of each can be done again after a crash. */
#pragma once

#include "commit/transaction.h"

/* For one whose journal is JOURNAL_APPLIED. */
MUST_CHECK int finish_forward(struct transaction *transaction, struct error *err);
/* For one whose journal is JOURNAL_OPEN. */
MUST_CHECK int finish_roll_back(struct transaction *transaction, struct error *err);
/* Removes all trace of a transaction that has ended, or that never wrote its journal. */
MUST_CHECK int finish_clear_away(const struct session *session, const char *dir, struct error *err);
/* Moves a transaction's directory to where nothing expires it. Gives its new path, or NULL. */
char *finish_rescue(const struct session *session, const char *dir, struct error *err);

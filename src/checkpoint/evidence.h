/*
 * A checkpoint of a running session is settled only when it is restored, as a killed run would be.
 * What that needs to know of the host is kept once for each run, as hard links: the run's logs,
 * which only grow, and the baseline that the run ended with.
 */
#pragma once

#include "checkpoint/record.h"

/* For a checkpoint of the run that is under way. */
MUST_CHECK int evidence_keep(const struct session *session, struct error *err);
/*
 * Before and after the run that began at started is settled. They do nothing unless it has a
 * checkpoint. Without them, more counts as a conflict.
 */
void evidence_keep_logs(const struct session *session, int64_t started);
void evidence_keep_baseline(const struct session *session, int64_t started);

/* Gives a moment, into which such a checkpoint was restored, its logs and bases. */
MUST_CHECK int evidence_restore(const struct session *moment, int64_t started, struct error *err);

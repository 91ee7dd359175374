/* What the launcher tells the user about a run that may not have gone as they think. */
#pragma once

#include "policy/policy.h"
#include "run/trace_classify.h"
#include "session/session.h"

/* Looks at a few files for one that the command cannot edit, for its owner or group. Or NULL. */
char *sample_foreign(const struct session *session);
/* After the run: of such a file. If the sample gave none, a long run pays for a longer search. */
void warn_of_foreign(const struct session *session, const char *sampled);
/* After a run that leaves no summary: of what it wrote outside every rule. */
void warn_of_dropped(const struct session *session);
/* For --trace: lists what the command missed and the host has. */
void warn_of_missing(struct missing *missing, const struct policy *policy,
		     const struct settings *settings);
/* The hosts that were reached and denied, for a run that ends without a summary. */
void warn_of_traffic(const struct session *session);

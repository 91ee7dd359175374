/* What the launcher tells the user about a run that may not have gone as they think. */
#pragma once

#include "policy/policy.h"
#include "run/trace_classify.h"
#include "session/session.h"

/* After the run: of files that the command could not edit, for their owner or group. */
void warn_of_foreign(const struct session *session);
/* After a run that leaves no summary: of what it wrote outside every rule. */
void warn_of_dropped(const struct session *session);
/* For --trace: lists what the command missed and the host has. */
void warn_of_missing(struct missing *missing, const struct policy *policy,
		     const struct settings *settings);
/* The hosts that were reached and denied, for a run that ends without a summary. */
void warn_of_traffic(const struct session *session);

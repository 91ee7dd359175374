/* How the host's checkout differs from the commit that a frozen session sees. */
#pragma once

#include "git/checkout/cache.h"

/* Names relative to the part's work tree; sorted. */
struct host_survey {
	struct strings ignored;	  /* by the host's rules. A directory ends with a slash */
	struct strings differing; /* tracked on either side */
};

MUST_CHECK int survey_host(struct host_survey *survey, const struct session *session,
			   const struct cached_part *part, struct error *err);
void host_survey_cleanup(struct host_survey *survey);

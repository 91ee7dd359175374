/*
 * A frozen session sees the host's build output, which may stem from other sources than its own. So
 * each file that is not the host's must be newer than that output, and a cached one cannot be made
 * so. Such a file gets a copy in the pin, with a new time.
 */
#pragma once

#include "git/checkout/index_file.h"
#include "git/checkout/survey.h"

/* Also has the index know the copies. */
MUST_CHECK int freshen_files(const struct session *session, const struct cached_part *part,
			     const struct host_survey *survey, struct index_file *index,
			     struct error *err);

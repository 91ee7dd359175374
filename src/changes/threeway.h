/* The merge of three texts, as git merge-file makes it. */
#pragma once

#include "base/text.h"

enum threeway_result {
	THREEWAY_FAILED,
	THREEWAY_CLEAN,
	THREEWAY_MARKED, /* the edits overlap, and the text has conflict markers */
};

/* Adds the merged text to out. session is the name for the markers. */
enum threeway_result threeway_merge(const struct bytes *base, const struct bytes *host,
				    const struct bytes *theirs, const char *session,
				    struct bytes *out);

/* A git that answers one question after another, so that many files cost one process. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

/* Zero-initialised, it has not been started. */
struct dialogue {
	pid_t git;
	int socket; /* while git is above 0 */
	struct bytes heard;
};

/* Sends size bytes, and first starts argv in work_tree unless that runs. Gives false on failure. */
bool dialogue_ask(struct dialogue *dialogue, const char *work_tree, const char *const *argv,
		  const char *question, size_t size);
/* These add to heard, until it has that many of a byte, or that size. */
bool dialogue_hear_fields(struct dialogue *dialogue, char separator, size_t count);
bool dialogue_hear_size(struct dialogue *dialogue, size_t size);
void dialogue_cleanup(struct dialogue *dialogue);

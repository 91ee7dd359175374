/*
 * What git says that one of its config files holds. The answer is kept until the file changes, so
 * that a start runs no git. Neither the answer nor what is kept holds a secret.
 */
#pragma once

#include "base/text.h"

struct gitconfig {
	struct strings keys, values; /* as git lists them: "remote.origin.url" */
	bool had_secret;	     /* one was taken out of those */
};

/*
 * Includes are not followed. state_dir may be NULL, and then nothing is kept. A file that git
 * rejects is empty, and so is any without git. A fault is noted.
 */
void gitconfig_parse(struct gitconfig *config, const char *path, const struct bytes *text,
		     const char *state_dir);
/* The same for a file of the host's. Git is not asked unless one of words is in it, in any case. */
void gitconfig_read(struct gitconfig *config, const char *path, const char *const *words,
		    const char *state_dir);
/* Adds the text of a file that git reads the same. */
void gitconfig_format(const struct gitconfig *config, struct bytes *out);
void gitconfig_cleanup(struct gitconfig *config);

/* Turns paths as people write them into absolute ones. Nothing here resolves a symlink. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* $HOME, else the account's home; NULL if neither names a directory other than "/". */
char *expand_home(void);
/* These give NULL with err filled on failure. */
char *expand_cwd(struct error *err);
/* A shell has been over it, but leaves the ~ in --ro=~/notes. */
char *expand_flag_path(const char *text, struct error *err);

struct expansion {
	const char *home; /* for ~; may be NULL */
	const struct strings
		*locals; /* NAME=VALUE, looked up before the environment; may be NULL */
};

/* Replaces a leading ~, $NAME, ${NAME} and ${NAME:-DEFAULT}; $$ is a dollar sign. */
char *expand_text(const struct expansion *expansion, const char *text, struct error *err);
/* Replaces only a leading ~. */
char *expand_tilde(const char *home, const char *text) __attribute__((returns_nonnull));

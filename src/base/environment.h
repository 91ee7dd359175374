/* The command's environment: a list of NAME=VALUE that starts empty. */
#pragma once

#include "base/text.h"

/* A secret's placeholder has this word in it, where its shape allows that. */
#define PLACEHOLDER_MARK "0ephemeral0"

const char *environment_get(const struct strings *env, const char *name);
void environment_set(struct strings *env, const char *name, const char *value);
void environment_unset(struct strings *env, const char *name);
/* Acts on NAME, PREFIX* or NAME=VALUE. */
void environment_allow(struct strings *env, const char *request);
/* Adds a key of git's config, by the variables that git has for that. */
void environment_set_in_git(struct strings *env, const char *key, const char *value);

/* The command's environment: a list of NAME=VALUE that starts empty. */
#pragma once

#include "base/text.h"

const char *environment_get(const struct strings *env, const char *name);
void environment_set(struct strings *env, const char *name, const char *value);
void environment_unset(struct strings *env, const char *name);
/* Acts on NAME, PREFIX* or NAME=VALUE. */
void environment_allow(struct strings *env, const char *request);

/* A placeholder is of no use while a file that the command can read has the value. */
#pragma once

#include "policy/policy.h"

/*
 * Looks where keys are usually kept: the files that rules name one by one, env files, and the
 * workspace's files of settings. A copy of one of the first named of policy->proxied, which the
 * user asked for, stops the run. One of an agent's key gets a warning.
 */
MUST_CHECK int secret_copies_check(struct policy *policy, size_t named, struct error *err);

/* Finds out why a set-up step failed, and adds what to do about it to the error. All give -1. */
#pragma once

#include "base/error.h"

/* For a failure to create the namespaces, or to use the rights that they should give. */
int remedy_for_namespaces(struct error *err);
/* upper is NULL for a read-only overlay. */
int remedy_for_overlay(struct error *err, const char *lower, const char *upper);
int remedy_for_network(struct error *err);
int remedy_for_proc(struct error *err);
int remedy_for_state_dir(struct error *err);
/* For a failure to open what is to be mounted. */
int remedy_for_access(struct error *err);
/* For ENOSYS from any call, so it is left to whoever prints the error. */
int remedy_for_missing_call(struct error *err);

/* Whether the kernel is older than ephemeral is written for. If so, it adds the remedy. */
bool remedy_for_old_kernel(struct error *err);

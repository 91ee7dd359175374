/* Finds out why a set-up step failed, and adds what to do about it to the error. All give -1. */
#pragma once

#include "base/error.h"

/* For a failure to create the namespaces, or to use the rights that they should give. */
int remedy_for_namespaces(struct error *err);
/* upper is NULL for a read-only overlay. */
int remedy_for_overlay(struct error *err, const char *lower, const char *upper);
int remedy_for_proc(struct error *err);

/* How ephemeral's programs find each other: side by side in a build, or where they were installed.
 */
#pragma once

#include "base/error.h"

/* The absolute path of the program that users run. */
char *dispatch_launcher_path(void);
/* For the launcher: the absolute path of a program in libexec. */
char *dispatch_helper_path(const char *name);
/* Becomes the second program, with the words of head and then those of tail. Gives only -1. */
MUST_CHECK int dispatch_to_verbs(const char *const *head, char *const *tail, struct error *err);

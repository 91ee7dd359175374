/* Writes what --trace found as lines of the user's config. */
#pragma once

#include "run/trace_classify.h"

/* Each line is a comment, or reads back as the rule that was meant. None holds a control byte. */
void suggest_config(const struct missing *missing, const struct layout *layout,
		    struct strings *lines);

/* The line "KEY = PATH", or NULL if none can hold that path. */
char *suggest_line(const char *key, const char *path, const char *home);

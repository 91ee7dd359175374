/* For --trace of a program that has no profile: drafts one from the directories of its name. */
#pragma once

#include "run/trace_classify.h"

/* Adds the lines, if it looked for such a directory, and takes what they cover out of missing. */
void trace_profile_draft(struct missing *missing, const struct policy *policy,
			 struct strings *lines);

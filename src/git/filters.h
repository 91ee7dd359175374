/* The user's own settings for what stands between a blob and its file. A fault is noted. */
#pragma once

#include "base/text.h"

/* Adds each as KEY=VALUE: the filters, the rules for line endings, and the files of patterns. */
void filters_list_config(const char *git_dir, struct strings *config);
/*
 * Root, in CI, works on another user's checkout, and must run no program that its config names.
 * There this adds the settings that switch the filters off.
 */
void filters_distrust(const char *git_dir, struct strings *config);

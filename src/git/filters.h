/*
 * The user's own settings for what stands between a blob and its file. A filter is a program, often
 * one of the project's, so it runs only in a view. A fault is noted.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Adds each as KEY=VALUE: the filters, the rules for line endings, and the files of patterns. */
void filters_list_config(const char *git_dir, struct strings *config);
/* Adds the settings that switch them off. With a NULL git_dir, git finds that of work_tree. */
MUST_CHECK int filters_switch_off(const char *git_dir, const char *work_tree,
				  struct strings *config, struct error *err);
/* Whether git's config has any. */
bool filters_exist(const char *git_dir);

/* Claude Code files its conversations by directory, so one workspace may have many folders. */
#pragma once

#include "base/text.h"

/* A pattern (FNM_EXTMATCH) for the folders of the workspace and of the directories in it. */
char *claude_dirs_pattern(const char *workspace);
/* Adds the names in dir that match it: those last written to, if there are many. */
void claude_dirs_find(const char *dir, const char *pattern, struct strings *names);

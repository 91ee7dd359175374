/* Reads a conversation out of a transcript of claude, codex or gemini. The bytes are the agent's.
 */
#pragma once

#include "base/text.h"

/* The agent whose conversations lie in files with such a path; or NULL. */
const char *transcript_agent(const char *path);
/* The id by which that agent resumes it; NULL for a subagent's, or for one without a prompt. */
char *transcript_id(int fd, const char *path);
/* The directory in which the agent began it; NULL if the transcript does not say. */
char *transcript_cwd(int fd, const char *path);
/* The first prompt that is not older than since; or NULL. */
char *transcript_first_prompt(int fd, const char *path, int64_t since);
/*
 * What has to be appended so that the agent takes it for the latest, beside a new mtime. That is
 * mostly nothing.
 */
char *transcript_latest_mark(const char *path) __attribute__((returns_nonnull));

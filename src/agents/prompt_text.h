/* Makes a user's text fit to be an agent's prompt, as an argument or as typed keys. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum {
	PROMPT_LIMIT = 100000, /* bytes; the kernel takes no argument of over 128 KiB */
	TASK_LIMIT = 1000
};

/*
 * Adds text without its control characters, other than newlines and tabs. A start that an agent
 * would take for one of its own commands, or for the shell's, gets a word before it.
 */
MUST_CHECK int prompt_text_clean(const char *text, struct bytes *out, struct error *err);
/* The start of a prompt, as a session's task is kept; NULL for NULL. */
char *prompt_text_shorten(const char *text);

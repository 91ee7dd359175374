/*
 * Commands that a message tells the user to run. Each can be pasted and does just what it says: it
 * is the last thing on its line, has no alternatives or placeholders, and names the state
 * directory.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* For a state directory that a later command would not find by itself. */
void advice_set_state_dir(const char *dir);
/* "ephemeral VERB SESSION REST". session and rest may be NULL; rest is quoted already. */
char *advice_command(const char *verb, const char *session, const char *rest)
	__attribute__((returns_nonnull));
/* Adds a space and one word, quoted so that it is also safe to show. */
void advice_add_word(struct bytes *command, const char *word);
/* Adds the line "LABEL COMMAND" to an error's hint. */
void advice_add_hint(struct error *err, const char *label, const char *verb, const char *session,
		     const char *rest);

#define error_advise(err, ...) (advice_add_hint(err, __VA_ARGS__), error_result())

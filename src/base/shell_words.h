/* Guesses which files a shell command names, without running it. It errs towards more. */
#pragma once

#include "base/text.h"

/* Adds its words, and those within each quoted word too, since that may be a command itself. */
void shell_words_split(const char *command, struct strings *words);
/* The absolute path that a word stands for. Any expansion but that of the home is taken for dir. */
char *shell_words_path(const char *word, const char *dir) __attribute__((returns_nonnull));

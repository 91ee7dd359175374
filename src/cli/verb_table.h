/* The table of verbs, and what both programs do around one. */
#pragma once

#include "cli/verbs/verbs.h"

#define VERB_EXAMPLES 5

struct verb_example {
	const char *words; /* after "ephemeral" */
	const char *effect;
};

struct verb {
	const char *name;
	enum verb_mask mask;
	verb_function *function; /* NULL in the program that does not have it */
	/* Shown, and also read: SESSION, PATH, COMMAND and "..." say what it takes and completes.
	 */
	const char *usage;
	const char *summary;
	struct verb_example examples[VERB_EXAMPLES];
};

/* NULL past the last. */
const struct verb *verbs_at(size_t index);
/* NULL if word is none: it then starts a command to run. */
const struct verb *verbs_find(const char *word);
const struct verb *verbs_with_mask(enum verb_mask mask);
/* What ephemeral --help prints: one screen. */
void verbs_print_overview(void);
void verbs_print_help(const struct verb *verb);
/* The first thing that either program does. */
void verbs_begin(void);
/*
 * Recovers what was interrupted in the usual state directory, for a command line that names none.
 */
void verbs_recover(void);
/* The last: gives the exit status for a result that may be -1, and prints the error. */
int verbs_end(int status, struct error *err);
/* Reads the options, runs the verb, prints its error, and gives the exit status. */
int verbs_invoke(const struct verb *verb, char *const *args);

/* The one table of options, from which flags, config keys and help all come. */
#pragma once

#include "config/settings.h"

enum option_kind {
	OPTION_SWITCH,	 /* sets a bool */
	OPTION_CONSTANT, /* sets an enum to value; two for one field contradict each other */
	OPTION_CHOICE,	 /* sets an enum to the argument's position among the choices */
	OPTION_TEXT,
	OPTION_PATH, /* made absolute */
	OPTION_DURATION,
	OPTION_SIZE,
	OPTION_COUNT,
	OPTION_SANDBOX, /* goes to settings.sandbox, for policy_build */
};

struct option {
	const char *name;
	const char *argument; /* as help shows it, or the choices; NULL if it takes none */
	const char *implied;  /* the argument, if it may be left out */
	unsigned verbs;
	unsigned unlisted; /* of those, the verbs that take it to no effect, and do not offer it */
	bool in_config;
	bool in_project; /* also in a workspace's .ephemeral.conf; see project.c */
	enum option_kind kind;
	int value;
	const char *least;   /* of a size or a count, if 0 will not do; "none" then stores 0 */
	size_t field;	     /* its offset in struct settings */
	const char *heading; /* in the help of a run: over this row, and those up to the next */
	const char *help;
};

/* NULL past the last. */
const struct option *option_at(size_t index);
/* "--help" for "-h", and so on; any other word as it is. */
const char *option_long_form(const char *word);
/* "-h" for --help, and so on; NULL for most. */
const char *option_short_form(const struct option *option);
/* Whether the help and the completion of verb offer it. */
bool option_is_listed(const struct option *option, unsigned verb);
/* Rows of one name differ in their verbs, their help and their choices; this gives the first. */
const struct option *option_find(const char *name);
const struct option *option_of_verb(const char *name, unsigned verb);
/* Whether a run takes it only for the commit at its end. */
bool option_shapes_commit(const struct option *option);
/* The most similar name among verb's options, or among the config's keys if verb is 0; or NULL. */
const char *option_nearest(const char *name, unsigned verb);
/* Checks value, which is NULL for none. The message does not name the option. */
MUST_CHECK int option_check(const struct option *option, const char *value, struct error *err);
/* Stores a checked value of any kind but OPTION_SANDBOX. */
MUST_CHECK int option_store(const struct option *option, const char *value,
			    struct settings *settings, struct error *err);

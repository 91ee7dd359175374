/*
 * Finds the files that a text names. Each reader knows just enough of one syntax, and runs nothing:
 * a name that only a program could work out is passed over.
 */
#pragma once

#include "base/text.h"

enum use {
	USE_SOURCED,  /* by a shell */
	USE_RUN,      /* it is the command */
	USE_ARGUMENT, /* a program or data, as the file will tell */
	USE_IMPORTED, /* a module, or what describes one */
	USE_PACKAGES, /* a directory of installed modules */
	USE_READ,     /* instructions for an agent */
};

struct name {
	char *path; /* absolute; it need not exist */
	enum use use;
};

struct names {
	struct name *items;
	size_t count, capacity;
};

/* Where the text lies. */
struct naming {
	const char *home;
	const char *path, *real_path;
	/* What shell files have assigned so far, as NAME=PATTERN; the environment comes second. */
	struct strings *variables;
};

void names_add(struct names *names, const char *dir, const char *path, enum use use);
/* As a.sh or *.zsh. */
bool names_has_shell_ending(const char *path);
void names_cleanup(struct names *names);

/* shell.c: sh, bash, zsh and fish. */
void names_in_shell(const char *text, const struct naming *naming, struct names *names);
/* One word that no shell splits, in which ~ and variables still count. */
void names_in_word(const char *word, enum use use, const struct naming *naming,
		   struct names *names);
/* settings.c: the commands and instruction files in an agent's JSON or TOML. */
void names_in_settings(const char *text, const struct naming *naming, struct names *names);
/* data.c: the files beside a script, or in the home, that its words and strings spell. */
void names_of_data(const char *text, const struct naming *naming, struct names *names);
/* imports.c */
void names_in_markdown(const char *text, const struct naming *naming, struct names *names);
void names_in_javascript(const char *text, const struct naming *naming, struct names *names);
void names_in_python(const char *text, const struct naming *naming, struct names *names);
/*
 * The variables that are set, and that a text of any of those kinds may read. secrets gets those
 * that it gives to a key such as "token", too.
 */
void names_of_variables(const char *text, struct strings *variables, struct strings *secrets);

/* Inside a sandbox with --sudo, this program is also sudo, su and runuser. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* What those three ask for, each in its own words. */
struct user_switch {
	const char *user, *group; /* a name or "#ID"; NULL for root, and for the user's own group */
	const char *dir;	  /* NULL: as is_login has it */
	const char *shell;	  /* NULL: the user's */
	bool uses_shell;	  /* command is then the shell's arguments */
	bool is_login;		  /* with a shell, which starts in the home */
	bool keeps_environment, sets_home, is_in_background;
	struct strings variables; /* NAME=VALUE to set, or NAME to keep */
	struct strings command;
};

/* These fill request. They give 1 if they have answered by themselves, and nothing is to be run. */
MUST_CHECK int sudo_parse(struct user_switch *request, int argc, char **argv, struct error *err);
MUST_CHECK int su_parse(struct user_switch *request, int argc, char **argv, struct error *err);

/* Returns only if argv[0] is none of the three names. */
void switch_user_if_named(int argc, char **argv);

/* The state of one search for secrets, and what its parts share. */
#pragma once

#include "config/secrets/secrets.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define IDENTIFIER LETTERS "0123456789_"
#define WORD IDENTIFIER ".-"

enum {
	PROGRAM_LIMIT = 16,
	NAME_LIMIT = 200,
};

/* The text ends with a NUL, at which every search stops. */
struct scan {
	const char *text, *end;
	struct secret_search search;
	struct secrets *found;
	char open_quote;	     /* on this line, before the present word; or 0 */
	const char *command;	     /* the latest word on this line that is no option; or NULL */
	char program[PROGRAM_LIMIT]; /* the latest on this line that takes a password as an option
				      */
	bool is_in_aliases;	     /* in git's section of them */
	const char *plain_until;     /* the end of a value that is no secret as a whole */
};

/* Whether word stands at at, which may be NULL, and ends there. */
bool scan_is_word(const char *at, const char *word);
/* Notes a secret. Gives end, which is where the scan goes on. */
const char *scan_add(struct scan *scan, const char *start, const char *end, const char *name,
		     const char *substitute);
/* The end of USER:PASSWORD@ in a URL, or NULL. Over HTTP, a token often stands as the user. */
const char *scan_find_login_end(const char *scheme, const char *authority);

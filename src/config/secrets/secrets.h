/*
 * Finds the secrets in a file of settings. It knows just enough of each syntax to take a value out
 * and leave the file valid. The text may be an agent's.
 */
#pragma once

#include "base/text.h"

enum secret_syntax {
	SYNTAX_SHELL,
	SYNTAX_FISH,
	SYNTAX_GIT,
	SYNTAX_KEYS, /* TOML, INI, YAML, JSON */
	SYNTAX_XML,
	SYNTAX_CODE, /* see code.h */
	SYNTAX_ALL_SECRET,
};

struct secret_search {
	enum secret_syntax syntax;
	bool with_proxies; /* a proxy's address counts too, since it cannot be reached inside */
};

struct secret {
	size_t start, end; /* in the text */
	char *name;	   /* of the variable or key; else what kind of secret it is */
	char *substitute;  /* for a variable: the value that it has already */
	bool is_variable;
};

struct secrets {
	struct secret *items; /* in order, and none overlaps the next */
	size_t count, capacity;
};

/* By the name of a file that is not git's. */
enum secret_syntax secrets_syntax_of(const char *path);
void secrets_find(const struct bytes *text, struct secret_search search, struct secrets *found);
/* Adds the text from start to end, with the substitutes of the secrets that lie wholly there. */
void secrets_leave_out(const struct bytes *text, size_t start, size_t end,
		       const struct secret *first, size_t count, struct bytes *out);
void secrets_cleanup(struct secrets *secrets);

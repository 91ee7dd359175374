/*
 * What a shown file names is shown too: read-only, one by one, and without its secrets. Only the
 * host's files are read, and none that a session can write unreviewed or that came with a clone.
 */
#pragma once

#include "config/secrets/secrets.h"
#include "policy/draft.h"
#include "policy/git_settings.h"
#include "policy/profiles.h"

/* A file that is shown because another names it, or that is part of a hook or a server. */
struct reference {
	char *path; /* without symlinks */
	enum secret_syntax syntax;
	char *secret; /* for a part of a hook or a server, the first one that it lacks; or NULL */
};

struct references {
	struct reference *items;
	size_t count, capacity;
	/* What hooks and servers read, each with the file. The key is "secret" where that uses it
	 * as one. */
	struct setting_list variables;
	struct strings origins; /* of the draft's new rules */
};

/* Runs after all other rules were added. */
MUST_CHECK int references_follow(struct references *references, struct draft *draft,
				 const struct active_settings *active,
				 const struct git_settings *git, const char *search_path,
				 struct error *err);
/* A resume keeps the rules, so it must know their files although nothing names them any more. */
void references_recall(struct references *references, const struct strings *remembered);
void references_remember(const struct references *references, struct strings *remembered);
void references_cleanup(struct references *references);

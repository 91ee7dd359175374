/* What the files of sensitive/ share. */
#pragma once

#include "base/text.h"
#include "changes/changes.h"

#define AGENT "agent settings"
#define GIT_CONFIG "git config"
#define GIT_HOOK "git hook"

/* Some files run something only by a part of their content. */
enum content_test {
	TEST_NONE,
	TEST_CODEX_CONFIG,
	TEST_ENV_FILE,
	TEST_HG_CONFIG,
	TEST_PACKAGE_HOOKS,
};

struct path_verdict {
	const char *reason; /* NULL if the path is not sensitive */
	enum content_test test;
};

/* A path in a work tree or the home, as a change or a commit would alter it. */
struct subject {
	const char *path;
	uint32_t old_mode, new_mode;
};

enum {
	TESTED_LIMIT = 1 << 20 /* a larger file is sensitive without the test */
};

/* contents.c: whether the two sides differ in what matters. */
bool content_test_finds(enum content_test test, const struct bytes *before,
			const struct bytes *after);

/* places.c: by the table of names, and by the session's rules. */
struct path_verdict places_judge(const struct changes *changes, const struct subject *subject);
/* places.c: the patterns of that table, one by one; NULL past the last. */
const char *places_pattern_at(size_t index);
/* places.c: whether it is part of an installed package or environment. */
bool places_is_installed(const char *path);

/* git_dirs.c: for a change in what git would take for its directory, or to a .git file. */
const char *git_dirs_judge(struct changes *changes, struct change *change);

/* git_config.c: adds the entries ("KEY\nVALUE") of one side. Gives -1 if git cannot parse it. */
MUST_CHECK int git_config_read(const struct changes *changes, const struct change *change,
			       enum side side, struct strings *entries);
/* git_config.c: gives why the change needs a yes. If it needs none, it adds the keys that may
 * surprise. */
const char *git_config_judge(const struct changes *changes, const struct change *change,
			     struct strings *surprises);

/* known.c: takes back the verdict on what the user's own branches have already. */
MUST_CHECK int known_waive(struct changes *changes, struct error *err);

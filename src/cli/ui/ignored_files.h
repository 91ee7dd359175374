/* What a commit does with the files that git ignores, and what it says of them. */
#pragma once

#include "changes/ignored_part.h"
#include "commit/commit.h"
#include "config/settings.h"

enum on_ignored {
	IGNORED_TAKE,
	IGNORED_LEAVE,
	IGNORED_DROP
};

/* The ignored files of one commit. */
struct ignored_files {
	enum on_ignored choice;
	struct selection part; /* empty if they are taken */
	struct ignored_brief brief;
	bool is_all_that_stays;
};

/* By the flags, or else the config. */
enum on_ignored ignored_files_choice(const struct settings *settings);
/* The flag that makes this choice whatever the config says, as advice_add_word would add it. */
const char *ignored_files_flag(const struct settings *settings, enum on_ignored choice);

/* The PATH arguments of a commit may ask for some. */
void ignored_files_find(struct ignored_files *ignored, const struct settings *settings,
			const struct selection *selection, enum on_ignored choice);
/* If they are dropped and nothing else stays, the commit ends the session, and undo has them. */
void ignored_files_fit_plan(struct ignored_files *ignored, struct commit_plan *plan);
/* For a dry run: "drop", "leave", or NULL if the change is none of them. */
const char *ignored_files_action(const struct ignored_files *ignored, const struct change *change);
/* After the commit, under its lock: drops what is still to be dropped, and says what became of
 * them. */
MUST_CHECK int ignored_files_finish(const struct ignored_files *ignored,
				    const struct settings *settings, struct session *session,
				    struct error *err);
void ignored_files_cleanup(struct ignored_files *ignored);

/* The options of a run, as flags and config give them. The option table is in options.c. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

enum ending {
	END_ASK,
	END_COMMIT,
	END_DISCARD,
	END_KEEP
};

enum on_sensitive {
	SENSITIVE_REFUSE,
	SENSITIVE_ALLOW,
	SENSITIVE_SKIP
};

enum on_conflict {
	CONFLICT_REFUSE,
	CONFLICT_TAKE_HOST,
	CONFLICT_TAKE_SESSION,
	CONFLICT_WRITE_MARKERS
};

enum on_rejected {
	REJECTED_ASK,
	REJECTED_TAKE_FILES,
	REJECTED_TAKE_BOTH
};

enum word_diff {
	WORD_DIFF_NONE,
	WORD_DIFF_PLAIN,
	WORD_DIFF_COLOR,
	WORD_DIFF_PORCELAIN
};

enum color_choice {
	COLOR_AUTO,
	COLOR_ALWAYS,
	COLOR_NEVER
};

/* Each option names the verbs that take it. */
enum verb_mask {
	VERB_RUN = 1 << 0,
	VERB_RESUME = 1 << 1,
	VERB_LIST = 1 << 2,
	VERB_STATUS = 1 << 3,
	VERB_DIFF = 1 << 4,
	VERB_REVIEW = 1 << 5,
	VERB_COMMIT = 1 << 6,
	VERB_DISCARD = 1 << 7,
	VERB_UNDO = 1 << 8,
	VERB_GC = 1 << 9,
	VERB_DOCTOR = 1 << 10,
	VERB_EXEC = 1 << 11,
	VERB_EXPORT = 1 << 12,
	VERB_IMPORT = 1 << 13,
	VERB_POLICY = 1 << 14,
	VERB_TRUST = 1 << 15,
	VERB_ALLOW = 1 << 16,
	VERB_SSH_CONFIG = 1 << 17,
	VERB_LOG = 1 << 18,
	VERB_CHECKPOINT = 1 << 19,
	VERB_REWIND = 1 << 20,
	VERB_FORK = 1 << 21,
};

/* One option that shapes the sandbox (ro, env, net, profile...), in the order given. */
struct setting {
	const char *key; /* its long name, from the option table */
	char *value;
	char *origin; /* "command line", or a file and line */
	bool is_flag;
	bool only_narrows; /* from .ephemeral.conf, and in force without the user's approval */
	/* The section that it stood in, which limits where it applies; else NULL. */
	char *profile, *workspace;
};

struct setting_list {
	struct setting *items;
	size_t count, capacity;
};

struct settings {
	enum verb_mask verb;
	enum ending ending;
	bool fail_on_change;
	char *report;	 /* absolute */
	char *output;	 /* the archive of export and --export, as given; "-" is standard output */
	bool export_all; /* the archive holds what git ignores too */
	char *prompt;	 /* resume: what the agent is told first */
	uint64_t max_size; /* of an import, unpacked; 0: the default */
	char *name;
	char *from;	       /* the REF that a frozen session starts from */
	char *workspace;       /* as given with --workspace, or NULL */
	char *state_dir;       /* absolute and always set, once settings_load has run */
	char *usual_state_dir; /* the default, if the user named none; a spare may stand in */
	bool names_state_dir; /* a flag or the variable chose another than the config or the default
			       */
	char *config_dir;
	int64_t timeout; /* nanoseconds; 0: none */
	bool adopt;
	bool sudo;
	bool with_keys;
	uint64_t max_procs, max_disk, max_memory, max_cpus; /* 0: no limit */
	bool no_rename_helper, no_watch, no_signing, no_checkpoints, trace;
	bool quiet;
	bool help;
	bool throwaway; /* resume: on a layer of its own, which is discarded */
	bool is_visit;	/* resume: only to hold the session open; see session/visit.h */
	bool connect;	/* ssh-config: be the stanza's ProxyCommand */

	bool all, json, stat, base, commits, exit_code;
	bool ignore_all_space;
	char *unified; /* a whole number, or NULL for the default */
	enum word_diff word_diff;
	char *tool;
	char *check; /* status: a command for the shell */
	enum color_choice color;

	bool dry_run;
	bool revoke, always;
	bool forget;
	bool no_ignored, drop_ignored, with_ignored;
	char *expect;
	enum on_sensitive on_sensitive;
	enum on_conflict on_conflict;
	enum on_rejected on_rejected;
	char *branch, *message;

	int64_t undo_age;   /* undo-age: nanoseconds for which a commit can be undone; 7 days */
	uint64_t undo_size; /* undo-size: bytes for all held sessions together; 5 GiB */
	int64_t kept_age;   /* gc --kept AGE: also remove kept sessions this old; -1: never */

	struct setting_list sandbox; /* those of the config, then the flags */
	struct setting_list stored; /* all others that were applied to the fields above, in order */

	struct strings operands; /* the words before "--" that are no options: SESSION */
	struct strings rest;	 /* COMMAND, or the PATHs after "--" */
	bool has_separator;	 /* there was a "--" */
};

/*
 * Reads args (the words after the verb, ending with NULL), then the environment and the user's
 * config for what the flags left open. For run and policy the first word that is no option starts
 * the command; for the others, options and operands mix until "--".
 */
MUST_CHECK int settings_load(struct settings *settings, enum verb_mask verb, char *const *args,
			     struct error *err);
/*
 * The options that the end of a run obeys, as lines for its record: "--KEY=VALUE" for a flag, and
 * "KEY=VALUE" for a key of the config. So no later change to a file can alter that end.
 */
void settings_save_ending(const struct settings *settings, struct strings *lines);
/* Begins settings that read no flag and no config, for settings_restore_ending. */
void settings_begin(struct settings *settings, enum verb_mask verb);
MUST_CHECK int settings_restore_ending(struct settings *settings, const struct strings *lines,
				       struct error *err);
/* Whether the option was on the command line. */
bool settings_has_flag(const struct settings *settings, const char *name);
/* Whether the run is to end with questions, and somebody is there to answer them. */
bool settings_can_prompt(const struct settings *settings);
void settings_cleanup(struct settings *settings);

#include "config/options.h"

#include <string.h>

#include "config/expand.h"
#include "config/network_options.h"
#include "config/values.h"

#define EVERY_VERB (~0U)
#define RUNS (VERB_RUN | VERB_RESUME)
#define COMMITS (RUNS | VERB_COMMIT)
#define PRINTS_IN_COLOR (RUNS | VERB_STATUS | VERB_DIFF | VERB_REVIEW | VERB_IMPORT)
#define SETS(kind_name, member)                                                                    \
	.kind = OPTION_##kind_name, .field = offsetof(struct settings, member)
/* A flag of run, resume and policy that is also a key of the config and of a project's file. */
#define SHAPES_RUN .verbs = RUNS | VERB_POLICY, .in_config = true, .in_project = true
#define SHAPES_SANDBOX SHAPES_RUN, .kind = OPTION_SANDBOX

/* A key of the config and of profiles, and no flag. */
#define IN_FILES .in_config = true, .in_project = true, .kind = OPTION_SANDBOX

/* Nothing that commits or discards may come from a file: the user says that each time. */
static const struct option options[] = {
	{"commit", .verbs = RUNS, SETS(CONSTANT, ending), .value = END_COMMIT,
	 .heading = "How the run ends",
	 .help = "commit the session at the end, if the command exits 0"},
	{"discard", .verbs = RUNS, SETS(CONSTANT, ending), .value = END_DISCARD,
	 .help = "discard the session at the end"},
	{"keep", .verbs = RUNS, SETS(CONSTANT, ending), .value = END_KEEP,
	 .help = "keep the session for later, without asking"},
	{"fail-on-change", .verbs = RUNS, SETS(SWITCH, fail_on_change),
	 .help = "exit 123 if the command changed files that git does not ignore"},
	{"report", "FILE", .verbs = RUNS, SETS(PATH, report),
	 .help = "write the changes and the exit status as JSON"},
	{"export", "FILE", .verbs = RUNS, SETS(TEXT, output),
	 .help = "write the changes as an archive"},
	{"all", .verbs = RUNS | VERB_EXPORT, SETS(SWITCH, export_all),
	 .help = "also put the files that git ignores into the archive"},
	{"prompt", "TEXT", .verbs = VERB_RESUME, SETS(TEXT, prompt), .heading = "The session",
	 .help = "go on with the agent's conversation, and say this"},
	{"throwaway", .verbs = VERB_RESUME, SETS(SWITCH, throwaway),
	 .help = "drop what this run writes; the session stays as it is"},
	{"name", "NAME", .verbs = VERB_RUN | VERB_IMPORT | VERB_FORK, SETS(TEXT, name),
	 .help = "name the session"},
	{"from", "REF", .verbs = VERB_RUN, SETS(TEXT, from),
	 .help = "start from that commit, and not from your working files"},
	{"timeout", "TIME", SHAPES_RUN, SETS(DURATION, timeout), .heading = "Limits",
	 .help = "end the command after TIME (90s, 30m, 2h)"},
	{"max-procs", "N", SHAPES_RUN, SETS(COUNT, max_procs),
	 .help = "end the command if it has more than N processes and threads"},
	{"max-disk", "SIZE", SHAPES_RUN, SETS(SIZE, max_disk),
	 .help = "end the command if it writes more than SIZE (500M, 5G)"},
	{"max-memory", "SIZE", SHAPES_RUN, SETS(SIZE, max_memory), .least = "16M",
	 .help = "end the command if it uses more memory than SIZE (500M, 8G)"},
	{"max-cpus", "N", SHAPES_RUN, SETS(COUNT, max_cpus), .least = "1",
	 .help = "let the command use only N processors"},
	{"no-rename-helper", SHAPES_RUN, SETS(SWITCH, no_rename_helper), .heading = "Helpers",
	 .help = "let renames of existing directories fail with EXDEV"},
	{"no-watch", SHAPES_RUN, SETS(SWITCH, no_watch),
	 .help = "do not show the command what you save during the run"},
	{"no-signing", SHAPES_RUN, SETS(SWITCH, no_signing),
	 .help = "leave git's commits inside unsigned, without a notice"},
	{"no-checkpoints", SHAPES_RUN, SETS(SWITCH, no_checkpoints),
	 .help = "make no checkpoint before a turn or a resumed run"},
	{"trace", .verbs = RUNS, SETS(SWITCH, trace),
	 .help = "list the paths that the command looked for and was not shown"},

	{"cow", "PATH", SHAPES_SANDBOX, .heading = "What the command sees",
	 .help = "show PATH writable, and review its changes"},
	{"scratch", "PATH", SHAPES_SANDBOX, .help = "show PATH writable, and drop its changes"},
	{"ro", "PATH", SHAPES_SANDBOX, .help = "show PATH read-only"},
	{"rw", "PATH", SHAPES_SANDBOX, .help = "let the command write to the real PATH"},
	{"hide", "PATH", SHAPES_SANDBOX, .help = "do not show PATH"},
	{"private", "DIR", SHAPES_SANDBOX, .help = "show DIR empty and writable, and drop it"},
	{"history", "PATTERN", SHAPES_SANDBOX,
	 .help = "save new and appended files that match, even on discard"},
	{"login", "PATH", SHAPES_SANDBOX, .help = "save this credential file, even on discard"},
	{"with-secrets", "FILE", SHAPES_SANDBOX,
	 .help = "show this file of settings whole, with its secrets"},
	{"without-secrets", "FILE", IN_FILES, .help = "show FILE as a copy without its secrets"},
	{"without-other-projects", "FILE", IN_FILES,
	 .help = "show FILE with only this project's entry"},
	{"follow", "PATH", IN_FILES,
	 .help = "show the scripts and imports that a shown file names"},
	{"instructions", "NAME", IN_FILES,
	 .help = "show the files of this name above the workspace, with their imports"},
	{"ro-above", "NAME", IN_FILES,
	 .help = "show the files of this name above the workspace, read-only"},
	{"bookkeeping", "PATTERN", IN_FILES,
	 .help = "drop what has such a name at the top of an agent's directory"},
	{"site-policy", "FILE", IN_FILES,
	 .help = "say that the agent will pass over FILE, which it wants to be root's"},
	{"turn-hooks", "AGENT:PATH", IN_FILES,
	 .help = "show that agent the hooks for checkpoints at PATH"},
	{"sudo", SHAPES_RUN, SETS(SWITCH, sudo),
	 .help = "let sudo install system packages, inside only"},
	{"live", .verbs = RUNS | VERB_POLICY, .unlisted = VERB_RESUME, .kind = OPTION_SANDBOX,
	 .help = "let the command write to the real workspace"},
	{"adopt", SHAPES_RUN, SETS(SWITCH, adopt),
	 .help = "make files of other owners and groups editable"},
	{"profile", "NAME", SHAPES_SANDBOX, .help = "add a profile's rules"},
	{"hostname", "NAME", SHAPES_SANDBOX,
	 .help = "the host name inside (default: ephemeral); host: the real one"},
	{"env", "NAME[=VALUE]", SHAPES_SANDBOX, .heading = "Variables and keys",
	 .help = "pass a variable on, or set it"},
	{"env-without-secrets", "PATTERN", IN_FILES,
	 .help = "pass these variables on, without the secrets in them"},
	{"no-env", "PATTERN", IN_FILES, .help = "pass these variables on only if env names them"},
	{"env-file", "FILE", SHAPES_SANDBOX,
	 .help = "set the variables that FILE lists as NAME=VALUE"},
	{"secret", "NAME@HOST[:PORT]", SHAPES_SANDBOX,
	 .help = "let the command use a variable's value at that host, and never read it"},
	{"agent-key", "NAME[@HOST]", IN_FILES,
	 .help = "keep this key out of the sandbox, for that host and your base URLs"},
	{"with-keys", SHAPES_RUN, SETS(SWITCH, with_keys),
	 .help = "give the agent its real API key, and no placeholder"},
	{"net", "host|none|allow|public", SHAPES_SANDBOX, .heading = "The network",
	 .help = "the host's network, none, listed hosts, or public ones (default)"},
	{"allow-host", "HOST[:PORT]", SHAPES_SANDBOX,
	 .help = "admit a host, *.suffix or @set; implies --net allow"},
	{"hosts-from", "NAME_OR_FILE", IN_FILES,
	 .help = "admit the servers that a variable or a file names"},
	{"host-port", "N", SHAPES_SANDBOX, .help = "let the command reach this port of the host's"},
	{"publish", "N", SHAPES_SANDBOX,
	 .help = "publish this port of the command's from the start; none: publish only the ports "
		 "given"},

	{"all", .verbs = VERB_LIST, SETS(SWITCH, all),
	 .help = "add the committed and discarded sessions that can be undone"},
	{"all", .verbs = VERB_STATUS, SETS(SWITCH, all), .help = "list every file, however many"},
	{"all", .verbs = VERB_DIFF, SETS(SWITCH, all), .help = "add the files that git ignores"},
	{"all", .verbs = VERB_DISCARD, SETS(SWITCH, all),
	 .help = "drop every kept session of this workspace"},
	{"forget", .verbs = VERB_DISCARD, SETS(SWITCH, forget),
	 .help = "also remove the undo records of its commits"},
	{"json", .verbs = VERB_LIST | VERB_STATUS | VERB_DIFF | VERB_LOG, SETS(SWITCH, json),
	 .help = "print JSON"},
	{"check", "CMD", .verbs = VERB_STATUS, SETS(TEXT, check),
	 .help = "run CMD in a throwaway copy of each session, and show its status and time"},
	{"stat", .verbs = VERB_DIFF, SETS(SWITCH, stat),
	 .help = "print line counts, not the patch"},
	{"base", .verbs = VERB_DIFF, SETS(SWITCH, base),
	 .help = "compare with the commit of --from, and not with your files"},
	{"commits", .verbs = VERB_DIFF, SETS(SWITCH, commits),
	 .help = "show each new commit with its patch, and what is only staged"},
	{"ignore-all-space", .verbs = VERB_DIFF, SETS(SWITCH, ignore_all_space),
	 .help = "pass over changes in white space"},
	{"unified", "N", .verbs = VERB_DIFF, SETS(TEXT, unified),
	 .help = "show N lines around each change (default: 3)"},
	{"word-diff", "none|plain|color|porcelain", "plain", VERB_DIFF, SETS(CHOICE, word_diff),
	 .help = "show the words that changed, and not whole lines"},
	{"tool", "CMD", .verbs = VERB_DIFF, SETS(TEXT, tool),
	 .help = "run CMD on a tree of the old files and one of the new"},
	{"exit-code", .verbs = VERB_DIFF, SETS(SWITCH, exit_code),
	 .help = "exit 1 if there are changes"},
	{"output", "FILE", .verbs = VERB_EXPORT, SETS(TEXT, output),
	 .help = "the archive to write: .tar, .tar.gz, .tar.zst..., or -"},
	{"max-size", "SIZE", .verbs = VERB_IMPORT, SETS(SIZE, max_size),
	 .help = "refuse an archive that unpacks to more (default: 4G)"},

	{"dry-run", .verbs = VERB_COMMIT | VERB_GC | VERB_TRUST, SETS(SWITCH, dry_run),
	 .heading = "The commit at the end", .help = "say what would be done, and do nothing"},
	{"expect", "DIGEST", .verbs = VERB_COMMIT, SETS(TEXT, expect),
	 .help = "refuse unless the changes are those that were reviewed"},
	{"branch", "NAME", .verbs = VERB_COMMIT, SETS(TEXT, branch),
	 .help = "put the work on a branch, and leave your files alone"},
	{"message", "TEXT", .verbs = VERB_COMMIT, SETS(TEXT, message),
	 .help = "with --branch: the message for what was left uncommitted"},
	{"message", "LABEL", .verbs = VERB_CHECKPOINT, SETS(TEXT, message),
	 .help = "its label in ephemeral log"},
	{"allow-sensitive", .verbs = COMMITS, SETS(CONSTANT, on_sensitive),
	 .value = SENSITIVE_ALLOW, .help = "also commit changes that run later on this machine"},
	{"skip-sensitive", .verbs = COMMITS, SETS(CONSTANT, on_sensitive), .value = SENSITIVE_SKIP,
	 .help = "commit the rest, and leave those changes in the session"},
	{"no-ignored", .verbs = COMMITS, .in_config = true, SETS(SWITCH, no_ignored),
	 .help = "leave the files that git ignores in the session"},
	{"drop-ignored", .verbs = COMMITS, SETS(SWITCH, drop_ignored),
	 .help = "commit all but the files that git ignores, and drop those"},
	{"with-ignored", .verbs = COMMITS, SETS(SWITCH, with_ignored),
	 .help = "commit the files that git ignores, whatever the config says"},
	{"on-conflict", "refuse|host|session|markers", .verbs = COMMITS, SETS(CHOICE, on_conflict),
	 .help = "which side wins where both changed a path"},
	{"on-conflict", "refuse|host|session", .verbs = VERB_UNDO, SETS(CHOICE, on_conflict),
	 .help = "keep your later edits (host), or replace them with the old version (session)"},
	{"on-rejected", "refuse|files|both", .verbs = COMMITS, SETS(CHOICE, on_rejected),
	 .help = "what to take if git's commits hold a file that you discarded"},
	{"undo-age", "TIME", .verbs = COMMITS | VERB_GC, .in_config = true,
	 SETS(DURATION, undo_age), .help = "how long a commit can be undone (default: 7d)"},
	{"undo-size", "SIZE", .verbs = COMMITS | VERB_GC, .in_config = true, SETS(SIZE, undo_size),
	 .help = "disk space for undoing (default: 5G)"},
	{"kept", "AGE", .verbs = VERB_GC, SETS(DURATION, kept_age),
	 .help = "also remove kept sessions older than AGE"},
	{"revoke", .verbs = VERB_TRUST, SETS(SWITCH, revoke), .help = "take the approval back"},
	{"connect", .verbs = VERB_SSH_CONFIG, SETS(SWITCH, connect),
	 .help = "serve one connection; the printed lines have ssh run this"},
	{"always", .verbs = VERB_ALLOW, SETS(SWITCH, always),
	 .help = "for every run in this workspace, from now on"},
	{"revoke", .verbs = VERB_ALLOW, SETS(SWITCH, revoke), .help = "close that host again"},

	{"workspace", "DIR", .verbs = VERB_LIST | VERB_GC, SETS(PATH, workspace),
	 .heading = "General", .help = "only the sessions of this project"},
	{"workspace", "DIR", .verbs = EVERY_VERB & ~(VERB_LIST | VERB_GC | VERB_DOCTOR),
	 SETS(PATH, workspace), .help = "the project (default: the git top level, else here)"},
	{"all", .verbs = VERB_POLICY, SETS(SWITCH, all),
	 .help = "add the default rules for paths that do not exist"},
	{"state-dir", "DIR", .verbs = EVERY_VERB & ~VERB_TRUST, .in_config = true,
	 SETS(PATH, state_dir), .help = "where sessions are stored"},
	{"color", "auto|always|never", "always", EVERY_VERB, .in_config = true, SETS(CHOICE, color),
	 .unlisted = ~PRINTS_IN_COLOR, .help = "when to use colour"},
	{"quiet", .verbs = EVERY_VERB, .in_config = true, SETS(SWITCH, quiet),
	 .unlisted = VERB_LIST | VERB_POLICY, .help = "say only what went wrong"},
	{"help", .verbs = EVERY_VERB, SETS(SWITCH, help), .help = "print this help"},
};

const struct option *option_at(size_t index)
{
	return index < LENGTH(options) ? &options[index] : NULL;
}

static const struct {
	const char *short_form, *long_form;
} short_forms[] = {
	{"-h", "--help"},  {"-m", "--message"}, {"-o", "--output"},
	{"-q", "--quiet"}, {"-U", "--unified"}, {"-w", "--ignore-all-space"},
};

const char *option_long_form(const char *word)
{
	for (size_t i = 0; i < LENGTH(short_forms); i++)
		if (text_equal(word, short_forms[i].short_form))
			return short_forms[i].long_form;
	return word;
}

const char *option_short_form(const struct option *option)
{
	for (size_t i = 0; i < LENGTH(short_forms); i++)
		if (text_equal(option->name, text_after(short_forms[i].long_form, "--")))
			return short_forms[i].short_form;
	return NULL;
}

bool option_is_listed(const struct option *option, unsigned verb)
{
	return option->verbs & ~option->unlisted & verb;
}

const struct option *option_find(const char *name)
{
	for (size_t i = 0; i < LENGTH(options); i++)
		if (text_equal(options[i].name, name))
			return &options[i];
	return NULL;
}

const struct option *option_of_verb(const char *name, unsigned verb)
{
	for (size_t i = 0; i < LENGTH(options); i++)
		if ((options[i].verbs & verb) && text_equal(options[i].name, name))
			return &options[i];
	return NULL;
}

bool option_shapes_commit(const struct option *option)
{
	/* Even status takes those that nearly every verb takes, such as --quiet. */
	bool is_general = option->verbs & VERB_STATUS;

	return (option->verbs & COMMITS) == COMMITS && !is_general;
}

/*
 * Counts two for each wrong letter. The start of a name (--time) is as near as one wrong letter,
 * and the start of a later word in it (--memory, --cpu) comes next, and then a
 * name with more letters after it (--network).
 */
static size_t distance_to(const struct option *option, const char *typed)
{
	AUTO(mem) char *later_word = text_format("-%s", typed);
	size_t by_letters = 2 * value_distance(typed, option->name);

	if (strlen(typed) <= 2 || by_letters <= 2)
		return by_letters;
	if (text_after(option->name, typed))
		return 2;
	if (strstr(option->name, later_word))
		return 3;
	if (strlen(option->name) > 2 && text_after(typed, option->name))
		return 4;
	return by_letters;
}

const char *option_nearest(const char *name, unsigned verb)
{
	size_t best = 2 * (strlen(name) / 3 + 2);
	const char *nearest = NULL;

	for (size_t i = 0; i < LENGTH(options); i++) {
		const struct option *option = &options[i];
		size_t distance = distance_to(option, name);

		if ((verb ? option_is_listed(option, verb) : option->in_config) &&
		    distance < best) {
			best = distance;
			nearest = option->name;
		}
	}
	return nearest;
}

static bool lifts_limit(const struct option *option, const char *value)
{
	return option->least && value_is_among(value, "none");
}

static bool is_too_small(const struct option *option, const char *value)
{
	uint64_t least, amount;

	return option->least && value_size(option->least, &least) && value_size(value, &amount) &&
	       amount < least;
}

int option_check(const struct option *option, const char *value, struct error *err)
{
	if (!option->argument)
		return !value || value_boolean(value, &(bool){false})
			       ? 0
			       : error_set(err, "\"%s\" is neither true nor false", value);
	if (!value || !*value)
		return error_set(err, "needs a value: %s", option->argument);
	if (lifts_limit(option, value))
		return 0;
	if (strchr(option->argument, '|') && !value_choice(value, option->argument, &(int){0}))
		return error_set(err, "\"%s\" is not one of %s", value, option->argument);
	if (option->kind == OPTION_DURATION && !value_duration(value, &(int64_t){0}))
		return error_set(err, "\"%s\" is not a time such as 90s, 30m, 2h or 7d", value);
	if (option->kind == OPTION_SIZE && !value_size(value, &(uint64_t){0}))
		return error_set(err, "\"%s\" is not a size such as 500M or 5G", value);
	if ((option->kind == OPTION_COUNT || text_equal(option->name, "unified")) &&
	    !value_count(value, &(uint64_t){0}))
		return error_set(err, "\"%s\" is not a whole number", value);
	if (is_too_small(option, value))
		return error_set(
			err,
			"\"%s\" is too little to run with: give at least %s, or none for no limit",
			value, option->least);
	if (text_equal(option->name, "hostname") && !value_is_hostname(value))
		return error_set(err, "\"%s\" is not a host name", value);
	if (text_equal(option->name, "env") && !value_is_variable(value))
		return error_set(err, "\"%.*s\" is not NAME, NAME=VALUE or PREFIX*",
				 (int)strcspn(value, "="), value);
	return network_check(option->name, value, err);
}

int option_store(const struct option *option, const char *value, struct settings *settings,
		 struct error *err)
{
	void *field = (char *)settings + option->field;

	if (lifts_limit(option, value))
		value = "0";
	switch (option->kind) {
	case OPTION_SWITCH:
		value_boolean(value ? value : "true", field);
		return 0;
	case OPTION_CONSTANT:
		*(int *)field = option->value;
		return 0;
	case OPTION_CHOICE:
		value_choice(value, option->argument, field);
		return 0;
	case OPTION_DURATION:
		value_duration(value, field);
		return 0;
	case OPTION_SIZE:
		value_size(value, field);
		return 0;
	case OPTION_COUNT:
		value_count(value, field);
		return 0;
	default:
		mem_cleanup(field);
		*(char **)field = option->kind == OPTION_PATH ? expand_flag_path(value, err)
							      : text_copy(value);
		return *(char **)field ? 0 : -1;
	}
}

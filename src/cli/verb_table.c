#include "cli/verb_table.h"

#include <string.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/lock.h"
#include "cli/ui/output.h"
#include "cli/ui/progress.h"
#include "config/option_help.h"
#include "config/values.h"
#include "run/state_dir.h"
#include "sandbox/remedy.h"

/*
 * The table is compiled into both programs, and each has the functions of its own verbs. A verb
 * that reads changes needs libgit2, and so goes into ephemeral-verbs.
 */
#ifdef VERBS_PROGRAM
#define IN_LAUNCHER(function) NULL
#define IN_VERBS_PROGRAM(function) function
#else
#define IN_LAUNCHER(function) function
#define IN_VERBS_PROGRAM(function) NULL
#endif

static const struct verb verbs[] = {
	{"run", VERB_RUN, IN_LAUNCHER(verb_run), "[OPTIONS] [--] [COMMAND [ARG...]]",
	 "run a command (or your shell) on a copy-on-write workspace",
	 .examples = {{"claude", "run an agent, then decide"},
		      {"--from main --name cart claude", "start from a clean commit"},
		      {"--net allow claude", "let it reach only its own API"},
		      {"--ro ~/notes claude", "show it one more directory"},
		      {"--discard make test", "run a command, and keep nothing"}}},
	{"list", VERB_LIST, IN_VERBS_PROGRAM(verb_list), "[OPTIONS]",
	 "list the running and kept sessions",
	 .examples = {{"list", "the sessions of all projects"},
		      {"list --workspace .", "those of this one"}}},
	{"status", VERB_STATUS, IN_VERBS_PROGRAM(verb_status),
	 "[SESSION[@N]...] [OPTIONS] [-- PATH...]",
	 "show what a session changed, or several side by side",
	 .examples = {{"status", "what this project's session holds"},
		      {"status -- src", "only one directory"},
		      {"status a b --check 'npm test'", "compare two, and test each"}}},
	{"diff", VERB_DIFF, IN_VERBS_PROGRAM(verb_diff),
	 "[SESSION[@N] [SESSION[@N]]] [OPTIONS] [-- PATH...]",
	 "show the changes as a patch, or what differs between two",
	 .examples = {{"diff", "the changes, as a patch"},
		      {"diff -- src/cart.ts", "one file"},
		      {"diff --commits", "the agent's git commits"},
		      {"diff @1 @2", "the work of one turn"}}},
	{"review", VERB_REVIEW, IN_VERBS_PROGRAM(verb_review), "[SESSION]",
	 "take or leave files and hunks, then commit",
	 .examples = {{"review", "open it; ? lists the keys"},
		      {"review brisk-otter", "that session"}}},
	{"commit", VERB_COMMIT, IN_VERBS_PROGRAM(verb_commit), "[SESSION] [OPTIONS] [-- PATH...]",
	 "write the changes to the real files",
	 .examples = {{"commit", "take all of this project's session"},
		      {"commit -- src/cart.ts", "take one file, and keep the rest"},
		      {"commit --no-ignored", "leave what git ignores"},
		      {"commit --branch cart", "make a git branch instead"}}},
	{"discard", VERB_DISCARD, IN_VERBS_PROGRAM(verb_discard),
	 "[SESSION...] [OPTIONS] [-- PATH...]", "drop a session, or some changes",
	 .examples = {{"discard", "drop the whole session, for good"},
		      {"discard -- src/cart.ts", "drop the change to one file"}}},
	{"undo", VERB_UNDO, IN_VERBS_PROGRAM(verb_undo), "[SESSION] [OPTIONS] [-- PATH...]",
	 "take back a commit, or a discard made at the prompt",
	 .examples = {{"undo", "take back the latest commit"},
		      {"undo -- src/cart.ts", "only for one file"}}},
	{"resume", VERB_RESUME, IN_LAUNCHER(verb_resume), "[SESSION] [OPTIONS] [-- COMMAND...]",
	 "do more work in a session",
	 .examples = {{"resume", "open the agent's conversation again"},
		      {"resume --prompt 'Add tests'", "give it the next prompt"},
		      {"resume --throwaway -- npm test", "try the work, and change nothing"}}},
	{"log", VERB_LOG, IN_VERBS_PROGRAM(verb_log), "[SESSION] [--json]",
	 "list a session's checkpoints",
	 .examples = {{"log", "the turns of this project's session"}}},
	{"checkpoint", VERB_CHECKPOINT, IN_LAUNCHER(verb_checkpoint), "[SESSION] [-m LABEL]",
	 "make a checkpoint now, and print its number",
	 .examples = {{"checkpoint -m 'tests pass'", "mark a state to come back to"}}},
	{"rewind", VERB_REWIND, IN_LAUNCHER(verb_rewind), "[SESSION][@N] [-- PATH...]",
	 "put a session back to a checkpoint, or to before its latest turn",
	 .examples = {{"rewind", "take back the latest turn"},
		      {"rewind @2", "go back to checkpoint 2"},
		      {"rewind @2 -- src", "only for one directory"}}},
	{"fork", VERB_FORK, IN_VERBS_PROGRAM(verb_fork), "[SESSION][@N] [--name NAME]",
	 "make an independent session from a session or a checkpoint",
	 .examples = {{"fork --name other", "copy this project's session"},
		      {"fork @2", "copy it as it was at checkpoint 2"}}},
	{"exec", VERB_EXEC, IN_LAUNCHER(verb_exec), "[SESSION] [-- COMMAND...]",
	 "run a second command in a running session",
	 .examples = {{"exec", "open your shell beside the agent"},
		      {"exec -- npm test", "run the tests on its files"}}},
	{"ssh-config", VERB_SSH_CONFIG, IN_LAUNCHER(verb_ssh_config), "[SESSION]",
	 "print the lines with which ssh, and so an editor, opens a session",
	 .examples = {{"ssh-config cart", "then: ssh ephemeral-cart"}}},
	{"allow", VERB_ALLOW, IN_VERBS_PROGRAM(verb_allow), "[SESSION] HOST[:PORT] [--always]",
	 "let a session reach a local service, or another host",
	 .examples = {{"allow localhost:5432", "let this session use your database"},
		      {"allow localhost:5432 --always", "and every later one here"}}},
	{"export", VERB_EXPORT, IN_VERBS_PROGRAM(verb_export), "[SESSION[@N]] -o FILE",
	 "write a session's changes as an archive",
	 .examples = {{"export -o fix.tar.zst", "pack this project's session"}}},
	{"import", VERB_IMPORT, IN_VERBS_PROGRAM(verb_import), "FILE [--name NAME]",
	 "make a kept session from an archive",
	 .examples = {{"import fix.tar.zst", "then review it like any session"}}},
	{"policy", VERB_POLICY, IN_LAUNCHER(verb_policy), "[OPTIONS] [--] [COMMAND [ARG...]]",
	 "show what a command would see, and why",
	 .examples = {{"policy claude", "its files, variables and hosts"},
		      {"policy --ro ~/notes claude", "the same, with one more rule"}}},
	{"trust", VERB_TRUST, IN_VERBS_PROGRAM(verb_trust), "[OPTIONS]",
	 "approve the workspace's .ephemeral.conf, and the hosts that its files name",
	 .examples = {{"trust", "read the lines, and approve them"},
		      {"trust --revoke", "take the approval back"}}},
	{"gc", VERB_GC, IN_VERBS_PROGRAM(verb_gc), "[OPTIONS]",
	 "remove the undo records that have expired",
	 .examples = {{"gc --dry-run", "see how much room it would free"},
		      {"gc --kept 30d", "also remove old kept sessions"}}},
	{"doctor", VERB_DOCTOR, IN_VERBS_PROGRAM(verb_doctor), "[OPTIONS]",
	 "try a real session, and say how to fix what fails",
	 .examples = {{"doctor", "find out why a run does not start"}}},
};

const struct verb *verbs_at(size_t index)
{
	return index < LENGTH(verbs) ? &verbs[index] : NULL;
}

const struct verb *verbs_find(const char *word)
{
	for (size_t i = 0; i < LENGTH(verbs); i++)
		if (text_equal(word, verbs[i].name))
			return &verbs[i];
	return NULL;
}

const struct verb *verbs_with_mask(enum verb_mask mask)
{
	for (size_t i = 0; i < LENGTH(verbs); i++)
		if (verbs[i].mask == mask)
			return &verbs[i];
	return NULL;
}

static void print_examples(const struct verb_example *examples)
{
	puts("Examples:");
	for (size_t i = 0; i < VERB_EXAMPLES && examples[i].words; i++)
		printf("  ephemeral %-30s  %s\n", examples[i].words, examples[i].effect);
}

/* With the shell's next prompt, this fits 24 lines. */
void verbs_print_overview(void)
{
	static const struct verb_example examples[VERB_EXAMPLES] = {
		{"claude", "run an agent on an overlay"},
		{"review", "read its changes, and choose"},
		{"commit", "write them to your real files"},
		{"resume --prompt 'Add tests'", "go on with the same session"},
		{"--discard make test", "run a command, and keep nothing"},
	};
	static const struct {
		const char *purpose;
		unsigned verbs;
	} groups[] = {
		{"To work:", VERB_RUN | VERB_RESUME | VERB_EXEC | VERB_SSH_CONFIG | VERB_ALLOW},
		{"To look:", VERB_LIST | VERB_STATUS | VERB_DIFF | VERB_REVIEW},
		{"To decide:", VERB_COMMIT | VERB_DISCARD | VERB_UNDO},
		{"To go back:", VERB_LOG | VERB_CHECKPOINT | VERB_REWIND | VERB_FORK},
		{"To hand over:", VERB_EXPORT | VERB_IMPORT},
		{"To maintain:", VERB_POLICY | VERB_TRUST | VERB_GC | VERB_DOCTOR},
	};

	print_examples(examples);
	printf("\nUsage: ephemeral [run] %s\n"
	       "       ephemeral VERB [ARG...] | --version\n"
	       "Runs a command in a sandbox, on a copy-on-write overlay of your project.\n"
	       "A session holds its changes until you commit or discard them.\n\n",
	       verbs_with_mask(VERB_RUN)->usage);
	for (size_t i = 0; i < LENGTH(groups); i++) {
		printf("%-13s", groups[i].purpose);
		for (size_t j = 0; j < LENGTH(verbs); j++)
			if (verbs[j].mask & groups[i].verbs)
				printf("  %s", verbs[j].name);
		putchar('\n');
	}
	puts("\nephemeral help run     the options of a run: files, network, limits\n"
	     "ephemeral help VERB    the examples and options of a verb\n"
	     "man ephemeral          the manual, and where to find the ten-minute guide");
}

void verbs_print_help(const struct verb *verb)
{
	print_examples(verb->examples);
	printf("\nUsage: ephemeral %s %s\n  %s\n", verb->name, verb->usage, verb->summary);
	if (strstr(verb->usage, "SESSION") && verb->mask != VERB_UNDO)
		puts("SESSION can be left out if this project has only one.");
	if (strstr(verb->usage, "[@N]"))
		puts("@N is a checkpoint that ephemeral log lists; @0 is the state before any "
		     "work.");
	option_help_print(verb->mask);
	if (verb->mask & (VERB_RUN | VERB_RESUME))
		puts("\nExit status: the command's own; 123 refused, and nothing written; 124 a "
		     "limit\n"
		     "was reached; 125 ephemeral failed or was misused.");
}

static int check_arguments(const struct verb *verb, const struct settings *settings,
			   struct error *err)
{
	size_t operands = strstr(verb->usage, "SESSION") || verb->mask == VERB_IMPORT ? 1 : 0;
	bool takes_rest = strstr(verb->usage, "...]") != NULL;
	bool acts_on_paths = verb->mask & (VERB_COMMIT | VERB_DISCARD | VERB_UNDO | VERB_REWIND);

	/*
	 * As in "discard s -- $FILES" with nothing in FILES, which must not take the whole session.
	 */
	if (acts_on_paths && settings->has_separator && settings->rest.count == 0)
		return error_set(err, "no path follows the --");
	if (strstr(verb->usage, "PATH") && strings_contain(&settings->rest, ""))
		return error_set(err, "a path is empty");
	if (verb->mask & (VERB_STATUS | VERB_DISCARD))
		operands = SIZE_MAX;
	if (verb->mask & (VERB_DIFF | VERB_ALLOW))
		operands++;

	if (settings->operands.count <= operands && (takes_rest || settings->rest.count == 0))
		return 0;
	(void)error_set(err, "unexpected argument '%s'",
			settings->operands.count > operands ? settings->operands.items[operands]
							    : settings->rest.items[0]);
	if (strstr(verb->usage, "[@N]") && settings->operands.count == 2 && operands == 1) {
		const char *number =
			settings->operands.items[1] + (*settings->operands.items[1] == '@');

		if (*number && !number[strspn(number, "0123456789")])
			return error_hint(err, "a checkpoint is one word: %s@%s",
					  settings->operands.items[0], number);
	}
	return error_hint(err, "usage: ephemeral %s %s", verb->name, verb->usage);
}

/*
 * Whatever the verb is, and whether or not it can go on. A verb that needs the store says what is
 * wrong with that. Gives false after a fault.
 */
static bool recover_first(const struct settings *settings)
{
	AUTO(store) struct store store = STORE_INIT;
	struct error err;

	if (!settings->state_dir || !state_open_quietly(settings, &store))
		return true;

	int result = lifecycle_recover_aside(&store, NULL, &err);

	if (result < 0)
		notice_error(&err);
	return result == 0;
}

void verbs_begin(void)
{
	output_begin();
	say_begin();
}

void verbs_recover(void)
{
	AUTO(settings) struct settings settings = {0};
	struct error ignored;

	/* The state directory is known even where the config is broken. */
	best_effort(settings_load(&settings, VERB_LIST, (char *const[]){NULL}, &ignored));
	recover_first(&settings);
}

int verbs_end(int status, struct error *err)
{
	/*
	 * A failed read that was taken for an answer is the true cause of what went wrong after it.
	 */
	if (failure_check(err) < 0 || (status >= 0 && output_flush(err) < 0))
		status = -1;
	if (status >= 0)
		return status;
	if (err->code == ENOSYS)
		remedy_for_missing_call(err);
	notice_error(err);
	return err->status;
}

/* A word that is no verb is run as a command, so a mistyped verb ends as "command not found". */
static void suggest_verb(const char *command, struct error *err)
{
	for (size_t i = 0; i < LENGTH(verbs); i++) {
		size_t wrong_letters = value_distance(command, verbs[i].name);

		if (wrong_letters == 0)
			error_add_hint(err, "a verb goes before its options: ephemeral %s ...",
				       command);
		else if (wrong_letters <= strlen(command) / 3)
			error_add_hint(err, "did you mean: ephemeral %s", verbs[i].name);
	}
}

int verbs_invoke(const struct verb *verb, char *const *args)
{
	AUTO(settings) struct settings settings = {0};
	struct error err = {0};
	int status = settings_load(&settings, verb->mask, args, &err);
	bool is_recovered = true;

	progress_line_switch(!settings.quiet);
	if (settings.names_state_dir)
		advice_set_state_dir(settings.state_dir);
	if (settings.state_dir)
		is_recovered = recover_first(&settings);
	else
		verbs_recover();
	if (status == 0 && settings.help) {
		verbs_print_help(verb);
		return verbs_end(0, &err);
	}
	if (status == 0)
		status = check_arguments(verb, &settings, &err);
	if (status == 0)
		status = verb->function(&settings, &err);
	if (status < 0 && err.status == STATUS_NOT_FOUND && verb->mask == VERB_RUN &&
	    settings.rest.count > 0)
		suggest_verb(settings.rest.items[0], &err);

	/*
	 * These answer for the whole store, and so for a commit in it that a fault left half made.
	 */
	bool covers_store = verb->mask & (VERB_LIST | VERB_GC);

	return verbs_end(status == 0 && covers_store && !is_recovered ? STATUS_FAILED : status,
			 &err);
}

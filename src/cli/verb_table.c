#include "cli/verb_table.h"

#include <string.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/lock.h"
#include "cli/ui/output.h"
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
	 "run a command (or your shell) on a copy-on-write workspace"},
	{"list", VERB_LIST, IN_VERBS_PROGRAM(verb_list), "[OPTIONS]",
	 "list the running and kept sessions"},
	{"status", VERB_STATUS, IN_VERBS_PROGRAM(verb_status),
	 "[SESSION[@N]...] [OPTIONS] [-- PATH...]",
	 "show what a session changed, or several side by side"},
	{"diff", VERB_DIFF, IN_VERBS_PROGRAM(verb_diff),
	 "[SESSION[@N] [SESSION[@N]]] [OPTIONS] [-- PATH...]",
	 "show the changes as a patch, or what differs between two"},
	{"review", VERB_REVIEW, IN_VERBS_PROGRAM(verb_review), "[SESSION]",
	 "take or leave files and hunks, then commit"},
	{"commit", VERB_COMMIT, IN_VERBS_PROGRAM(verb_commit), "[SESSION] [OPTIONS] [-- PATH...]",
	 "write the changes to the real files"},
	{"discard", VERB_DISCARD, IN_VERBS_PROGRAM(verb_discard),
	 "[SESSION...] [OPTIONS] [-- PATH...]", "drop a session, or some changes"},
	{"undo", VERB_UNDO, IN_VERBS_PROGRAM(verb_undo), "[SESSION] [OPTIONS] [-- PATH...]",
	 "take back a commit, or a discard made at the prompt"},
	{"resume", VERB_RESUME, IN_LAUNCHER(verb_resume), "[SESSION] [OPTIONS] [-- COMMAND...]",
	 "do more work on a kept session"},
	{"log", VERB_LOG, IN_VERBS_PROGRAM(verb_log), "[SESSION] [--json]",
	 "list a session's checkpoints"},
	{"checkpoint", VERB_CHECKPOINT, IN_LAUNCHER(verb_checkpoint), "[SESSION] [-m LABEL]",
	 "make a checkpoint now, and print its number"},
	{"rewind", VERB_REWIND, IN_LAUNCHER(verb_rewind), "[SESSION][@N] [-- PATH...]",
	 "put a session back to a checkpoint, or to before its latest turn"},
	{"fork", VERB_FORK, IN_VERBS_PROGRAM(verb_fork), "[SESSION][@N] [--name NAME]",
	 "make an independent session from a session or a checkpoint"},
	{"exec", VERB_EXEC, IN_LAUNCHER(verb_exec), "[SESSION] [-- COMMAND...]",
	 "run a second command in a running session"},
	{"ssh-config", VERB_SSH_CONFIG, IN_LAUNCHER(verb_ssh_config), "[SESSION]",
	 "print the lines with which ssh, and so an editor, opens a session"},
	{"allow", VERB_ALLOW, IN_VERBS_PROGRAM(verb_allow), "[SESSION] HOST[:PORT] [--always]",
	 "let a session reach a local service, or another host"},
	{"export", VERB_EXPORT, IN_VERBS_PROGRAM(verb_export), "[SESSION[@N]] -o FILE",
	 "write a session's changes as an archive"},
	{"import", VERB_IMPORT, IN_VERBS_PROGRAM(verb_import), "FILE [--name NAME]",
	 "make a kept session from an archive"},
	{"policy", VERB_POLICY, IN_LAUNCHER(verb_policy), "[OPTIONS] [--] [COMMAND [ARG...]]",
	 "show what a command would see, and why"},
	{"trust", VERB_TRUST, IN_VERBS_PROGRAM(verb_trust), "[OPTIONS]",
	 "approve the workspace's .ephemeral.conf, and the hosts that its files name"},
	{"gc", VERB_GC, IN_VERBS_PROGRAM(verb_gc), "[OPTIONS]",
	 "remove the undo records that have expired"},
	{"doctor", VERB_DOCTOR, IN_VERBS_PROGRAM(verb_doctor), "[OPTIONS]",
	 "try a real session, and say how to fix what fails"},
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

void verbs_print_help(const struct verb *verb)
{
	if (verb->mask == VERB_RUN) {
		printf("Usage: ephemeral [run] %s\n       ephemeral VERB [ARG...]\n"
		       "       ephemeral --version\n\n"
		       "Runs a command on a copy-on-write overlay of the workspace, shows what it\n"
		       "changed, and lets you commit or discard that.\n\nVerbs:\n",
		       verb->usage);
		for (size_t i = 0; i < LENGTH(verbs); i++)
			printf("  %-12s%s\n", verbs[i].name, verbs[i].summary);
		printf("  %-12s%s\n", "help", "show the options of a verb: ephemeral help VERB");
	} else {
		printf("Usage: ephemeral %s %s\n  %s\n", verb->name, verb->usage, verb->summary);
	}
	if (strstr(verb->usage, "[@N]"))
		printf("\n@N is the checkpoint that ephemeral log lists as N, and @0 the state "
		       "before "
		       "any\nwork. Without SESSION, it is of this workspace's one pending "
		       "session.\n");
	printf("\nOptions:\n");
	settings_print_options(stdout, verb->mask);
	printf("\nExit status: the command's own; 123 refused, and nothing written; 124 a limit "
	       "was\n"
	       "reached; 125 ephemeral failed or was misused. The manual is ephemeral(1).\n");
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

int verbs_invoke(const struct verb *verb, char *const *args)
{
	AUTO(settings) struct settings settings = {0};
	struct error err = {0};
	int status = settings_load(&settings, verb->mask, args, &err);
	bool is_recovered = true;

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

	/*
	 * These answer for the whole store, and so for a commit in it that a fault left half made.
	 */
	bool covers_store = verb->mask & (VERB_LIST | VERB_GC);

	return verbs_end(status == 0 && covers_store && !is_recovered ? STATUS_FAILED : status,
			 &err);
}

/* The program that users run. It runs commands itself, and hands the other verbs on. */
#include <signal.h>

#include "cli/verbs.h"

static int fail(const struct error *err)
{
	say_error(err);
	return err->status;
}

static int help(char *const *args)
{
	const struct verb *verb = verbs_find(args[0] ? args[0] : "run");

	if (!verb) {
		say("there is no verb '%s'", args[0]);
		say_more("the verbs are listed by: ephemeral help");
		return STATUS_FAILED;
	}
	verbs_print_help(verb);
	return 0;
}

int main(int argc, char **argv)
{
	const char *word = argc > 1 ? argv[1] : "";
	const struct verb *verb = verbs_find(word);
	struct error err;

	signal(SIGCHLD, SIG_DFL); /* inherited as ignored, it would cost us every exit status */
	if (text_equal(word, "--version")) {
		puts(PACKAGE_STRING);
		return 0;
	}
	if (text_equal(word, "help"))
		return help(argv + 2);
	if (verbs_is_reserved(word)) {
		say("'%s' is reserved for a verb that this version does not have", word);
		say_more("to run a program of that name: ephemeral run %s", word);
		return STATUS_FAILED;
	}
	if (!verb)
		return verbs_invoke(verbs_find("run"), verb_run, argv + (argc > 0));
	if (verb->mask & (VERB_RUN | VERB_RESUME))
		return verbs_invoke(verb, verb->mask == VERB_RUN ? verb_run : verb_resume,
				    argv + 2);
	dispatch_to_verbs(NULL, argv + 1, &err);
	return fail(&err);
}

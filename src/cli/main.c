/* The program that users run. It runs commands itself, and hands the other verbs on. */
#include <signal.h>
#include <unistd.h>

#include "cli/complete.h"
#include "cli/sudo/switch.h"
#include "cli/verb_table.h"
#include "run/turns/door.h"

static bool asks_for_help(const char *word)
{
	return text_equal(word, "help") || text_equal(word, "--help") || text_equal(word, "-h");
}

static int help(char *const *args)
{
	if (!args[0] || asks_for_help(args[0])) {
		verbs_print_overview();
		return 0;
	}

	const struct verb *verb = verbs_find(args[0]);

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

	switch_user_if_named(argc, argv);
	/* _exit, because a sanitizer's leak check cannot run in the sandbox. */
	if (argc == 3 && text_equal(word, TURN_HOOK_OPTION)) {
		door_call(argv[2]);
		_exit(0);
	}
	verbs_begin();
	signal(SIGCHLD, SIG_DFL); /* inherited as ignored, it would cost us every exit status */
	if (text_equal(word, "--version") || asks_for_help(word))
		verbs_recover();
	if (text_equal(word, "--version")) {
		puts(PACKAGE_STRING);
		return verbs_end(0, &err);
	}
	if (text_equal(word, "--complete")) {
		complete_print(argv + 2);
		return 0;
	}
	if (text_equal(word, "help") || (asks_for_help(word) && argc == 2))
		return verbs_end(help(argv + 2), &err);
	if (!verb)
		return verbs_invoke(verbs_find("run"), argv + (argc > 0));
	if (verb->function)
		return verbs_invoke(verb, argv + 2);
	return verbs_end(dispatch_to_verbs(NULL, argv + 1, &err), &err);
}

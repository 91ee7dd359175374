/*
 * The second program, in libexec. It serves the verbs that need libgit2 or ncurses, which take
 * longer to load than a sandbox takes to start.
 */
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

#include "cli/trial.h"
#include "cli/verbs.h"

static const struct verb_binding functions[] = {
	{VERB_LIST, verb_list},	    {VERB_STATUS, verb_status}, {VERB_DIFF, verb_diff},
	{VERB_REVIEW, verb_review}, {VERB_COMMIT, verb_commit}, {VERB_DISCARD, verb_discard},
	{VERB_UNDO, verb_undo},	    {VERB_GC, verb_gc},		{VERB_DOCTOR, verb_doctor},
	{VERB_EXPORT, verb_export}, {VERB_IMPORT, verb_import}, {VERB_TRUST, verb_trust},
};

/* The launcher's words are "finish SESSION VERB ARGS...", the last two as the user gave them. */
static int finish(struct invocation *call, struct error *err)
{
	return verb_finish(call, call->args[-2], err);
}

/* By itself glibc raises this limit as large arrays are freed, and then keeps their memory. */
static void return_large_blocks(void)
{
#ifdef M_MMAP_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, 1 << 20);
	mallopt(M_TRIM_THRESHOLD, 1 << 20);
#endif
}

int main(int argc, char **argv)
{
	bool finishing = argc >= 4 && text_equal(argv[1], "finish");
	const struct verb *verb = argc > 1 ? verbs_find(argv[finishing ? 3 : 1]) : NULL;

	verbs_begin();
	signal(SIGXFSZ, SIG_IGN); /* a file that may not grow is a failure like any other */
	return_large_blocks();
	/* _exit, because a sanitizer's leak check cannot run in the sandbox. */
	if (argc == 3 && text_equal(argv[1], "trial"))
		_exit(trial_inside(argv[2]));
	if (verb && finishing)
		return verbs_invoke(verb, finish, argv + 4);
	for (size_t i = 0; verb && i < LENGTH(functions); i++)
		if (functions[i].mask == verb->mask)
			return verbs_invoke(verb, functions[i].function, argv + 2);
	say("this program is a part of ephemeral, and not meant to be run by itself");
	return STATUS_FAILED;
}

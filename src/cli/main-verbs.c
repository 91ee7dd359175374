/*
 * The second program, in libexec. It serves the verbs that need libgit2 or ncurses, which take
 * longer to load than a sandbox takes to start.
 */
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

#include "base/advice.h"
#include "cli/end_of_run.h"
#include "cli/verb_table.h"
#include "cli/verbs/doctor_session.h"

/*
 * The first program's words are "finish VERB SESSION STATE-DIR named|usual". The last says whether
 * advice has to name that directory. All else is in the session's record.
 */
static int finish(const struct verb *verb, const char *session, const char *state_dir,
		  const char *naming)
{
	AUTO(settings) struct settings settings = {0};
	struct error err = {0};

	settings_begin(&settings, verb->mask);
	settings.state_dir = text_copy(state_dir);
	if (text_equal(naming, "named"))
		advice_set_state_dir(state_dir);
	return verbs_end(end_of_run(&settings, session, &err), &err);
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
	bool finishing = argc == 6 && text_equal(argv[1], "finish");
	const struct verb *verb = argc > 1 ? verbs_find(argv[finishing ? 2 : 1]) : NULL;

	verbs_begin();
	signal(SIGXFSZ, SIG_IGN); /* a file that may not grow is a failure like any other */
	return_large_blocks();
	/* _exit, because a sanitizer's leak check cannot run in the sandbox. */
	if (argc == 3 && text_equal(argv[1], "trial"))
		_exit(trial_inside(argv[2]));
	if (verb && finishing)
		return finish(verb, argv[3], argv[4], argv[5]);
	if (verb && verb->function)
		return verbs_invoke(verb, argv + 2);
	say("this program is a part of ephemeral, and not meant to be run by itself");
	return STATUS_FAILED;
}

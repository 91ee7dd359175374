#include "base/signals.h"

#include "base/mem.h"

struct held_signals signals_hold(void)
{
	static const int ending[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGPIPE,
				     SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
	struct held_signals held;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < LENGTH(ending); i++)
		sigaddset(&set, ending[i]);
	sigprocmask(SIG_BLOCK, &set, &held.usual);
	return held;
}

void held_signals_cleanup(struct held_signals *held)
{
	sigprocmask(SIG_SETMASK, &held->usual, NULL);
}

/* The user's pager, in front of standard output. */
#pragma once

#include <signal.h>
#include <stdio.h>

#include "base/error.h"

struct pager {
	FILE *out; /* standard output itself where that is no terminal, or paging is off */
	struct sigaction on_pipe, on_interrupt, on_quit;
};

MUST_CHECK int pager_open(struct pager *pager, struct error *err);
/* Returns when the user has left the pager. Fails if what was written did not get through. */
MUST_CHECK int pager_close(struct pager *pager, struct error *err);

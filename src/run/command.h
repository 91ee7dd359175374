/* The middle of a launch: the helpers start, and the command runs in its sandbox. */
#pragma once

#include "run/helpers.h"
#include "run/launch.h"
#include "run/warnings.h"

/* What the launcher holds while the command runs. */
struct run {
	const struct launch *launch;
	int exec_socket, alive;
	struct helpers helpers;
	struct missing missing;
	char *foreign; /* see sample_foreign */
	bool was_prompted;
};

/* Returns when the command has ended, with its status in the session. */
MUST_CHECK int run_command(const struct launch *launch, struct run *run, struct error *err);
void run_cleanup(struct run *run);

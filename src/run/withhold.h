/* Before a run: makes the copies without secrets that the command is shown. */
#pragma once

#include "run/helpers.h"

/* For the files that are writable inside. See overlay/withheld.h for the way back. */
MUST_CHECK int withhold_in_layers(const struct launch *launch, struct error *err);
/* For the others: adds a read-only file for the sandbox to put over each. */
MUST_CHECK int withhold_elsewhere(struct helpers *helpers, const struct launch *launch,
				  struct error *err);
/* For "ephemeral policy": what the host's file would be shown without. */
MUST_CHECK int withhold_list(const struct policy *policy, const struct mixed_file *file,
			     struct secrets *secrets, struct error *err);

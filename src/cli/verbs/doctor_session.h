/* The real session that "ephemeral doctor" puts a scratch workspace through. */
#pragma once

#include "base/error.h"

struct trial {
	char *root; /* holds a home directory, a workspace and a store of the trial's own */
	int workspace;
	bool renamed;
};

#define TRIAL_INIT ((struct trial){.workspace = -1})

/* Works beside the real sessions, or in the nearest directory above them that exists. */
MUST_CHECK int trial_begin(struct trial *trial, const char *state_dir, struct error *err);
/* The steps, in their order. Only the rename may fail without ending the trial. */
MUST_CHECK int trial_run(struct trial *trial, struct error *err);
MUST_CHECK int trial_delete(struct trial *trial, struct error *err);
MUST_CHECK int trial_rename(struct trial *trial, struct error *err);
MUST_CHECK int trial_commit(struct trial *trial, struct error *err);
/* It connects only to a server of its own, on the loopback. */
MUST_CHECK int trial_network(struct trial *trial, struct error *err);
/* Removes all that the trial made. */
MUST_CHECK int trial_end(struct trial *trial, struct error *err);

/* The command in the trial's sandbox: "ephemeral-verbs trial STEP". Gives its exit status. */
int trial_inside(const char *step);

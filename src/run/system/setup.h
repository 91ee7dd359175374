/* Gives a run its sudo: one that works, with a writable system, or one that names the flag. */
#pragma once

#include "run/helpers.h"
#include "sandbox/layer_paths.h"

struct system_setup {
	struct sandbox_system system; /* its paths are those of the layer_paths */
	int seed;		      /* keeps the seed from being removed */
};

#define SYSTEM_SETUP_INIT ((struct system_setup){.seed = -1})

/* May add to the files of helpers, the binds of layer_paths, and env. */
MUST_CHECK int system_setup_make(struct system_setup *setup, const struct launch *launch,
				 struct helpers *helpers, struct layer_paths *layer_paths,
				 struct strings *env, struct error *err);
void system_setup_cleanup(struct system_setup *setup);

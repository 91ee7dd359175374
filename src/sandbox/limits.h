/* Ends the run when the sandbox has too many processes, or takes too much room. For init. */
#pragma once

#include "sandbox/resources/resources.h"
#include "sandbox/resources/shared_memory.h"
#include "sandbox/usage.h"

/* Threads use it until init exits. */
struct limits {
	const struct sandbox *sandbox;
	const struct resources *resources;
	int channel;
	struct shared_memory shared;
	struct storage storage;
	uint64_t stored_before; /* by earlier runs of the session */
};

/* Before the root is entered. */
MUST_CHECK int limits_prepare(struct limits *limits, struct error *err);
/* In the finished root, before the command is started. */
MUST_CHECK int limits_impose(struct limits *limits, struct error *err);
/* When the command has ended: it may have done so between two looks, or at a backstop. */
void limits_check(const struct limits *limits);

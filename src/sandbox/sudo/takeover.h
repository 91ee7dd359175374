/*
 * The overlay cannot copy up a file of the host's root, whose owner has no id inside. Such a file
 * could be removed, but not written, linked or renamed, as dpkg does with each that it upgrades. So
 * the listener halts those calls, puts a copy that is the user's in the file's place, and lets the
 * call go on.
 */
#pragma once

#include <linux/seccomp.h>
#include <sys/types.h>

#include "sandbox/sandbox.h"

struct takeover {
	int proc;
	struct {
		dev_t *items;
		size_t count, capacity;
	} trees; /* the devices of their overlays */
};

/* Inside the finished root. Gives -1 and sets errno. */
MUST_CHECK int takeover_prepare(struct takeover *takeover, const struct sandbox_system *system,
				int proc);
/* flags_at is the argument that holds the flags of an open, or -1. */
void takeover_each_call(void (*visit)(int number, int flags_at, void *context), void *context);
/* Takes any call, and passes over those that are none of its own. */
void takeover_attend(const struct takeover *takeover, const struct seccomp_notif *request);

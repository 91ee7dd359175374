/* What works outside while a command runs. */
#pragma once

#include "agents/turn_hooks.h"
#include "base/helper.h"
#include "run/launch.h"
#include "sandbox/sandbox.h"

struct helpers {
	struct helper recorder, watcher, follower, logins, proxy, door;
	struct turn_hook_files hook_files; /* some of files borrow their paths */
	struct sandbox_service services[SANDBOX_SERVICE_LIMIT]; /* their descriptors are ours */
	size_t service_count;
	struct {
		struct sandbox_file *items;
		size_t count, capacity;
	} files;
	struct strings paths;		 /* that the others borrow */
	struct strings env;		 /* NAME=VALUE; these replace the policy's */
	void (*on_listen)(bool is_deaf); /* for the sandbox */
};

#define HELPERS_INIT                                                                               \
	((struct helpers){.recorder = HELPER_INIT,                                                 \
			  .watcher = HELPER_INIT,                                                  \
			  .follower = HELPER_INIT,                                                 \
			  .logins = HELPER_INIT,                                                   \
			  .proxy = HELPER_INIT,                                                    \
			  .door = HELPER_INIT})

MUST_CHECK int helpers_start(struct helpers *helpers, const struct launch *launch, int alive,
			     struct error *err);
/* What init need not wait for is started while it sets the sandbox up. */
void helpers_start_rest(struct helpers *helpers, const struct launch *launch, int alive);
/* Returns when they have all stopped. */
void helpers_cleanup(struct helpers *helpers);

/* What works outside while a command runs. */
#pragma once

#include "base/helper.h"
#include "run/launch.h"
#include "sandbox/sandbox.h"

struct beside {
	struct companion observer, watcher, logins, proxy;
	struct sandbox_service services[SANDBOX_SERVICE_LIMIT]; /* their descriptors are ours */
	size_t service_count;
	struct {
		struct sandbox_file *items;
		size_t count, capacity;
	} files;
	struct strings env; /* NAME=VALUE; these replace the policy's */
};

#define BESIDE_INIT                                                                                \
	((struct beside){.observer = COMPANION_INIT,                                               \
			 .watcher = COMPANION_INIT,                                                \
			 .logins = COMPANION_INIT,                                                 \
			 .proxy = COMPANION_INIT})

MUST_CHECK int beside_start(struct beside *beside, const struct launch *launch, bool is_reviewed,
			    int alive, struct error *err);
/* What init need not wait for is started while it sets the sandbox up. */
void beside_start_rest(struct beside *beside, const struct launch *launch, bool is_reviewed,
		       int alive);
/* Returns when they have all stopped. */
void beside_cleanup(struct beside *beside);

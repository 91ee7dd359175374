/*
 * Keeps a frozen session frozen while it runs. What the host adds beside the ignored entries is
 * masked, and when the host builds, the sources that differ are made newer than that output again.
 */
#pragma once

#include "baseline/watch/refresher.h"
#include "baseline/watch/watches.h"
#include "git/checkout/mask.h"

struct frozen_watch {
	struct refresher *refresher;
	struct watches watches;
	struct mask_plan plan;
	int64_t build_ended; /* monotonic: when the host's writing counts as over; 0 if it has not
				built */
	int64_t build_began;
};

struct frozen_watch frozen_watch_begin(struct refresher *refresher);
/* For when its inotify descriptor is readable. */
void frozen_watch_read(struct frozen_watch *watch);
/* Does what is due. Gives the milliseconds until more is, or -1. */
int frozen_watch_work(struct frozen_watch *watch);

/*
 * Raises file events inside for what the host saved, so that dev servers and test watchers notice.
 * A watch inside is on the overlay's inode, which hears nothing of the host's.
 */
#pragma once

#include "base/text.h"

struct file_event {
	int root; /* the overlay, as the command sees it; borrowed */
	char *path;
	int64_t due; /* monotonic */
};

struct file_events {
	struct file_event *items; /* by time */
	size_t count, capacity;
};

/* IN_ATTRIB for the regular file that the overlay shows at path, and for its directory's watch. */
void file_event_raise(int root, const char *path);
/* The same after a moment, in which the events of one save become one. */
void file_events_add(struct file_events *events, int root, const char *path);
/* Raises those that are due. Gives the time of the next, or INT64_MAX. */
int64_t file_events_work(struct file_events *events, int64_t now);
void file_events_cleanup(struct file_events *events);

/* The directories that an inotify descriptor watches. */
#pragma once

#include <sys/inotify.h>

#include "base/text.h"

struct watch {
	int descriptor;
	int layer;
	uint32_t mask; /* the events that were asked for */
	char *path;    /* relative to the layer's root */
};

/* It lasts as long as its process: to close inotify takes milliseconds. */
struct watches {
	int inotify;
	struct watch *items; /* the kernel hands out rising descriptors, so it is sorted */
	size_t count, capacity;
};

struct watches watches_new(void);
/* Gives 1; 0 if dir is watched already, and is now known by path; -1 if it cannot be watched. */
int watches_add(struct watches *watches, int dir, uint32_t mask, int layer, const char *path);
/* Calls visit for the events that wait. watch and path are NULL if events were lost. */
void watches_read(struct watches *watches,
		  void (*visit)(const struct watch *watch, const char *path, uint32_t mask,
				void *context),
		  void *context);

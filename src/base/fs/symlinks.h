/* Resolves a path one symlink at a time, so that the sandbox can repeat each hop. */
#pragma once

#include <sys/types.h>

#include "base/layout.h"

struct hop {
	char *path; /* of the link; no symlink leads up to it */
	bool final; /* it stands for the whole path, not for a directory on the way */
};

struct route {
	struct {
		struct hop *items;
		size_t count, capacity;
	} hops;
	char *target;
	mode_t mode; /* of the target; 0 if there is none */
	int failure; /* then, the errno that says why */
};

/* path is absolute. real, unless NULL, is a directory that is known to hold no symlink. */
void route_find(struct route *route, const char *path, const char *real);
/* As fs_real_path, with the arguments of route_find. An open memo makes it the cheaper one. */
char *route_real_path(const char *path, const char *real);
bool route_has_link_in(const struct route *route, const char *dir);
/* Whether it follows a link in dir, and ends outside dir. */
bool route_leaves(const struct route *route, const char *dir);
void route_cleanup(struct route *route);
enum rule_type rule_type_of(mode_t mode);

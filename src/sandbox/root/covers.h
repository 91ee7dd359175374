/*
 * In a directory that is writable for real, a path is hidden or read-only by a mount on it. When
 * the host replaces that path, as an editor's save does, the kernel takes the mount away. So init
 * watches the directories on the way, and mounts again. For that moment the new file can be read.
 */
#pragma once

#include "sandbox/root/mount_plan.h"

struct cover {
	const char *path;
	const char *top; /* the writable directory */
	char *content;	 /* inside, the file to put over a file; NULL to make the path read-only */
};

struct covers {
	struct cover *items;
	size_t count, capacity;
	int inotify; /* -1 if there are none */
};

/* While the root is built, and its /dev is still writable. */
MUST_CHECK int covers_prepare(struct covers *covers, const struct plan *plan, int root,
			      struct error *err);
/* Inside the finished root: once at the start, and whenever inotify is readable. */
MUST_CHECK int covers_renew(struct covers *covers, struct error *err);

/*
 * What sudo changed lies beside a session's layers, and is none of them. So no review, commit,
 * checkpoint or archive takes it. docs/formats.md has the format.
 */
#pragma once

#include "session/session.h"

#define SYSTEM_DIR "system"
/* Holds the upper directory of each tree, at the tree's own path. */
#define SYSTEM_UPPER SYSTEM_DIR "/upper"
#define SYSTEM_WORK SYSTEM_DIR "/work"
/* The host's DPKG_STATUS, as the latest run began with it. */
#define SYSTEM_BASE SYSTEM_DIR "/status"

#define APT_STATE "/var/lib/apt"
#define APT_LISTS APT_STATE "/lists"
#define DPKG_DIR "/var/lib/dpkg"
#define DPKG_STATUS DPKG_DIR "/status"

struct system_changes {
	/* Packages as NAME, or NAME:ARCH for a foreign one. Each is safe as a word for apt. */
	struct strings installed, upgraded, removed;
	struct strings requested; /* of the first two, those that did not come as a dependency */
	struct strings files;	  /* the first of the changed paths that belong to no package */
	size_t file_count;
};

/* session may be a moment. A fault is noted; see base/failure.h. */
void system_changes_read(struct system_changes *changes, const struct session *session);
bool system_changes_are_empty(const struct system_changes *changes);
void system_changes_cleanup(struct system_changes *changes);
/* After a fault it gives true, so that nothing is dropped on a void answer. */
bool system_is_changed(const struct session *session);
/* For a session that cannot be resumed any more. What stays goes with the session. */
void system_drop(const struct session *session);

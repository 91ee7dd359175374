/*
 * The change set that leads from the files of one session to those of another, for showing only.
 * Both are settled, and of one workspace. Of git's own files, only hooks and config are compared.
 */
#pragma once

#include "changes/changes.h"

/* What the host had at a path before one of the session's commits wrote there. */
struct replaced_file {
	char *path;
	char *location; /* of that version, in the commit's undo record */
	struct entry entry;
	int64_t time; /* of the commit */
};

struct replaced_files {
	struct replaced_file *items; /* in tree order, and then by time */
	size_t count, capacity;
};

struct between {
	const struct session *sessions[2]; /* by enum side: the old one stands for the host */
	/*
	 * Set if they are two states of one session, at these times. What the host has changed
	 * since is then left out, as far as the bases and these files tell what it had.
	 */
	const struct replaced_files *replaced;
	int64_t times[2];
	const struct strings *skipped; /* sorted absolute paths, which are not compared */
};

/* The result refers to both sessions' files, and the new side is changes->session. */
MUST_CHECK int between_read(struct changes *changes, const struct between *between,
			    struct error *err);
/* For a reader: marks those that are sensitive, and drops the rest of git's own files. */
MUST_CHECK int between_judge(struct changes *changes, struct error *err);
/* Whether the host or the new side has anything at an absolute path. */
bool between_has_path(const struct changes *changes, const char *path);
/* Whether two changes to one path, each of its own change set, leave the same there. */
bool between_is_same_result(const struct changes *first, const struct change *of_first,
			    const struct changes *second, const struct change *of_second);
void replaced_files_cleanup(struct replaced_files *files);

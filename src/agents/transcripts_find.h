/* Finds the files of a history rule, and tells which project each belongs to. */
#pragma once

#include <jansson.h>

#include "base/fs/fs.h"
#include "session/session.h"

/* Gemini CLI's mark on a project's folder. It holds the project's path. */
#define TRANSCRIPT_MARKER ".project_root"

struct transcript {
	char *path;
	struct entry entry;
};

/* The files of one rule, on one side. */
struct found {
	struct transcript *items;
	size_t count, capacity;
	const struct session *session;
	const struct history *history;
	int root; /* of the layer, on that side */
	const struct layer *layer;
};

/* The number of the layer that holds the rule's files, or -1. */
int transcripts_layer(const struct session *session, const struct history *history);
/* Whether no overlay shows the host's, so that each run needs copies. */
bool transcripts_are_copied(const struct session *session, const struct history *history);
/* For a rule that has a layer. */
struct found found_search(const struct session *session, const struct history *history,
			  bool on_host);
const char *found_in_layer(const struct found *found, const char *path);
void found_cleanup(struct found *found);

/* Whether a file of this name says inside, and not by its place, whose it is. */
bool transcript_names_owner(const char *name);
/* The directory that it names, or NULL. The file's offset stays. */
char *transcript_owner(int fd, const char *name);
/* False if a look at its start shows that its owner is not in dir. That is much cheaper. */
bool transcript_may_lie_in(int fd, const char *dir);

/* The directory that one line of a transcript names, or NULL; borrowed from it. */
const char *transcript_cwd_in(const json_t *line);

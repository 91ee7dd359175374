/*
 * The selected changes as a reader sees them: a deletion and an addition that make a rename are one
 * delta. Only plain changes are paired, so a rename never covers up a sensitive change or a
 * conflict, nor a file that went into an ignored directory.
 */
#pragma once

#include "changes/selection.h"

struct delta {
	struct change *change; /* of a rename, the addition */
	struct change *old;    /* whose host side is the old version; NULL if there is none */
	struct change *new;    /* whose session side is the new version; NULL if there is none */
	uint32_t moved_files;  /* of a renamed directory: the files that went with it */
	uint8_t similarity;    /* of a rename, in percent; 100 only for equal content */
	bool is_unshown;       /* a rename that a reader sees as a deletion and an addition */
	bool carried;	       /* it only went with its directory, and is otherwise the same */
};

enum pairing {
	PAIR_PLAIN,
	PAIR_UNIGNORED, /* also what is sensitive, in conflict or outside the workspace */
	PAIR_ALL,
};

struct deltas {
	struct delta *items; /* in tree order */
	size_t count, capacity;
	const struct changes *changes;
	enum pairing pairing; /* which changes may be paired at present */
};

void deltas_build(struct deltas *deltas, const struct selection *selection);
/* Of all changes, and with the renames of those that are not plain too. */
void deltas_build_with_unshown(struct deltas *deltas, const struct changes *changes);
/* The delta of a change at an absolute path, or NULL. */
struct delta *deltas_find(const struct deltas *deltas, const char *path);
void deltas_cleanup(struct deltas *deltas);

/* A change by itself. */
struct delta delta_of(struct change *change);
bool delta_is_rename(const struct delta *delta);
/* An entry of mode 0 where that side has none. */
const struct entry *delta_entry(const struct delta *delta, enum side side);
/* Whether it is a directory on every side that it has. */
bool delta_is_dir(const struct delta *delta);
/* Whether it is a directory that came or went with its entries, which say all there is to say. */
bool delta_is_implied(const struct deltas *deltas, const struct delta *delta);
/* Whether it has other names, or differs in nothing but those. */
bool delta_has_notable_links(const struct delta *delta);
/* Whether its mode changed, or is new and not what a file or directory gets by default. */
bool delta_has_notable_mode(const struct delta *delta);

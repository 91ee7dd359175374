/* What the host had at each touched path, in the run that first touched it. */
#pragma once

#include "base/fs/fs.h"
#include "base/hash.h"
#include "session/session.h"
#include "session/table.h"

enum base_flag {
	BASE_HASHED = 1 << 0,	 /* hash covers content and attributes */
	BASE_UNSURE = 1 << 1,	 /* it may have been something else */
	BASE_MODE_LOST = 1 << 2, /* a directory whose mode and attributes were not seen in time */
	BASE_COVERING = 1 << 3,	 /* a directory that the session deleted or replaced */
	BASE_NAME_ONLY = 1 << 4, /* no baseline: only known to have been in a covered directory */
	BASE_COMMITTED = 1 << 5, /* written by a partial commit, which an undo may take back */
	BASE_FORGET =
		1 << 6, /* only among the updates of baseline_save: the path is to have no base */
	BASE_MERGED = 1 << 7, /* the session's own text, which a partial commit merged */
	BASE_SHOWN = 1 << 8,  /* saved on the host during the run, and shown inside */
	BASE_RACY = 1 << 9,   /* seen so soon that a later write may have the same times */
	BASE_RENAMED =
		1 << 10, /* in a log: it came whole, by a rename; if hashed, after the copy */
};

/* Where the host changed an entry before it was seen, entry has its type and little else. */
struct base {
	const char *path;
	struct entry entry;
	uint32_t flags;
	uint8_t hash[HASH_SIZE];
};

struct baseline {
	struct base *items; /* in tree order */
	size_t count, capacity;
	struct table table; /* holds the paths */
};

#define BASELINE_FILE "baseline"

/* A session that has no such file has an empty baseline. */
MUST_CHECK int baseline_load(struct baseline *baseline, const struct session *session,
			     const char *file, struct error *err);
struct base *baseline_find(const struct baseline *baseline, const char *path);
void baseline_sort(struct baseline *baseline);
/* Saves baseline with the bases of updates, which is sorted, in place of its own. */
MUST_CHECK int baseline_save(const struct baseline *baseline, const struct baseline *updates,
			     const struct session *session, const char *file, struct error *err);
/* What the host adds to a directory is a conflict only while that is covering. */
void baseline_set_covering(struct baseline *baseline, const struct strings *paths, bool covering);
void baseline_cleanup(struct baseline *baseline);

void base_put(struct bytes *out, const struct base *base);
struct base base_get(struct table *table);
/* The hash of a file whose content and attributes are data. */
void base_hash_bytes(const void *data, size_t size, uint8_t sum[HASH_SIZE]);
/* Hashes name in dir (dir itself if name is ""), unless it is no longer what base->entry says. */
void base_add_hash(struct base *base, int dir, const char *name);
/* Whether name in dir, which entry describes, has the base's type, mode, content and attributes. */
bool base_has_same_content(const struct base *base, int dir, const char *name,
			   const struct entry *entry);
/* Whether the host still has the base. For a directory: whether it is the same directory. */
bool base_still_holds(const struct base *base, int dir, const char *name, const struct entry *host);

bool entry_same_type(const struct entry *a, const struct entry *b);
/* By inode, mode, size and mtime: all of which a rename leaves as they are. */
bool entry_same_version(const struct entry *a, const struct entry *b);
/* Whether nothing has happened to it since time. */
bool entry_is_older(const struct entry *entry, int64_t time);

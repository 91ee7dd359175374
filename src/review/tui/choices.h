/*
 * What the user takes and leaves. It points into no change set, so it holds for every reading of
 * the session that has the same digest.
 */
#pragma once

#include "changes/selection.h"

/* A file of which only some hunks are taken. */
struct split_file {
	size_t change;
	bool *taken;
	size_t hunk_count;
	struct bytes content; /* filled by choices_apply */
};

struct choices {
	char *digest;
	size_t count; /* of the items; the digest does not cover git's packs */
	bool *taken;  /* for each item; true for a split file too */
	struct {
		struct split_file *items;
		size_t count, capacity;
	} splits;
};

/* At first everything is taken. */
void choices_begin(struct choices *choices, const struct changes *changes);
struct split_file *choices_find_split(const struct choices *choices, size_t change);
/* Takes or leaves all of a change. */
void choices_set(struct choices *choices, size_t change, bool take);
bool choices_has_hunk(const struct choices *choices, size_t change, size_t hunk);
void choices_set_hunk(struct choices *choices, size_t change, size_t hunk, size_t hunk_count,
		      bool take);
/* Refuses unless changes are those that the choices were made on. */
MUST_CHECK int choices_check(const struct choices *choices, const struct changes *changes,
			     struct error *err);
/* Makes the selection what is taken. It borrows the content of each split file. */
MUST_CHECK int choices_apply(struct choices *choices, struct selection *selection,
			     struct error *err);
void choices_cleanup(struct choices *choices);

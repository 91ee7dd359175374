/*
 * What the user takes and leaves. It points into no change set, so it holds for every reading of
 * the session that has the same digest.
 */
#pragma once

#include "changes/selection.h"
#include "review/diff/comparison.h"
#include "review/diff/edits.h"

/* A file of which only some edits are taken. */
struct split_file {
	size_t change;
	struct strings taken; /* sorted; see edits_name */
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
/* In these three, names has those of all the change's edits. */
size_t choices_count_taken(const struct choices *choices, size_t change,
			   const struct strings *names, struct edit_range range);
void choices_set_edits(struct choices *choices, size_t change, const struct strings *names,
		       struct edit_range range, bool take);
/* Takes those that the sorted list has too, and leaves the others. */
void choices_take_only(struct choices *choices, size_t change, const struct strings *names,
		       const struct strings *wanted);
/* Whether its edits can be taken one by one. */
bool choices_can_split(const struct delta *delta, const struct comparison *comparison);
/* Refuses unless changes are those that the choices were made on. */
MUST_CHECK int choices_check(const struct choices *choices, const struct changes *changes,
			     struct error *err);
/* Makes the selection what is taken. It borrows the content of each split file. */
MUST_CHECK int choices_apply(struct choices *choices, struct selection *selection,
			     struct error *err);
void choices_cleanup(struct choices *choices);

/* The files, refs and content of a change set that need an answer before they are written. */
#pragma once

#include "base/text.h"
#include "changes/changes.h"

struct concern {
	const char *path;
	const char *sensitive;
	enum conflict conflict;
	size_t item;				    /* see changes_item_count */
	const struct change *change;		    /* if it is a file */
	const struct repository_change *repository; /* that it goes with, or NULL */
	const struct ref_change *ref; /* if it is a ref; with neither, it is in git's content */
};

struct concerns {
	struct concern *items; /* in tree order */
	size_t count, capacity;
};

static inline bool concern_is_in_content(const struct concern *concern)
{
	return !concern->change && !concern->ref;
}

struct concerns concerns_list(const struct changes *changes);
struct concern concern_of_file(const struct changes *changes, const struct change *change);
struct concern concern_of_ref(const struct changes *changes,
			      const struct repository_change *repository,
			      const struct ref_change *ref);
/* Adds a line, "NAME: REASON", for each thing among sensitive ones that the user is to decide. */
void concerns_describe_sensitive(const struct changes *changes, const struct concerns *concerns,
				 struct strings *lines);
void concerns_cleanup(struct concerns *concerns);

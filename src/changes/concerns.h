/* The files and refs of a change set that need an answer before they are written. */
#pragma once

#include "changes/changes.h"

struct concern {
	const char *path;
	const char *sensitive;
	enum conflict conflict;
	size_t item;				    /* see changes_item_count */
	const struct change *change;		    /* NULL for a ref */
	const struct repository_change *repository; /* that it goes with, or NULL */
	const struct ref_change *ref;		    /* NULL for a file */
};

struct concerns {
	struct concern *items; /* in tree order */
	size_t count, capacity;
};

struct concerns concerns_list(const struct changes *changes);
struct concern concern_of_file(const struct changes *changes, const struct change *change);
struct concern concern_of_ref(const struct changes *changes,
			      const struct repository_change *repository,
			      const struct ref_change *ref);
void concerns_cleanup(struct concerns *concerns);

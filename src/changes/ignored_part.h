/* The part of a selection that a commit or an archive can leave out because git ignores it. */
#pragma once

#include "changes/selection.h"

enum {
	IGNORED_NAMED_MOST = 5
};

/* What a message says of that part. */
struct ignored_brief {
	size_t count;	       /* see changes/count.h */
	struct strings places; /* the first few outermost names; a directory's ends with a slash */
	bool has_more_places;
};

/*
 * For a commit. It has the directories that only came or went with ignored files. It lacks what
 * lies at or below an ignored path in named, which may be NULL, and all that the rest needs: the
 * new name of a file that git tracks, say.
 */
struct selection ignored_part_of(const struct selection *selection, const struct strings *named);
/* For an archive, where a rename is no reason: its new name may be ignored for holding a secret. */
struct selection ignored_part_for_archive(const struct changes *changes);
void ignored_part_remove(struct selection *selection, const struct selection *part);

void ignored_brief_make(struct ignored_brief *brief, const struct selection *part);
/* "coverage/, .env and more", unescaped. */
char *ignored_brief_places(const struct ignored_brief *brief) __attribute__((returns_nonnull));
void ignored_brief_cleanup(struct ignored_brief *brief);

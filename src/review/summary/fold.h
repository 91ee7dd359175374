/*
 * Folds a list of paths into a number of rows, by directory, naming as many as there is room for.
 */
#pragma once

#include "changes/renames/deltas.h"

struct tally {
	size_t files, dirs, deleted; /* deleted ones are among the files and dirs too */
	uint64_t bytes;
};

/* One delta, or all that lies in the directory which the first length bytes of path name. */
struct row {
	const char *path;
	size_t length;
	const struct delta *delta;	   /* the first of those that it stands for */
	const struct git_content *content; /* in its place, for a path that is only there */
	struct tally tally;
	enum {
		ROW_DELTA,
		ROW_DIR,
		ROW_BUNCH, /* the sensitive files that were added to it */
		ROW_REST   /* what no other row names */
	} kind;
};

struct rows {
	struct row *items;
	size_t count, capacity;
};

enum {
	/* From this many on, a directory's entries are bulk. */
	FOLD_BULK = 20
};

struct folding {
	/* Whether a directory's row stays folded even where there is room. May be NULL. */
	bool (*is_bulk)(const struct row *row, const void *context);
	const void *context;
	size_t room;
};

struct row row_of(const struct delta *delta);
void tally_add(struct tally *sum, const struct tally *part);
/* "8,412 files, 96 MB" */
void tally_describe(struct bytes *out, const struct tally *tally);
/* Adds to out at most folding->room rows, but at least one, that stand for all of leaves. */
void fold_rows(struct rows *leaves, const struct folding *folding, struct rows *out);
/* Into tree order, with the rest of a directory after what is named of it. */
void rows_sort(struct rows *rows);
void rows_cleanup(struct rows *rows);

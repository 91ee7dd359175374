/* The differences between two texts, word by word. */
#pragma once

#include "review/diff/hunks.h"

enum word_form {
	WORD_FORM_NONE,
	WORD_FORM_PLAIN, /* [-old-]{+new+} */
	WORD_FORM_COLOR,
	WORD_FORM_PORCELAIN,
};

enum word_cut {
	CUT_AT_SPACE, /* as git does: white space lies between words, and is not compared */
	CUT_FINELY,   /* names, single signs and runs of white space; nothing is passed over */
};

/* Each points into one of the texts, and holds at most one newline, at its end. */
struct word_pieces {
	struct line *items;
	size_t count, capacity;
};

/* Adds the new text in pieces, and among them those that were removed. */
MUST_CHECK int word_diff_find(struct word_pieces *pieces, struct line before, struct line after,
			      enum word_cut cut, struct error *err);
/* The same for all of a hunk. Its lines of context are pieces with the origin '='. */
MUST_CHECK int word_diff_of_hunk(struct word_pieces *pieces, const struct hunks *hunks,
				 const struct hunk *hunk, enum word_cut cut, struct error *err);
/* What git prints before and after a piece. */
const char *word_diff_opening(enum word_form form, char origin);
const char *word_diff_closing(enum word_form form, char origin);
/* How alike two lines are, in percent, by the words that both have. It is quick and rough. */
unsigned word_diff_likeness(struct line a, struct line b);
void word_pieces_cleanup(struct word_pieces *pieces);

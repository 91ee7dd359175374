/* One delta in git's patch format, exactly as git apply takes it. */
#pragma once

#include <stdio.h>

#include "review/diff/comparison.h"
#include "review/diff/word_diff.h"

/* Turns a change's path into what a header shows, with prefix ("a/", "b/" or "") before it. */
typedef void patch_namer(struct bytes *out, const struct changes *changes, const char *prefix,
			 const struct change *change);

/*
 * A patch knows only files and symlinks, and cannot turn one into the other. Fills parts with what
 * it can say of the delta, and gives their number.
 */
size_t patch_split(const struct delta *delta, struct delta parts[2]);
/* Whether git apply accepts the change's path. */
bool patch_can_name(const struct changes *changes, const struct change *change);
/* The lines from "diff --git" up to the index line. */
void patch_add_header(struct bytes *out, const struct changes *changes, const struct delta *part,
		      patch_namer *name);
/* The "---" and "+++" lines. */
void patch_add_labels(struct bytes *out, const struct changes *changes, const struct delta *part,
		      patch_namer *name);

struct stored_forms;

struct patch_writer {
	const struct changes *changes;
	FILE *out;
	const struct stored_forms *forms;
	struct hunk_rules rules;
	enum word_form words;
	bool sha256; /* git apply checks a binary patch against ids of the repository's kind */
};

struct patch_writer patch_begin(const struct changes *changes, FILE *out);
/* The comparison is that of the part, and not FORM_HUGE. */
MUST_CHECK int patch_write(const struct patch_writer *writer, const struct delta *part,
			   const struct comparison *comparison, struct error *err);

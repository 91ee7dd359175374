/* What a checkpoint was made before, in a few words. */
#pragma once

#include "checkpoint/record.h"

enum {
	CHECKPOINT_WORDS_WIDTH = 60
};

/* Adds them on one line, escaped. The label is cut so that they fit into width columns. */
void checkpoint_words_add(struct bytes *out, const struct checkpoint *checkpoint, size_t width);
/* The same for what followed it, uncut: a turn's prompt, or a run's command. Not for a rewind. */
void checkpoint_words_add_sequel(struct bytes *out, const struct checkpoint *checkpoint);
/* A stable word for JSON. */
const char *checkpoint_words_kind(enum checkpoint_kind kind);

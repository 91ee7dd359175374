/*
 * The directory "review" of a session, in which the review keeps what it remembers. Of a moment, it
 * is that of the running session. A reader takes no lock, since each table is replaced in one step.
 * A writer takes the lock, reads the table again, and changes only what is its own.
 */
#pragma once

#include "base/hash.h"
#include "session/table.h"

/* Gives a descriptor that holds the lock. */
MUST_CHECK int memory_lock(const struct session *session, struct error *err);
/* As table_load. The code of the error is 0 if the table is damaged, or of another version. */
MUST_CHECK int memory_load(struct table *table, const struct session *session, const char *name,
			   struct error *err);
int memory_damaged(const struct session *session, const char *name, struct error *err);
/* With the lock: renames a table that err calls damaged to NAME.damaged. Other errors stand. */
MUST_CHECK int memory_set_aside(int lock, const char *name, struct error *err);
void memory_begin(struct bytes *out, const char *name);
MUST_CHECK int memory_save(const struct session *session, const char *name, struct bytes *out,
			   struct error *err);

/* Versions of files are kept under their sums. One that is not durable may be lost in a crash. */
MUST_CHECK int memory_keep_text(const struct session *session, const struct bytes *text,
				bool durable, struct error *err);
/* Gives whether it is there, and whole. */
bool memory_find_text(const struct session *session, const char *sum, struct bytes *text);
/* With the lock: removes all but those in the sorted list. */
void memory_prune_texts(int lock, const struct strings *sums);

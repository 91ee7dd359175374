/* The user's notes to the agent. Each is stored with the version of the file that it was written
 * on. */
#pragma once

#include "base/hash.h"
#include "changes/changes.h"

enum {
	LONGEST_NOTE = 4000, /* bytes */
	MOST_NOTES = 1000
};

struct note_place {
	char *path;    /* absolute */
	uint32_t line; /* from 1; 0 for the whole file */
};

struct note {
	uint64_t id;
	struct note_place written, now;
	enum side side; /* the host's for a line that was removed */
	char *sum;	/* of that side's text, when it was written */
	char *quote;	/* the start of the line, escaped */
	char *text;	/* escaped */
	bool is_sent;
	bool is_outdated; /* its line has changed or gone, and now is the nearest place */
};

struct notes {
	struct note *items; /* by their places now */
	size_t count, capacity;
	const struct changes *changes;
};

/* Reads them anew, and follows their lines. If it fails there are none, and more can be written. */
MUST_CHECK int notes_read(struct notes *notes, const struct changes *changes, struct error *err);
struct note *notes_find(const struct notes *notes, uint64_t id);
size_t notes_count_unsent(const struct notes *notes);
void notes_cleanup(struct notes *notes);

/* Each of these stores its change at once, and reads the notes anew. Pointers to them are then
 * void. */
/* content is that side of the file, as it was shown. */
MUST_CHECK int notes_add(struct notes *notes, struct note_place place, enum side side,
			 const struct bytes *content, const char *text, struct error *err);
/* It is then to be sent again. An empty text deletes it. */
MUST_CHECK int notes_rewrite(struct notes *notes, const struct note *note, const char *text,
			     struct error *err);
/* Marks all as sent, but those that another review has written or changed since they were read. */
MUST_CHECK int notes_mark_sent(struct notes *notes, struct error *err);
/* Deletes those that were sent, and whose files are no longer among the changes. */
MUST_CHECK int notes_drop_done(struct notes *notes, struct error *err);
/* Adds the sums of the texts that the stored notes need. */
MUST_CHECK int notes_list_texts(const struct notes *notes, struct strings *sums, struct error *err);

/* note_places.c: sets where each note is now, and sorts them. It reads the files that have notes.
 */
void notes_follow(struct notes *notes);

/* note_texts.c */
/* "src/cart.ts:12", escaped. */
void note_describe_place(struct bytes *out, const struct changes *changes, const struct note *note);
/* Those that are not sent yet, as a prompt for the agent. */
void notes_write_prompt(const struct notes *notes, struct bytes *out);
/* The members "notes" and "notes_complete". */
void notes_add_json(struct bytes *out, const struct changes *changes);

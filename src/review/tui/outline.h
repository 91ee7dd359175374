/* The change set as a tree to walk and to choose from: sections, directories, files. */
#pragma once

#include "changes/content/content.h"
#include "changes/dependencies.h"
#include "review/diff/page.h"
#include "review/memory/notes.h"
#include "review/memory/readings.h"
#include "review/sections.h"
#include "review/tui/choices.h"

enum topic_kind {
	TOPIC_SECTION,
	TOPIC_DIR,
	TOPIC_FILE,
	TOPIC_HISTORY, /* refs, index and objects, which are taken or left together */
	TOPIC_NOTICES,
	TOPIC_NOTES, /* all of the user's; always the last topic, and hidden while there are none */
	/* What that history holds. These are read, and not chosen. */
	TOPIC_TIP,
	TOPIC_REVISION,
	TOPIC_VERSION,
};

struct topic {
	enum topic_kind kind;
	enum section section;
	const struct delta *delta; /* a file's own; a directory's first */
	const struct git_content *content;
	size_t part;	 /* the index there of the tip, the revision or the file */
	size_t from, to; /* the part of that delta's path which is its label */
	size_t end;	 /* the topics up to this index lie below it */
	size_t depth;
	size_t leaves, taken, split; /* files at or below it: all, wholly taken, taken in part */
	size_t unread, changed; /* of those files: not read as they are; of these, read before */
	size_t notes;
	bool open;
	bool is_hidden;	   /* it holds nothing new, and only that is shown */
	bool is_unfolded;  /* of a file: it is not generated, or the user has asked for its lines */
	bool stays_unread; /* of a file: the user said so */
	bool starts_left;  /* of a file: unless the user takes it */
};

/* For the work between two checkpoints, in which nothing is chosen or remembered. */
struct outline_step {
	struct bytes range, label; /* escaped */
	bool is_first, is_last;
};

struct outline {
	struct topic *items; /* each before what lies below it */
	size_t count, capacity;
	const struct changes *changes;
	struct choices *choices;
	const struct outline_step *step; /* NULL for the whole session */
	struct ledger remembered;	 /* the choices */
	struct readings readings;
	struct notes notes;
	struct deltas deltas;
	struct dependencies dependencies; /* found at the first choice, since that reads files */
	bool has_dependencies;
	struct strings notices;
	long *parents; /* for each change, that of the nearest directory above it, or -1 */
	bool *listed;  /* for each change, whether a topic stands for it */
};

/* outline_recall or outline_make_step must follow. */
void outline_build(struct outline *outline, const struct changes *changes, struct choices *choices);
void outline_cleanup(struct outline *outline);
/* Whether it stands for the choices below it. */
bool outline_is_group(const struct topic *topic);
bool outline_can_open(const struct topic *topic);
size_t outline_add_topic(struct outline *outline, struct topic topic);
/* The number of a file's change. */
size_t outline_change_of(const struct outline *outline, const struct topic *topic);
/* Whether a file is unread, or has changed since an earlier review. */
bool outline_has_new(const struct outline *outline);
/* Hides the other files, or none. Gives false, and hides none, if nothing is new. */
bool outline_show_only_new(struct outline *outline, bool only_new);

/* remember.c */
/* Whether a review may have stored choices. It needs no outline. */
bool outline_has_memory(const struct changes *changes);
/*
 * Restores what earlier reviews left. Where they say nothing, the changes in starts_left are left.
 * If it fails, it has restored all that it could.
 */
MUST_CHECK int outline_recall(struct outline *outline, const struct selection *starts_left,
			      struct error *err);
/* In place of that, for a step, which has nothing to recall. */
void outline_make_step(struct outline *outline, const struct outline_step *step);
/* Stores the choices and readings, if they have changed. */
MUST_CHECK int outline_remember(struct outline *outline, struct error *err);
/* Removes the stored versions of files that nothing refers to. */
void outline_forget_texts(const struct outline *outline);

/* content_topics.c: adds each branch with its commits, and each commit with its files. */
void content_topics_add(struct outline *outline, const struct git_content *content);
void content_topics_label(struct bytes *out, const struct outline *outline,
			  const struct topic *topic);
void content_topics_page(struct page *page, const struct outline *outline,
			 const struct topic *topic, const struct page_form *form);
/* The paths that the changes do not say all about. */
void content_topics_list_differing(struct page *page, const struct changes *changes);
/* Whether TOPIC_HISTORY stands for it. */
bool outline_is_history(const struct outline *outline, const struct change *change);

/* select.c: each also takes or leaves what cannot be committed otherwise. */
/* Hidden files stay as they are. */
void outline_take(struct outline *outline, const struct topic *topic, bool take);
/* Takes all from first to end that is not hidden; or leaves it, if it is all taken. */
void outline_toggle(struct outline *outline, const struct topic *first, const struct topic *end);
/* The two steps of leaving, for many topics at once. */
void outline_set(struct outline *outline, const struct topic *topic, bool take);
void outline_settle(struct outline *outline, bool take);
void outline_recount(struct outline *outline);
/* The counts of the whole outline, as those of one topic. */
struct topic outline_total(const struct outline *outline);

/* preview.c: all escaped. */
/* Its name among its siblings. */
void outline_label(struct bytes *out, const struct outline *outline, const struct topic *topic);
/* "[x]", "[ ]" or "[~]". */
const char *outline_mark(const struct topic *topic);
/* "12 of 15 changes" */
void outline_describe_total(struct bytes *out, const struct outline *outline);
/* "3 unread, 1 changed"; nothing if all is read. */
void outline_describe_unread(struct bytes *out, const struct outline *outline);
/* Away from its place, it names its line. */
struct page_line outline_note_line(const struct outline *outline, const struct note *note,
				   bool is_at_its_place);
/* For all but a file; see review/tui/sheet.h. */
void outline_page(struct page *page, const struct outline *outline, const struct topic *topic,
		  const struct page_form *form);

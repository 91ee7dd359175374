/* The change set as a tree to walk and to choose from: sections, directories, files. */
#pragma once

#include "changes/content/content.h"
#include "changes/dependencies.h"
#include "review/diff/page.h"
#include "review/sections.h"
#include "review/tui/choices.h"

enum topic_kind {
	TOPIC_SECTION,
	TOPIC_DIR,
	TOPIC_FILE,
	TOPIC_HISTORY, /* refs, index and objects, which are taken or left together */
	TOPIC_NOTICES,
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
	bool open;
};

struct outline {
	struct topic *items; /* each before what lies below it */
	size_t count, capacity;
	const struct changes *changes;
	struct choices *choices;
	struct deltas deltas;
	struct dependencies dependencies;
	struct strings notices;
	long *parents; /* for each change, that of the nearest directory above it, or -1 */
	bool *listed;  /* for each change, whether a topic stands for it */
};

/* All changes must be selected. */
void outline_build(struct outline *outline, const struct changes *changes, struct choices *choices);
void outline_cleanup(struct outline *outline);
/* Whether it stands for the choices below it. */
bool outline_is_group(const struct topic *topic);
bool outline_can_open(const struct topic *topic);
size_t outline_add_topic(struct outline *outline, struct topic topic);

/* content_topics.c: adds each branch with its commits, and each commit with its files. */
void content_topics_add(struct outline *outline, const struct git_content *content);
void content_topics_label(struct bytes *out, const struct outline *outline,
			  const struct topic *topic);
void content_topics_page(struct page *page, const struct outline *outline,
			 const struct topic *topic);
/* The paths that the changes do not say all about. */
void content_topics_list_differing(struct page *page, const struct changes *changes);
/* Whether TOPIC_HISTORY stands for it. */
bool outline_is_history(const struct outline *outline, const struct change *change);

/* select.c: each also takes or leaves what cannot be committed otherwise. */
void outline_take(struct outline *outline, const struct topic *topic, bool take);
void outline_take_all(struct outline *outline, bool take);
void outline_take_hunk(struct outline *outline, const struct topic *topic, size_t hunk,
		       size_t hunk_count, bool take);
bool outline_has_hunk(const struct outline *outline, const struct topic *topic, size_t hunk);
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
void outline_page(struct page *page, const struct outline *outline, const struct topic *topic);

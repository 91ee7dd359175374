/* What the review shows of a topic: its label in the list, and its page beside that. */
#include <string.h>

#include "base/escape.h"
#include "review/describe.h"
#include "review/summary/fold.h"
#include "review/tui/outline.h"
#include "review/words.h"

enum {
	LISTED_AT_MOST = 200
};

#define HISTORY_LABEL "commits and refs"

static void add_path_label(struct bytes *out, const struct outline *outline,
			   const struct topic *topic, size_t from)
{
	AUTO(mem) char *path = text_copy_n(topic->delta->change->path, topic->to);

	if (from == 0)
		describe_path(out, outline->changes, path);
	else
		escape_add(out, path + from, topic->to - from);
	if (topic->kind == TOPIC_DIR || delta_is_dir(topic->delta))
		bytes_add_text(out, "/");
}

void outline_label(struct bytes *out, const struct outline *outline, const struct topic *topic)
{
	const char *title = section_titles[topic->section];

	if (topic->content)
		content_topics_label(out, outline, topic);
	else if (topic->kind == TOPIC_SECTION)
		bytes_add_text(out, topic->section == SECTION_SENSITIVE ? "Runs later" : title);
	else if (topic->kind == TOPIC_NOTES)
		bytes_add_text(out, outline->step ? "No changes" : "Your notes");
	else if (topic->kind == TOPIC_HISTORY || topic->kind == TOPIC_NOTICES)
		bytes_add_text(out, topic->kind == TOPIC_HISTORY ? HISTORY_LABEL : "Notices");
	else
		add_path_label(out, outline, topic, topic->from);
}

const char *outline_mark(const struct topic *topic)
{
	if (topic->leaves == 0)
		return "   ";
	if (topic->taken == topic->leaves)
		return "[x]";
	return topic->taken + topic->split > 0 ? "[~]" : "[ ]";
}

void outline_describe_total(struct bytes *out, const struct outline *outline)
{
	struct topic total = outline_total(outline);

	words_number(out, total.taken + total.split);
	bytes_add_text(out, " of ");
	words_count(out, total.leaves, "change");
	if (total.split > 0) {
		bytes_add_text(out, " (");
		words_number(out, total.split);
		bytes_add_text(out, " in part)");
	}
}

void outline_describe_unread(struct bytes *out, const struct outline *outline)
{
	struct topic total = outline_total(outline);

	if (total.unread == 0)
		return;
	words_number(out, total.unread);
	bytes_add_text(out, " unread");
	if (total.changed > 0) {
		bytes_add_text(out, ", ");
		words_number(out, total.changed);
		bytes_add_text(out, " changed");
	}
}

static void add_listing_line(struct page *page, const struct outline *outline,
			     const struct topic *topic)
{
	struct bytes line = {0};

	if (topic->kind == TOPIC_HISTORY) {
		bytes_add_text(&line, "   " HISTORY_LABEL);
	} else {
		bytes_printf(&line, "%c  ", describe_letter(topic->delta));
		describe_name(&line, outline->changes, topic->delta);
	}
	page_add(page, TEXT_STYLE_PLAIN, line.data);
}

static void add_group(struct page *page, const struct outline *outline, const struct topic *group)
{
	const struct topic *end = outline->items + group->end;
	struct bytes title = {0}, counts = {0};
	struct tally tally = {0};
	size_t listed = 0;

	if (group->kind == TOPIC_SECTION)
		bytes_add_text(&title, section_titles[group->section]);
	else
		add_path_label(&title, outline, group, 0);
	page_add(page, TEXT_STYLE_HEADER, title.data);
	for (const struct topic *topic = group; topic < end; topic++) {
		struct row row = topic->kind == TOPIC_FILE ? row_of(topic->delta) : (struct row){0};

		tally_add(&tally, &row.tally);
	}
	tally_describe(&counts, &tally);
	if (counts.data)
		page_add(page, TEXT_STYLE_NOTE, counts.data);
	for (const struct topic *topic = group; topic < end; topic++)
		if (!outline_is_group(topic) && !topic->content && listed++ < LISTED_AT_MOST)
			add_listing_line(page, outline, topic);
	if (listed > LISTED_AT_MOST)
		page_add(page, TEXT_STYLE_NOTE,
			 text_format("and %zu more", listed - LISTED_AT_MOST));
}

/* Takes over name. */
static void add_history_entry(struct page *page, struct bytes name, const char *facts,
			      enum conflict conflict, const char *sensitive)
{
	bytes_printf(&name, ": %s", facts);
	page_add(page, TEXT_STYLE_PLAIN, name.data);
	if (conflict)
		page_add(page, TEXT_STYLE_WARNING,
			 text_format("  conflict: it %s", conflict_describe(conflict)));
	if (sensitive)
		page_add(page, TEXT_STYLE_WARNING,
			 text_format("  needs its own yes: %s", sensitive));
}

static void add_refs(struct page *page, const struct changes *changes,
		     const struct repository_change *repository, struct tally *others)
{
	ARRAY_EACH(ref, &repository->refs) {
		AUTO(bytes) struct bytes facts = {0};
		struct bytes name = {0};

		describe_ref(&name, changes, repository, ref);
		describe_move(
			&facts, ref,
			content_find_tip(content_of_repository(changes, repository->index), ref));
		add_history_entry(page, name, bytes_text(&facts), ref->conflict, ref->sensitive);
	}
	ARRAY_EACH(pack, &repository->packs)
		tally_add(others, &(struct tally){.files = 1, .bytes = pack->entry.size});
}

static void add_git_file(struct page *page, const struct changes *changes,
			 const struct delta *delta)
{
	struct bytes name = {0};

	describe_name(&name, changes, delta);
	add_history_entry(page, name,
			  delta->change->git == GIT_INDEX ? "what is staged" : "changed",
			  delta->change->conflict, NULL);
}

static void add_history(struct page *page, const struct outline *outline)
{
	struct bytes others = {0};
	struct tally tally = {0};

	page_add(page, TEXT_STYLE_HEADER, text_copy("Git's " HISTORY_LABEL));
	page_add(page, TEXT_STYLE_NOTE,
		 text_copy("They are taken or left together, with the index."));
	ARRAY_EACH(repository, &outline->changes->repositories)
		add_refs(page, outline->changes, repository, &tally);
	content_topics_list_differing(page, outline->changes);
	ARRAY_EACH(delta, &outline->deltas) {
		const struct change *change = delta->change;
		struct row row = row_of(delta);

		if (!outline_is_history(outline, change))
			continue;
		if (change->conflict || change->git == GIT_INDEX)
			add_git_file(page, outline->changes, delta);
		else if (!delta_is_implied(&outline->deltas, delta))
			tally_add(&tally, &row.tally);
	}
	tally_describe(&others, &tally);
	if (others.data)
		page_add(page, TEXT_STYLE_PLAIN, text_format("internals: %s", others.data));
	bytes_cleanup(&others);
}

static void add_notes(struct page *page, const struct outline *outline)
{
	page_add(page, TEXT_STYLE_HEADER, text_copy("Your notes"));
	ARRAY_EACH(note, &outline->notes) {
		uint32_t number = (uint32_t)(note - outline->notes.items) + 1;
		struct bytes place = {0};

		page_add(page, TEXT_STYLE_PLAIN, text_copy(""));
		note_describe_place(&place, outline->changes, note);
		page_add(page, TEXT_STYLE_HUNK, place.data)->note = number;
		if (*note->quote)
			page_add(page, TEXT_STYLE_FAINT, text_copy(note->quote))->note = number;
		*ARRAY_PUSH(page) = outline_note_line(outline, note, true);
	}
}

struct page_line outline_note_line(const struct outline *outline, const struct note *note,
				   bool is_at_its_place)
{
	struct bytes text = {0};

	bytes_add_text(&text, note->is_sent ? "Sent" : "Note");
	if (!is_at_its_place && note->now.line > 0)
		bytes_printf(&text, " on %sline %u", note->side == SIDE_HOST ? "old " : "",
			     note->now.line);
	bytes_printf(&text, "%s: %s", note->is_outdated ? " (the line has changed)" : "",
		     note->text);
	return (struct page_line){.text = text.data,
				  .text_style = TEXT_STYLE_REMARK,
				  .hunk = -1,
				  .note = (uint32_t)(note - outline->notes.items) + 1};
}

void outline_page(struct page *page, const struct outline *outline, const struct topic *topic,
		  const struct page_form *form)
{
	if (topic->content) {
		content_topics_page(page, outline, topic, form);
	} else if (topic->kind == TOPIC_NOTES && outline->step) {
		page_add(page, TEXT_STYLE_PLAIN, text_copy("No file changed in this step"));
	} else if (topic->kind == TOPIC_NOTES) {
		add_notes(page, outline);
	} else if (topic->kind == TOPIC_HISTORY) {
		add_history(page, outline);
	} else if (topic->kind == TOPIC_NOTICES) {
		page_add(page, TEXT_STYLE_HEADER, text_copy("Notices"));
		ARRAY_EACH(notice, &outline->notices)
			page_add(page, TEXT_STYLE_PLAIN, escape_text(*notice));
	} else {
		add_group(page, outline, topic);
	}
}

#include "review/tui/outline.h"

#include <string.h>

#include "base/path.h"
#include "changes/count.h"
#include "review/notices.h"
#include "review/summary/fold.h"

enum {
	DEEPEST = 16 /* below that, files are listed by their longer paths */
};

bool outline_is_group(const struct topic *topic)
{
	return topic->kind == TOPIC_SECTION || topic->kind == TOPIC_DIR;
}

bool outline_can_open(const struct topic *topic)
{
	return outline_is_group(topic) || topic->kind == TOPIC_TIP || topic->kind == TOPIC_REVISION;
}

bool outline_is_history(const struct outline *outline, const struct change *change)
{
	return count_is_history(outline->changes, change);
}

size_t outline_add_topic(struct outline *outline, struct topic topic)
{
	topic.end = outline->count + 1;
	*ARRAY_PUSH(outline) = topic;
	return outline->count - 1;
}

static size_t index_of(const struct outline *outline, const struct change *change)
{
	return (size_t)(change - outline->changes->items);
}

size_t outline_change_of(const struct outline *outline, const struct topic *topic)
{
	return index_of(outline, topic->delta->change);
}

static void add_file(struct outline *outline, const struct delta *delta, struct topic topic)
{
	topic.kind = TOPIC_FILE;
	topic.delta = delta;
	topic.to = strlen(delta->change->path);
	outline_add_topic(outline, topic);
	outline->listed[index_of(outline, delta->change)] = true;
	if (delta->old)
		outline->listed[index_of(outline, delta->old)] = true;
}

/* Where a path's label starts at the top of a section: after the workspace or the home. */
static size_t top_of(const struct outline *outline, const char *path)
{
	const struct layout *layout = &outline->changes->session->layout;
	const char *rest = path_below(path, layout->workspace);

	if (!rest && layout->home)
		rest = path_below(path, layout->home);
	return rest ? (size_t)(rest - path) : 1;
}

/* The length of the longest directory that holds both. */
static size_t shared_dir(const char *a, const char *b)
{
	size_t length = 0;

	for (size_t i = 0; a[i] && a[i] == b[i]; i++)
		if (a[i] == '/')
			length = i;
	return length;
}

static bool starts_open(const struct outline *outline, const struct topic *dir,
			const struct row *first, const struct row *end)
{
	AUTO(mem) char *path = text_copy_n(dir->delta->change->path, dir->to);
	const struct change *change = changes_find(outline->changes, path);

	if (dir->depth == 1 && (dir->section == SECTION_IGNORED || dir->section == SECTION_GIT))
		return false;
	if (end - first > FOLD_BULK && change && change->kind != CHANGE_MODE)
		return false;
	/* A directory that only moved has nothing in it to read. */
	while (first < end && first->delta->carried)
		first++;
	return first < end;
}

/* The recursion ends at DEEPEST. */
// NOLINTNEXTLINE(misc-no-recursion)
static void add_entries(struct outline *outline, const struct row *first, const struct row *end,
			struct topic template)
{
	for (const struct row *at = first, *next; at < end; at = next) {
		size_t from = template.from ? template.from : top_of(outline, at->path);
		const char *slash = template.depth < DEEPEST ? strchr(at->path + from, '/') : NULL;

		for (next = at + 1; slash && next < end; next++)
			if (strncmp(at->path, next->path, (size_t)(slash - at->path) + 1) != 0)
				break;
		if (next == at + 1) {
			add_file(outline, at->delta, template);
			continue;
		}

		struct topic dir = template, inside = template;

		dir.kind = TOPIC_DIR;
		dir.delta = at->delta;
		dir.to = shared_dir(at->path, next[-1].path);
		dir.open = starts_open(outline, &dir, at, next);
		inside.from = dir.to + 1;
		inside.depth++;

		size_t index = outline_add_topic(outline, dir);

		add_entries(outline, at, next, inside);
		outline->items[index].end = outline->count;
	}
}

static bool list_history(struct outline *outline)
{
	bool found = outline->changes->repositories.count > 0;

	ARRAY_EACH(change, outline->changes)
		if (outline_is_history(outline, change))
			found = outline->listed[index_of(outline, change)] = true;
	return found;
}

static void add_section(struct outline *outline, enum section section)
{
	AUTO(rows) struct rows rows = {0};
	bool history = section == SECTION_GIT && list_history(outline);

	ARRAY_EACH(delta, &outline->deltas)
		if (section_of(outline->changes, delta->change) == section &&
		    count_has_delta(&outline->deltas, delta))
			*ARRAY_PUSH(&rows) = row_of(delta);
	if (rows.count == 0 && !history)
		return;

	size_t index = outline_add_topic(
		outline, (struct topic){.kind = TOPIC_SECTION, .section = section, .open = true});
	struct topic template = {.section = section, .depth = 1};

	if (history)
		outline_add_topic(
			outline,
			(struct topic){.kind = TOPIC_HISTORY, .section = section, .depth = 1});
	ARRAY_EACH(content, &outline->changes->contents)
		if (section == SECTION_GIT)
			content_topics_add(outline, *content);
	if (rows.count > 0)
		add_entries(outline, rows.items, rows.items + rows.count, template);
	outline->items[index].end = outline->count;
}

static void find_parents(struct outline *outline)
{
	const struct change *items = outline->changes->items;

	for (long i = 0; i < (long)outline->changes->count; i++) {
		long above = i - 1;

		while (above >= 0 && !path_below(items[i].path, items[above].path))
			above = outline->parents[above];
		outline->parents[i] = above;
	}
}

void outline_build(struct outline *outline, const struct changes *changes, struct choices *choices)
{
	AUTO(selection) struct selection all = selection_new(changes, true);

	*outline = (struct outline){.changes = changes,
				    .choices = choices,
				    .parents = mem_zeroed(changes->count, sizeof(long)),
				    .listed = mem_zeroed(changes->count, sizeof(bool))};
	deltas_build(&outline->deltas, &all);
	find_parents(outline);
	for (enum section section = 0; section < SECTION_COUNT; section++)
		add_section(outline, section);
	notices_collect(&all, &outline->notices);
	if (outline->notices.count > 0)
		outline_add_topic(outline, (struct topic){.kind = TOPIC_NOTICES});
	outline_add_topic(outline, (struct topic){.kind = TOPIC_NOTES});
}

/* One that has changed stays new for this review, though the cursor may have rested on it. */
static bool is_new(const struct outline *outline, const struct topic *topic)
{
	return topic->kind == TOPIC_FILE &&
	       (topic->unread > 0 || readings_of(&outline->readings, topic->delta)->has_changed);
}

bool outline_has_new(const struct outline *outline)
{
	ARRAY_EACH(topic, outline)
		if (is_new(outline, topic))
			return true;
	return false;
}

bool outline_show_only_new(struct outline *outline, bool only_new)
{
	bool hides = only_new && outline_has_new(outline);

	for (size_t i = outline->count; i-- > 0;) {
		struct topic *topic = &outline->items[i];

		if (topic->kind == TOPIC_FILE)
			topic->is_hidden = hides && !is_new(outline, topic);
		if (!outline_is_group(topic))
			continue;
		topic->is_hidden = true;
		for (size_t below = i + 1; below < topic->end; below = outline->items[below].end)
			topic->is_hidden &= outline->items[below].is_hidden;
	}
	return hides;
}

void outline_cleanup(struct outline *outline)
{
	ledger_cleanup(&outline->remembered);
	readings_cleanup(&outline->readings);
	notes_cleanup(&outline->notes);
	deltas_cleanup(&outline->deltas);
	dependencies_cleanup(&outline->dependencies);
	strings_cleanup(&outline->notices);
	free(outline->parents);
	free(outline->listed);
	free(outline->items);
	*outline = (struct outline){0};
}

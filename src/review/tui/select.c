/*
 * Takes and leaves topics. Whatever follows from a choice (see changes/dependencies.h) shows in the
 * marks at once, so a commit never holds more than the user saw taken.
 */
#include <string.h>

#include "review/tui/outline.h"

static size_t index_of(const struct outline *outline, const struct change *change)
{
	return (size_t)(change - outline->changes->items);
}

static bool becomes_dir(const struct change *change)
{
	return S_ISDIR(change->upper.mode) && !S_ISDIR(change->host.mode);
}

/* An unlisted directory is made only for an entry that is taken, and removed once it is empty. */
static void derive_directories(struct outline *outline)
{
	const struct change *items = outline->changes->items;
	bool *taken = outline->choices->taken;

	for (size_t i = 0; i < outline->changes->count; i++)
		if (!outline->listed[i])
			taken[i] = !becomes_dir(&items[i]);
	for (size_t i = outline->changes->count; i-- > 0;) {
		long parent = outline->parents[i];

		if (parent >= 0 && !outline->listed[parent] &&
		    taken[i] == becomes_dir(&items[parent]))
			taken[parent] = taken[i];
	}
}

void outline_settle(struct outline *outline, bool take)
{
	size_t count = outline->choices->count;
	AUTO(mem) bool *taken = mem_zeroed(count, sizeof(bool));

	if (!outline->has_dependencies)
		dependencies_find(&outline->dependencies, outline->changes);
	outline->has_dependencies = true;
	memcpy(taken, outline->choices->taken, count * sizeof(bool));
	if (take)
		dependencies_take_needed(&outline->dependencies, NEEDS_ALL | SHOWN_AS_RENAME,
					 taken);
	else
		dependencies_leave_dependent(&outline->dependencies, NEEDS_ALL | SHOWN_AS_RENAME,
					     taken);
	for (size_t i = 0; i < count; i++)
		if (taken[i] != outline->choices->taken[i])
			choices_set(outline->choices, i, taken[i]);
	derive_directories(outline);
	outline_recount(outline);
}

void outline_set(struct outline *outline, const struct topic *topic, bool take)
{
	if (topic->kind == TOPIC_FILE)
		choices_set(outline->choices, index_of(outline, topic->delta->change), take);
	if (topic->kind == TOPIC_FILE && delta_is_rename(topic->delta))
		choices_set(outline->choices, index_of(outline, topic->delta->old), take);
	if (topic->kind != TOPIC_HISTORY)
		return;
	ARRAY_EACH(change, outline->changes)
		if (outline_is_history(outline, change))
			choices_set(outline->choices, index_of(outline, change), take);
	for (size_t item = outline->changes->count; item < outline->choices->count; item++)
		choices_set(outline->choices, item, take);
}

static void take_shown(struct outline *outline, const struct topic *first, const struct topic *end,
		       bool take)
{
	for (const struct topic *at = first; at < end; at++)
		if (!at->is_hidden)
			outline_set(outline, at, take);
	outline_settle(outline, take);
}

void outline_take(struct outline *outline, const struct topic *topic, bool take)
{
	take_shown(outline, topic, outline->items + topic->end, take);
}

void outline_toggle(struct outline *outline, const struct topic *first, const struct topic *end)
{
	bool has_left = false;

	for (const struct topic *at = first; at < end; at++)
		has_left |= !at->is_hidden && !outline_is_group(at) && at->taken < at->leaves;
	take_shown(outline, first, end, has_left);
}

static bool is_history_taken(const struct outline *outline)
{
	if (outline->changes->repositories.count > 0)
		return outline->choices->taken[outline->changes->count];
	ARRAY_EACH(change, outline->changes)
		if (outline_is_history(outline, change))
			return outline->choices->taken[index_of(outline, change)];
	return false;
}

/* Adds up the topics from first to end that lie directly at that level. */
static void add_up(const struct outline *outline, size_t first, size_t end, struct topic *sum)
{
	for (size_t i = first; i < end; i = outline->items[i].end) {
		sum->leaves += outline->items[i].leaves;
		sum->taken += outline->items[i].taken;
		sum->split += outline->items[i].split;
		sum->unread += outline->items[i].unread;
		sum->changed += outline->items[i].changed;
		sum->notes += outline->items[i].notes;
	}
}

static void count_file(const struct outline *outline, struct topic *topic, const size_t *notes)
{
	size_t change = outline_change_of(outline, topic);
	const struct reading *reading = readings_of(&outline->readings, topic->delta);

	topic->split = choices_find_split(outline->choices, change) != NULL;
	topic->taken = outline->choices->taken[change] && !topic->split;
	/* A file that only went with its directory has nothing in it to read. */
	topic->unread = !reading->is_read && !topic->delta->carried;
	topic->changed = topic->unread && reading->has_changed;
	topic->notes = notes[change];
}

void outline_recount(struct outline *outline)
{
	AUTO(mem) size_t *notes = mem_zeroed(outline->changes->count + 1, sizeof(size_t));

	ARRAY_EACH(note, &outline->notes) {
		const struct change *change = changes_find(outline->changes, note->now.path);

		if (change && !note->is_sent)
			notes[index_of(outline, change)]++;
	}
	for (size_t i = outline->count; i-- > 0;) {
		struct topic *topic = &outline->items[i];

		topic->leaves = topic->kind == TOPIC_FILE || topic->kind == TOPIC_HISTORY;
		topic->taken = topic->kind == TOPIC_HISTORY && is_history_taken(outline);
		topic->split = topic->unread = topic->changed = topic->notes = 0;
		if (topic->kind == TOPIC_FILE)
			count_file(outline, topic, notes);
		if (topic->kind == TOPIC_NOTES)
			topic->is_hidden = outline->notes.count == 0 && outline->count > 1;
		add_up(outline, i + 1, topic->end, topic);
	}
}

struct topic outline_total(const struct outline *outline)
{
	struct topic total = {0};

	add_up(outline, 0, outline->count, &total);
	return total;
}

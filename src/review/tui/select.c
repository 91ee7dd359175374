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

static void settle(struct outline *outline, bool take)
{
	size_t count = outline->choices->count;
	AUTO(mem) bool *taken = mem_zeroed(count, sizeof(bool));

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

static void set_leaf(struct outline *outline, const struct topic *topic, bool take)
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

void outline_take(struct outline *outline, const struct topic *topic, bool take)
{
	for (const struct topic *at = topic; at < outline->items + topic->end; at++)
		set_leaf(outline, at, take);
	settle(outline, take);
}

void outline_take_all(struct outline *outline, bool take)
{
	ARRAY_EACH(topic, outline)
		set_leaf(outline, topic, take);
	settle(outline, take);
}

void outline_take_hunk(struct outline *outline, const struct topic *topic, size_t hunk,
		       size_t hunk_count, bool take)
{
	choices_set_hunk(outline->choices, index_of(outline, topic->delta->change), hunk,
			 hunk_count, take);
	outline_recount(outline);
}

bool outline_has_hunk(const struct outline *outline, const struct topic *topic, size_t hunk)
{
	return choices_has_hunk(outline->choices, index_of(outline, topic->delta->change), hunk);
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
	}
}

void outline_recount(struct outline *outline)
{
	for (size_t i = outline->count; i-- > 0;) {
		struct topic *topic = &outline->items[i];

		topic->leaves = topic->kind == TOPIC_FILE || topic->kind == TOPIC_HISTORY;
		topic->taken = topic->kind == TOPIC_HISTORY && is_history_taken(outline);
		topic->split = 0;
		if (topic->kind == TOPIC_FILE) {
			size_t change = index_of(outline, topic->delta->change);

			topic->split = choices_find_split(outline->choices, change) != NULL;
			topic->taken = outline->choices->taken[change] && !topic->split;
		}
		add_up(outline, i + 1, topic->end, topic);
	}
}

struct topic outline_total(const struct outline *outline)
{
	struct topic total = {0};

	add_up(outline, 0, outline->count, &total);
	return total;
}

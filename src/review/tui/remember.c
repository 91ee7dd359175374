/*
 * The choices from one review to the next. A row is empty for what is as it starts, and else TAKEN,
 * or LEFT followed by the names of the edits that are taken all the same. So what was left stays
 * left when it changes, and in a file that is taken in part, an edit that the user has not seen is
 * left.
 */
#include "review/memory/files.h"
#include "review/tui/outline.h"

#define CHOICES "choices"
#define LEFT "left"
#define TAKEN "taken"

static bool has_choice(const struct topic *topic)
{
	return topic->kind == TOPIC_FILE || topic->kind == TOPIC_HISTORY;
}

static size_t row_of_topic(const struct outline *outline, const struct topic *topic)
{
	return topic->kind == TOPIC_FILE ? outline_change_of(outline, topic)
					 : outline->changes->count;
}

/* If the file cannot be read, it stays left. */
static void recall_edits(struct outline *outline, const struct topic *topic,
			 const struct strings *row)
{
	AUTO(comparison) struct comparison comparison = {0};
	AUTO(edits) struct edits edits = {0};
	AUTO(strings) struct strings names = {0}, wanted = {0};
	struct error unused;

	if (comparison_make_readable(&comparison, outline->changes, topic->delta, READING_LIMIT,
				     &unused) < 0 ||
	    !choices_can_split(topic->delta, &comparison))
		return;
	edits_of_hunks(&edits, &comparison.hunks);
	edits_name(&edits, &comparison.before, &comparison.after, &names);
	strings_add_all(&wanted, (const char *const *)row->items + 1);
	strings_sort(&wanted);
	choices_take_only(outline->choices, outline_change_of(outline, topic), &names, &wanted);
}

/* A file that was left stays so under a new name. */
static const struct strings *find_row(const struct outline *outline, const struct topic *topic)
{
	const struct ledger_row *rows = outline->remembered.rows;
	const struct strings *own = &rows[row_of_topic(outline, topic)].fields;

	if (own->count > 0 || topic->kind != TOPIC_FILE || !topic->delta->old)
		return own;
	return &rows[topic->delta->old - outline->changes->items].fields;
}

static void recall_choices(struct outline *outline, const struct selection *starts_left)
{
	bool has_left = false;

	ARRAY_EACH(topic, outline) {
		if (!has_choice(topic))
			continue;

		const struct strings *row = find_row(outline, topic);
		bool is_file = topic->kind == TOPIC_FILE;
		bool is_spent =
			is_file && readings_of(&outline->readings, topic->delta)->was_committed;
		bool has_row = row->count > 0 && !is_spent;

		topic->starts_left = is_file && selection_has(starts_left, topic->delta->change);
		if (has_row ? text_equal(row->items[0], TAKEN) : !topic->starts_left)
			continue;
		outline_set(outline, topic, false);
		if (is_file && has_row && row->count > 1)
			recall_edits(outline, topic, row);
		has_left = true;
	}
	if (has_left)
		outline_settle(outline, false);
	else
		outline_recount(outline);
}

bool outline_has_memory(const struct changes *changes)
{
	AUTO(table) struct table table = {0};
	struct error unused;

	return memory_load(&table, changes->session, CHOICES, &unused) < 0 ||
	       table_has_more(&table);
}

int outline_recall(struct outline *outline, const struct selection *starts_left, struct error *err)
{
	int result = 0;

	/* The last failure is the one that is told, so the gravest comes last. */
	if (readings_open(&outline->readings, &outline->deltas, err) < 0)
		result = error_prefix(err, "nothing counts as read");
	if (notes_read(&outline->notes, outline->changes, err) < 0)
		result = error_prefix(err, "your notes cannot be shown");
	else if (notes_drop_done(&outline->notes, err) < 0)
		result = -1;
	if (ledger_open(&outline->remembered, outline->changes, CHOICES, err) < 0)
		result = error_prefix(err, "what you left is taken again");
	recall_choices(outline, starts_left);
	return result;
}

void outline_make_step(struct outline *outline, const struct outline_step *step)
{
	outline->step = step;
	readings_begin(&outline->readings, outline->changes);
	outline_recount(outline);
}

static void set_choice(struct outline *outline, const struct topic *topic)
{
	size_t row = row_of_topic(outline, topic);
	const struct split_file *split =
		topic->split ? choices_find_split(outline->choices, row) : NULL;
	AUTO(strings) struct strings fields = {0};

	if (topic->taken && topic->starts_left)
		strings_add(&fields, TAKEN);
	else if (split || (!topic->taken && !topic->starts_left))
		strings_add(&fields, LEFT);
	if (split)
		strings_add_all(&fields, (const char *const *)split->taken.items);
	ledger_set(&outline->remembered, row, (const char *const *)fields.items);
	if (topic->kind == TOPIC_FILE && delta_is_rename(topic->delta))
		ledger_set(&outline->remembered,
			   (size_t)(topic->delta->old - outline->changes->items),
			   (const char *const *)fields.items);
}

int outline_remember(struct outline *outline, struct error *err)
{
	ARRAY_EACH(topic, outline)
		if (has_choice(topic))
			set_choice(outline, topic);
	if (ledger_save(&outline->remembered, err) < 0 ||
	    ledger_save(&outline->readings.ledger, err) < 0)
		return error_prefix(err, "this review will not be remembered");
	return 0;
}

void outline_forget_texts(const struct outline *outline)
{
	AUTO(strings) struct strings sums = {0};
	struct error unused;
	AUTO(fd) int lock = memory_lock(outline->changes->session, &unused);

	if (lock < 0 || readings_list_texts(&outline->readings, &sums, &unused) < 0 ||
	    notes_list_texts(&outline->notes, &sums, &unused) < 0)
		return;
	strings_sort(&sums);
	memory_prune_texts(lock, &sums);
}

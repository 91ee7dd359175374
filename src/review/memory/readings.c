#include "review/memory/readings.h"

#include <string.h>

#include "review/memory/files.h"

enum reading_field {
	FIELD_STAMP, /* of the entries */
	FIELD_FACTS, /* of what a page says beside the lines */
	FIELD_OLD_SUM,
	FIELD_NEW_SUM,
	FIELD_COUNT
};

struct reading_sums {
	char fields[FIELD_COUNT][HASH_TEXT_SIZE];
};

static size_t row_of_delta(const struct readings *readings, const struct delta *delta)
{
	return (size_t)(delta->change - readings->ledger.changes->items);
}

static void sum_entries(struct reading_sums *sums, const struct changes *changes,
			const struct delta *delta)
{
	const struct change *change = delta->change;
	AUTO(bytes) struct bytes text = {0};

	table_put_number(&text, delta_entry(delta, SIDE_HOST)->mode);
	table_put_number(&text, delta_entry(delta, SIDE_SESSION)->mode);
	table_put_number(&text, change->conflict | change->attrs_differ << 8 |
					delta_has_notable_links(delta) << 9);
	table_put_text(&text, change->sensitive);
	table_put_text(&text, delta->old ? changes_name(changes, delta->old) : NULL);
	hash_text(text.data, text.size, sums->fields[FIELD_FACTS]);
	table_put_entry(&text, delta_entry(delta, SIDE_HOST));
	table_put_entry(&text, delta_entry(delta, SIDE_SESSION));
	if (change->merge)
		table_put_entry(&text, &change->merge->own);
	hash_text(text.data, text.size, sums->fields[FIELD_STAMP]);
}

static int sum_version(char *sum, const struct changes *changes, const struct change *change,
		       enum side side, struct error *err)
{
	AUTO(bytes) struct bytes attrs = {0};
	struct hash hash = hash_begin();

	if (change && version_hash(changes_version(changes, change, side), &hash, &attrs) < 0)
		return error_errno(err, "cannot read %s", changes_name(changes, change));
	hash_add(&hash, bytes_text(&attrs), attrs.size);
	hash_end_text(&hash, sum);
	return 0;
}

static int sum_contents(struct reading_sums *sums, const struct changes *changes,
			const struct delta *delta, const struct comparison *comparison,
			struct error *err)
{
	char *old = sums->fields[FIELD_OLD_SUM], *new = sums->fields[FIELD_NEW_SUM];
	bool holds_everything = comparison->form != FORM_HUGE &&
				delta->change->kind != CHANGE_TYPE && !delta->change->attrs_differ;

	if (!holds_everything)
		return sum_version(old, changes, delta->old, SIDE_HOST, err) < 0
			       ? -1
			       : sum_version(new, changes, delta->new, SIDE_SESSION, err);
	hash_text(bytes_text(&comparison->before), comparison->before.size, old);
	hash_text(bytes_text(&comparison->after), comparison->after.size, new);
	return 0;
}

static void set_row(struct readings *readings, size_t row, const struct reading_sums *sums)
{
	const char *fields[FIELD_COUNT + 1] = {0};

	for (size_t i = 0; i < FIELD_COUNT; i++)
		fields[i] = sums->fields[i];
	ledger_set(&readings->ledger, row, fields);
}

/* What cannot be read now counts as changed, and its page says why. */
static struct reading compare_with_row(const struct changes *changes, const struct delta *delta,
				       char **then)
{
	AUTO(comparison) struct comparison comparison = {0};
	struct reading_sums now;
	struct error unused;

	sum_entries(&now, changes, delta);
	if (text_equal(then[FIELD_STAMP], now.fields[FIELD_STAMP]))
		return (struct reading){.is_read = true};
	if (comparison_make_readable(&comparison, changes, delta, READING_LIMIT, &unused) < 0 ||
	    sum_contents(&now, changes, delta, &comparison, &unused) < 0)
		return (struct reading){.has_changed = true};

	bool has_same_old = text_equal(then[FIELD_OLD_SUM], now.fields[FIELD_OLD_SUM]);
	bool has_same_new = text_equal(then[FIELD_NEW_SUM], now.fields[FIELD_NEW_SUM]);

	if (has_same_old && has_same_new && text_equal(then[FIELD_FACTS], now.fields[FIELD_FACTS]))
		return (struct reading){.is_read = true};
	if (has_same_old && !has_same_new)
		return (struct reading){.has_changed = true,
					.earlier = text_copy(then[FIELD_NEW_SUM])};
	if (!has_same_old && text_equal(then[FIELD_NEW_SUM], now.fields[FIELD_OLD_SUM]))
		return (struct reading){.was_committed = true};
	return (struct reading){.has_changed = true};
}

void readings_begin(struct readings *readings, const struct changes *changes)
{
	readings->ledger.changes = changes;
	readings->items = mem_zeroed(changes->count + 1, sizeof(struct reading));
}

int readings_open(struct readings *readings, const struct deltas *deltas, struct error *err)
{
	const struct changes *changes = deltas->changes;

	readings_begin(readings, changes);
	if (ledger_open(&readings->ledger, changes, "readings", err) < 0)
		return -1;
	ARRAY_EACH(delta, deltas) {
		size_t row = row_of_delta(readings, delta);
		const struct strings *fields = &readings->ledger.rows[row].fields;

		if (fields->count == FIELD_COUNT)
			readings->items[row] = compare_with_row(changes, delta, fields->items);
		if (readings->items[row].was_committed)
			ledger_set(&readings->ledger, row, NULL);
	}
	return 0;
}

const struct reading *readings_of(const struct readings *readings, const struct delta *delta)
{
	return &readings->items[row_of_delta(readings, delta)];
}

int readings_add(struct readings *readings, const struct delta *delta,
		 const struct comparison *shown, struct error *err)
{
	const struct changes *changes = readings->ledger.changes;
	size_t row = row_of_delta(readings, delta);
	struct reading_sums sums;

	sum_entries(&sums, changes, delta);
	if (sum_contents(&sums, changes, delta, shown, err) < 0)
		return -1;
	set_row(readings, row, &sums);
	readings->items[row].is_read = true;
	return shown->form == FORM_TEXT
		       ? memory_keep_text(changes->session, &shown->after, false, err)
		       : 0;
}

void readings_remove(struct readings *readings, const struct delta *delta)
{
	size_t row = row_of_delta(readings, delta);

	ledger_set(&readings->ledger, row, NULL);
	readings->items[row].is_read = false;
}

void readings_follow_commit(struct readings *readings, size_t change, const struct bytes *written)
{
	const struct strings *fields = &readings->ledger.rows[change].fields;
	struct reading_sums sums = {0};

	if (!readings->items[change].is_read)
		return;
	for (size_t i = 0; i < FIELD_COUNT; i++)
		strncpy(sums.fields[i], fields->items[i], HASH_TEXT_SIZE - 1);
	hash_text(bytes_text(written), written->size, sums.fields[FIELD_OLD_SUM]);
	set_row(readings, change, &sums);
}

int readings_list_texts(const struct readings *readings, struct strings *sums, struct error *err)
{
	return ledger_list_stored(&readings->ledger, FIELD_NEW_SUM, sums, err);
}

void readings_cleanup(struct readings *readings)
{
	for (size_t i = 0; i < readings->ledger.count; i++)
		free(readings->items[i].earlier);
	free(readings->items);
	ledger_cleanup(&readings->ledger);
	*readings = (struct readings){0};
}

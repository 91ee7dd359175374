#include "review/memory/ledger.h"

#include "review/memory/files.h"

#define NO_ROW SIZE_MAX

struct stored_row {
	char *path; /* NULL for git's history */
	struct strings fields;
};

struct stored_rows {
	struct stored_row *items;
	size_t count, capacity;
};

static void stored_rows_cleanup(struct stored_rows *rows)
{
	ARRAY_EACH(row, rows) {
		free(row->path);
		strings_cleanup(&row->fields);
	}
	free(rows->items);
	*rows = (struct stored_rows){0};
}

static int load(struct stored_rows *rows, const struct ledger *ledger, struct error *err)
{
	AUTO(table) struct table table = {0};

	if (memory_load(&table, ledger->changes->session, ledger->name, err) < 0)
		return -1;
	while (table_has_more(&table)) {
		struct stored_row *row = ARRAY_PUSH(rows);

		row->path = table_number(&table) ? text_copy(table_path(&table)) : NULL;
		table_strings(&table, &row->fields);
	}
	if (!table.unsound)
		return 0;
	stored_rows_cleanup(rows);
	return memory_damaged(ledger->changes->session, ledger->name, err);
}

static void put_row(struct bytes *out, const char *path, const struct strings *fields)
{
	if (fields->count == 0)
		return;
	table_put_number(out, path != NULL);
	if (path)
		table_put_text(out, path);
	table_put_strings(out, fields);
}

static size_t row_of_path(const struct changes *changes, const char *path)
{
	const struct change *change = path ? changes_find(changes, path) : NULL;

	if (!path)
		return changes->count;
	return change ? (size_t)(change - changes->items) : NO_ROW;
}

int ledger_open(struct ledger *ledger, const struct changes *changes, const char *name,
		struct error *err)
{
	AUTO(stored_rows) struct stored_rows stored = {0};

	*ledger =
		(struct ledger){.changes = changes,
				.name = name,
				.count = changes->count + 1,
				.rows = mem_zeroed(changes->count + 1, sizeof(struct ledger_row))};
	if (load(&stored, ledger, err) < 0) {
		ledger->is_unsaved = err->code == 0;
		return -1;
	}
	ARRAY_EACH(row, &stored) {
		size_t index = row_of_path(changes, row->path);

		if (index == NO_ROW) {
			strings_add(&ledger->gone, row->path);
			continue;
		}
		strings_cleanup(&ledger->rows[index].fields);
		ledger->rows[index].fields = row->fields;
		row->fields = (struct strings){0};
	}
	strings_sort(&ledger->gone);
	ledger->is_unsaved = ledger->gone.count > 0;
	return 0;
}

static bool has_fields(const struct ledger_row *row, const char *const *fields)
{
	size_t same = 0;

	while (same < row->fields.count && fields[same] &&
	       text_equal(row->fields.items[same], fields[same]))
		same++;
	return same == row->fields.count && !fields[same];
}

void ledger_set(struct ledger *ledger, size_t row, const char *const *fields)
{
	static const char *const none[] = {NULL};
	struct strings copy = {0};

	if (has_fields(&ledger->rows[row], fields ? fields : none))
		return;
	strings_add_all(&copy, fields ? fields : none);
	strings_cleanup(&ledger->rows[row].fields);
	ledger->rows[row] = (struct ledger_row){copy, .is_unsaved = true};
	ledger->is_unsaved = true;
}

int ledger_save(struct ledger *ledger, struct error *err)
{
	const struct changes *changes = ledger->changes;
	AUTO(stored_rows) struct stored_rows stored = {0};
	AUTO(bytes) struct bytes out = {0};

	if (!ledger->is_unsaved)
		return 0;

	AUTO(fd) int lock = memory_lock(changes->session, err);

	if (lock < 0 ||
	    (load(&stored, ledger, err) < 0 && memory_set_aside(lock, ledger->name, err) < 0))
		return -1;
	memory_begin(&out, ledger->name);
	ARRAY_EACH(row, &stored) {
		size_t index = row_of_path(changes, row->path);

		if (index == NO_ROW ? !strings_search(&ledger->gone, row->path)
				    : !ledger->rows[index].is_unsaved)
			put_row(&out, row->path, &row->fields);
	}
	for (size_t i = 0; i < ledger->count; i++)
		if (ledger->rows[i].is_unsaved)
			put_row(&out, i < changes->count ? changes->items[i].path : NULL,
				&ledger->rows[i].fields);
	if (memory_save(changes->session, ledger->name, &out, err) < 0)
		return -1;
	for (size_t i = 0; i < ledger->count; i++)
		ledger->rows[i].is_unsaved = false;
	strings_cleanup(&ledger->gone);
	ledger->is_unsaved = false;
	return 0;
}

int ledger_list_stored(const struct ledger *ledger, size_t field, struct strings *values,
		       struct error *err)
{
	AUTO(stored_rows) struct stored_rows stored = {0};

	if (load(&stored, ledger, err) < 0)
		return -1;
	ARRAY_EACH(row, &stored)
		if (field < row->fields.count)
			strings_add(values, row->fields.items[field]);
	return 0;
}

void ledger_cleanup(struct ledger *ledger)
{
	for (size_t i = 0; i < ledger->count; i++)
		strings_cleanup(&ledger->rows[i].fields);
	free(ledger->rows);
	strings_cleanup(&ledger->gone);
	*ledger = (struct ledger){0};
}

#include "review/lineup/differences.h"

#include <string.h>
#include <sys/param.h>

#include "base/path.h"
#include "review/describe.h"
#include "review/summary/fold.h"
#include "review/words.h"

static const struct lineup_path *find_path(const struct lineup *lineup, const char *path)
{
	const struct path_table table = {lineup->paths.items, lineup->paths.count,
					 sizeof(*lineup->paths.items)};

	return &lineup->paths.items[path_table_position(table, path) - 1];
}

static void add_path(struct aligned *table, const struct lineup *lineup,
		     const struct lineup_path *path)
{
	struct bytes name = {0};
	bool is_dir = true;

	for (const struct lineup_cell *cell = path->cells; cell < path->cells + lineup->count;
	     cell++)
		if (cell->change)
			is_dir &= S_ISDIR(cell->change->upper.mode ? cell->change->upper.mode
								   : cell->change->host.mode);
	describe_path(&name, lineup->items->selection->changes, path->path);
	bytes_add_text(&name, is_dir ? "/" : "");
	strings_take(&table->cells, name.data);
	for (size_t i = 0; i < lineup->count; i++) {
		const struct lineup_cell *cell = &path->cells[i];
		struct bytes text = {0};

		bytes_printf(&text, "%c", cell->change ? describe_kind(cell->change->kind) : '-');
		if (cell->change && path->versions > 1)
			bytes_printf(&text, "%zu", cell->version);
		strings_take(&table->cells, text.data);
	}
}

/* A folded row stands for a run of the leaves, which begins with the one whose path it has. */
static void add_folded(struct aligned *table, const struct lineup *lineup, const struct row *row,
		       const struct row *leaves)
{
	AUTO(mem) char *dir = text_copy_n(row->path, row->length);
	AUTO(mem) size_t *counts = mem_zeroed(lineup->count, sizeof(size_t));
	struct bytes name = {0};

	while (leaves->path != row->path)
		leaves++;
	for (const struct row *leaf = leaves; leaf < leaves + row->tally.files; leaf++) {
		const struct lineup_path *path = find_path(lineup, leaf->path);

		for (size_t i = 0; i < lineup->count; i++)
			counts[i] += path->cells[i].change != NULL;
	}
	describe_path(&name, lineup->items->selection->changes, dir);
	bytes_add_text(&name, "/* (");
	words_count(&name, row->tally.files, "file");
	bytes_add_text(&name, ")");
	strings_take(&table->cells, name.data);
	for (size_t i = 0; i < lineup->count; i++) {
		struct bytes count = {0};

		if (counts[i] > 0)
			words_number(&count, counts[i]);
		else
			bytes_add_text(&count, "-");
		strings_take(&table->cells, count.data);
	}
}

static bool is_bulk(const struct row *row, const void *context)
{
	(void)context;
	return row->kind == ROW_REST && row->tally.files > FOLD_BULK;
}

static bool is_new(const struct lineup *lineup, const struct lineup_path *path)
{
	for (size_t i = 0; i < lineup->count; i++)
		if (path->cells[i].change && path->cells[i].change->kind != CHANGE_ADDED)
			return false;
	return true;
}

static void add_rows(struct aligned *table, const struct lineup *lineup, struct rows *rows,
		     const struct rows *leaves)
{
	rows_sort(rows);
	ARRAY_EACH(row, rows) {
		if (row->kind == ROW_DELTA)
			add_path(table, lineup, find_path(lineup, row->path));
		else
			add_folded(table, lineup, row, leaves->items);
	}
}

/* New files are folded by themselves, so that no edit disappears among thousands of them. */
void differences_tabulate(struct aligned *table, const struct lineup *lineup, size_t room,
			  bool is_numbered)
{
	AUTO(rows) struct rows old_leaves = {0}, new_leaves = {0}, old_rows = {0}, new_rows = {0};

	table->columns = 1 + lineup->count;
	strings_add(&table->cells, "Differences");
	for (size_t i = 0; i < lineup->count; i++)
		strings_take(&table->cells, is_numbered ? text_format("#%zu", i + 1)
							: text_copy(lineup->items[i].name));
	ARRAY_EACH(path, &lineup->paths) {
		struct rows *leaves = is_new(lineup, path) ? &new_leaves : &old_leaves;

		if (!path->is_same)
			*ARRAY_PUSH(leaves) = (struct row){
				.path = path->path, .length = strlen(path->path), .tally.files = 1};
	}
	fold_rows(&old_leaves, &(struct folding){.room = room - MIN(new_leaves.count, room / 3)},
		  &old_rows);
	room -= old_rows.count;
	fold_rows(&new_leaves,
		  &(struct folding){.is_bulk = new_leaves.count > room ? is_bulk : NULL,
				    .room = room},
		  &new_rows);
	add_rows(table, lineup, &old_rows, &old_leaves);
	add_rows(table, lineup, &new_rows, &new_leaves);
}

#include "baseline/baseline.h"

#include "base/path.h"
#include "baseline/base_format.h"

static const uint64_t origin_flags[] = {
	[ORIGIN_START] = 0,
	[ORIGIN_SAVE] = STORED_FROM_SAVE,
	[ORIGIN_COMMIT] = STORED_FROM_COMMIT,
	[ORIGIN_MERGE] = STORED_FROM_MERGE,
	[ORIGIN_BRANCH] = STORED_FROM_BRANCH,
};

void baseline_put_row(struct bytes *out, const struct baseline_row *row)
{
	uint64_t flags = origin_flags[row->origin];

	flags |= row->is_covered ? STORED_COVERED : 0;
	flags |= row->kind == ROW_NAME_ONLY ? STORED_NAME_ONLY : 0;
	if (row->kind != ROW_DELETED)
		base_put(out, &row->base, flags);
}

static struct baseline_row get_row(struct table *table)
{
	uint64_t flags;
	struct baseline_row row = {.base = base_get(table, &flags)};

	row.kind = flags & STORED_NAME_ONLY ? ROW_NAME_ONLY : ROW_BASE;
	row.is_covered = flags & STORED_COVERED;
	for (enum base_origin origin = 0; origin < LENGTH(origin_flags); origin++)
		if (flags & origin_flags[origin])
			row.origin = origin;
	return row;
}

static int compare_rows(const void *left, const void *right)
{
	const struct baseline_row *a = left, *b = right;

	return path_compare(a->base.path, b->base.path);
}

void baseline_sort(struct baseline *baseline)
{
	mem_sort(baseline->items, baseline->count, sizeof(*baseline->items), compare_rows);
}

int baseline_load(struct baseline *baseline, const struct session *session, const char *file,
		  struct error *err)
{
	AUTO(table) struct table table = {0};

	*baseline = (struct baseline){0};
	if (table_load(&table, session, file, BASELINE_FILE, err) < 0)
		return -1;
	while (table_has_more(&table)) {
		struct baseline_row row = get_row(&table);
		char *path = text_copy(row.base.path);

		strings_take(&baseline->paths, path);
		row.base.path = path;
		*ARRAY_PUSH(baseline) = row;
	}
	baseline_sort(baseline);
	return table.unsound ? session_damaged(session, file, err) : 0;
}

struct baseline_row *baseline_find_row(const struct baseline *baseline, const char *path)
{
	const struct baseline_row key = {.base.path = path};

	if (baseline->count == 0)
		return NULL;
	return bsearch(&key, baseline->items, baseline->count, sizeof(key), compare_rows);
}

struct base *baseline_find(const struct baseline *baseline, const char *path)
{
	struct baseline_row *row = baseline_find_row(baseline, path);

	return row && row->kind == ROW_BASE ? &row->base : NULL;
}

void baseline_set_covered(struct baseline *baseline, const struct strings *paths, bool is_covered)
{
	ARRAY_EACH(path, paths) {
		struct baseline_row *row = baseline_find_row(baseline, *path);

		if (row)
			row->is_covered = is_covered;
	}
}

/* The rows are written in order, which spares each reader a sort. */
int baseline_save(const struct baseline *baseline, const struct baseline *updates,
		  const struct session *session, const char *file, struct error *err)
{
	AUTO(bytes) struct bytes out = {0};
	size_t next = 0;

	table_begin(&out, BASELINE_FILE);
	ARRAY_EACH(row, baseline) {
		while (next < updates->count && compare_rows(&updates->items[next], row) <= 0)
			baseline_put_row(&out, &updates->items[next++]);
		if (!baseline_find_row(updates, row->base.path))
			baseline_put_row(&out, row);
	}
	while (next < updates->count)
		baseline_put_row(&out, &updates->items[next++]);
	return table_save(session, file, &out, err);
}

void baseline_cleanup(struct baseline *baseline)
{
	free(baseline->items);
	strings_cleanup(&baseline->paths);
	*baseline = (struct baseline){0};
}

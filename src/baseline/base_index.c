#include "baseline/base_index.h"

#include <errno.h>

struct lookup_place {
	uint64_t hash, offset;
};

/* FNV-1a. Paths with one hash are told apart by reading them. */
static uint64_t hash_of(const char *path)
{
	uint64_t hash = UINT64_C(14695981039346656037);

	for (; *path; path++)
		hash = (hash ^ (unsigned char)*path) * UINT64_C(1099511628211);
	return hash;
}

static int compare_places(const void *left, const void *right)
{
	const struct lookup_place *a = left, *b = right;

	return a->hash < b->hash ? -1 : a->hash > b->hash;
}

static void get_base(struct table *table, void *base)
{
	*(struct base *)base = base_get(table);
}

int base_index_open(struct base_index *lookup, const struct session *session, struct error *err)
{
	struct table_file *file = &lookup->file;
	struct base base;

	*lookup = (struct base_index){0};
	if (table_open(file, session, BASELINE_FILE, "baseline", err) < 0)
		return -1;
	for (uint64_t at = file->start, next = at;
	     at < file->end && table_read_record(file, &next, get_base, &base); at = next)
		*ARRAY_PUSH(lookup) = (struct lookup_place){hash_of(base.path), at};
	mem_sort(lookup->items, lookup->count, sizeof(*lookup->items), compare_places);
	return base_index_check(lookup, session, err);
}

bool base_index_find(struct base_index *lookup, const char *path, struct base *base)
{
	uint64_t hash = hash_of(path);
	size_t first = 0;

	for (size_t end = lookup->count; first < end;) {
		size_t middle = first + (end - first) / 2;

		if (lookup->items[middle].hash < hash)
			first = middle + 1;
		else
			end = middle;
	}
	for (size_t i = first; i < lookup->count && lookup->items[i].hash == hash; i++) {
		uint64_t at = lookup->items[i].offset;
		struct base found;

		if (table_read_record(&lookup->file, &at, get_base, &found) &&
		    text_equal(found.path, path)) {
			*base = found;
			base->path = path;
			return true;
		}
	}
	return false;
}

bool base_index_has(struct base_index *lookup, const char *path)
{
	struct base unused;

	return base_index_find(lookup, path, &unused);
}

int base_index_check(const struct base_index *lookup, const struct session *session,
		     struct error *err)
{
	errno = lookup->file.code;
	if (lookup->file.code)
		return error_errno(err, "cannot read %s/" BASELINE_FILE, session->path);
	return lookup->file.unsound ? session_damaged(session, BASELINE_FILE, err) : 0;
}

void base_index_cleanup(struct base_index *lookup)
{
	free(lookup->items);
	table_file_cleanup(&lookup->file);
	*lookup = (struct base_index){0};
}

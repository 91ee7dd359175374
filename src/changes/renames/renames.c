#include "changes/renames/renames.h"

#include <string.h>

#include "base/failure.h"
#include "base/hash.h"
#include "base/path.h"

/* Files are hashed smallest first, until this many bytes have been read. */
enum {
	HASH_BUDGET = 128 << 20
};

struct candidate {
	struct delta *delta;
	const struct entry *entry;
	uint8_t sum[HASH_SIZE];
};

struct candidates {
	struct candidate *items;
	size_t count, capacity;
};

bool renames_is_open(const struct deltas *deltas, const struct delta *delta)
{
	const struct change *change = delta->change;
	bool has_one_side = !delta->old != !delta->new;
	bool is_internal =
		(change->git != GIT_NONE || change_is_in_store(change)) && !change->sensitive;

	if (!has_one_side || is_internal || change->is_on_host)
		return false;
	if (deltas->pairing == PAIR_ALL)
		return true;
	if (change->ignored_from)
		return false;
	if (deltas->pairing == PAIR_UNIGNORED)
		return true;
	return !change->sensitive && !change->conflict &&
	       changes_in_workspace(deltas->changes, change);
}

void renames_join(const struct deltas *deltas, struct delta *deletion, struct delta *addition,
		  int similarity)
{
	addition->is_unshown = deltas->pairing != PAIR_PLAIN;
	addition->old = deletion->old;
	addition->similarity = (uint8_t)similarity;
	deletion->old = NULL;
}

static int compare_sizes(const void *left, const void *right)
{
	const struct entry *a = ((const struct candidate *)left)->entry;
	const struct entry *b = ((const struct candidate *)right)->entry;

	if (a->size != b->size)
		return a->size < b->size ? -1 : 1;
	return S_ISLNK(a->mode) - S_ISLNK(b->mode);
}

static int compare_sums(const struct candidate *a, const struct candidate *b)
{
	return memcmp(a->sum, b->sum, HASH_SIZE);
}

/* How many bytes their paths share at the end; order says which sorts first, read backwards. */
static size_t shared_tail(const struct candidate *a, const struct candidate *b, int *order)
{
	const char *left = a->delta->change->path, *right = b->delta->change->path;
	size_t i = strlen(left), j = strlen(right), shared = 0;

	for (; i > 0 && j > 0 && left[i - 1] == right[j - 1]; shared++)
		i--, j--;
	if (order)
		*order = (i ? (unsigned char)left[i - 1] : 0) -
			 (j ? (unsigned char)right[j - 1] : 0);
	return shared;
}

static int compare_sums_then_tails(const void *a, const void *b)
{
	int order = compare_sums(a, b);

	if (order == 0)
		shared_tail(a, b, &order);
	return order;
}

static bool are_opposite(const struct candidate *a, const struct candidate *b)
{
	return !a->delta->new != !b->delta->new;
}

static bool may_pair(const struct candidate *a, const struct candidate *b)
{
	if (!are_opposite(a, b) || compare_sums(a, b) != 0)
		return false;
	/* All empty files are equal, so only the name can tell that one was moved. */
	return a->entry->size > 0 ||
	       text_equal(path_name(a->delta->change->path), path_name(b->delta->change->path));
}

/*
 * Among equal files, the partner is the one whose path ends most alike. Sorted by their ends, the
 * old and new names of a moved directory's files nest like brackets.
 */
static void pair_equal(const struct deltas *deltas, struct candidate *items, size_t count)
{
	size_t waiting = 0;

	mem_sort(items, count, sizeof(*items), compare_sums_then_tails);
	for (size_t i = 0; i < count; i++) {
		struct candidate *item = &items[i], *last = waiting ? &items[waiting - 1] : NULL;

		bool pairs_with_last = last && may_pair(last, item);
		bool pairs_with_next = i + 1 < count && may_pair(item, item + 1);

		if (pairs_with_last && pairs_with_next)
			pairs_with_last =
				shared_tail(last, item, NULL) >= shared_tail(item, item + 1, NULL);
		if (!last || !pairs_with_last) {
			items[waiting++] = *item;
			continue;
		}
		if (item->delta->new)
			renames_join(deltas, last->delta, item->delta, 100);
		else
			renames_join(deltas, item->delta, last->delta, 100);
		waiting--;
	}
}

/* A file that cannot be read has no partner; showing it will say what is wrong. */
static bool take_sum(const struct changes *changes, struct candidate *item)
{
	AUTO(bytes) struct bytes content = {0};
	enum side side = item->delta->new ? SIDE_SESSION : SIDE_HOST;
	struct hash hash = hash_begin();
	struct error err;

	if (item->entry->size > 0 && changes_read_content(changes, item->delta->change, side,
							  RENAME_SIZE_LIMIT, &content, &err) < 0) {
		failure_note_fault(&err);
		return false;
	}
	hash_add(&hash, bytes_text(&content), content.size);
	hash_end(&hash, item->sum);
	return true;
}

static void pair_same_size(const struct deltas *deltas, struct candidate *items, size_t count,
			   uint64_t *budget)
{
	bool both_sides = false;
	size_t read = 0;

	for (size_t i = 1; i < count; i++)
		both_sides |= are_opposite(items, &items[i]);
	for (size_t i = 0; both_sides && i < count && items[i].entry->size <= *budget; i++) {
		*budget -= items[i].entry->size;
		if (take_sum(deltas->changes, &items[i]))
			items[read++] = items[i];
	}
	pair_equal(deltas, items, read);
}

static void pair_exact(struct deltas *deltas)
{
	struct candidates all = {0};
	uint64_t budget = HASH_BUDGET;

	ARRAY_EACH(delta, deltas) {
		const struct entry *entry =
			delta_entry(delta, delta->new ? SIDE_SESSION : SIDE_HOST);

		if (renames_is_open(deltas, delta) && entry->size <= RENAME_SIZE_LIMIT &&
		    (S_ISREG(entry->mode) || S_ISLNK(entry->mode)))
			*ARRAY_PUSH(&all) = (struct candidate){.delta = delta, .entry = entry};
	}
	mem_sort(all.items, all.count, sizeof(*all.items), compare_sizes);
	for (size_t start = 0, end = 0; start < all.count; start = end) {
		while (end < all.count && compare_sizes(&all.items[start], &all.items[end]) == 0)
			end++;
		pair_same_size(deltas, all.items + start, end - start, &budget);
	}
	free(all.items);
}

/* A rename keeps a file's size and mtime, which stand in for the hash here. */
static void pair_by_times(struct deltas *deltas)
{
	struct candidates all = {0};

	ARRAY_EACH(delta, deltas) {
		const struct entry *entry =
			delta_entry(delta, delta->new ? SIDE_SESSION : SIDE_HOST);

		if (!renames_is_open(deltas, delta) || !S_ISREG(entry->mode) || entry->size == 0)
			continue;

		struct candidate *item = ARRAY_PUSH(&all);

		*item = (struct candidate){.delta = delta, .entry = entry};
		memcpy(item->sum, &entry->size, sizeof(entry->size));
		memcpy(item->sum + sizeof(entry->size), &entry->mtime, sizeof(entry->mtime));
	}
	pair_equal(deltas, all.items, all.count);
	free(all.items);
}

static bool has_both_sides(const struct deltas *deltas)
{
	bool deleted = false, added = false;

	ARRAY_EACH(delta, deltas)
		if (renames_is_open(deltas, delta))
			*(delta->new ? &added : &deleted) = true;
	return deleted && added;
}

void renames_pair(struct deltas *deltas)
{
	if (!has_both_sides(deltas))
		return;
	pair_exact(deltas);
	renames_pair_edited(deltas);
	renames_pair_directories(deltas);
}

static void pair_same_files(struct deltas *deltas)
{
	deltas->pairing = PAIR_ALL;
	if (!has_both_sides(deltas))
		return;
	pair_by_times(deltas);
	deltas->pairing = PAIR_UNIGNORED;
	pair_exact(deltas);
}

static bool replaces_file(const struct delta *delta)
{
	if (!delta->old || delta->old != delta->new)
		return false;
	return delta->new->kind != CHANGE_MODE && !S_ISDIR(delta->new->upper.mode);
}

/* A file may have been moved over another. To pair it, that other one is forgotten. */
void renames_pair_unshown(struct deltas *deltas)
{
	ARRAY_EACH(delta, deltas)
		if (replaces_file(delta) && delta->change->conflict == CONFLICT_CREATED)
			delta->old = NULL;
	pair_same_files(deltas);
	deltas->pairing = PAIR_UNIGNORED;
	renames_pair_edited(deltas);
	/* An edited file that merely resembles a deleted one is no sign of a rename. */
	ARRAY_EACH(delta, deltas)
		if (replaces_file(delta))
			delta->old = NULL;
	pair_same_files(deltas);
}

/* Pairs files that were renamed and edited, by libgit2's signatures of their lines. */
#include <string.h>

#include "base/failure.h"
#include "base/path.h"
#include "changes/renames/renames.h"
#include "git/libgit.h"

#include <git2/sys/hashsig.h>

enum {
	LEAST_SIMILARITY = 50, /* as in git */
	LARGEST_FILE = 1 << 20,
	READ_BUDGET = 32 << 20,
	PAIR_BUDGET = 250000,
	FILE_BUDGET = 5000,
};

struct file {
	struct delta *delta;
	uint64_t size;
	git_hashsig *signature;
	bool tried;
};

struct match {
	struct file *old, *new;
	int score;
};

struct similarity_search {
	const struct deltas *deltas;
	struct {
		struct file *items;
		size_t count, capacity;
	} files;
	uint64_t bytes_read;
	size_t files_read, pairs_tried;
};

struct matches {
	struct match *items;
	size_t count, capacity;
};

static const git_hashsig *signature_of(struct similarity_search *search, struct file *file)
{
	AUTO(bytes) struct bytes content = {0};
	struct error err;

	if (file->tried || search->bytes_read > READ_BUDGET || search->files_read > FILE_BUDGET)
		return file->signature;
	file->tried = true;
	search->bytes_read += file->size;
	search->files_read++;
	if (changes_read_content(search->deltas->changes, file->delta->change,
				 file->delta->new ? SIDE_SESSION : SIDE_HOST, LARGEST_FILE,
				 &content, &err) < 0) {
		failure_note_fault(&err);
		return NULL;
	}
	libgit_start();
	if (git_hashsig_create(&file->signature, bytes_text(&content), content.size,
			       GIT_HASHSIG_SMART_WHITESPACE | GIT_HASHSIG_ALLOW_SMALL_FILES) < 0)
		file->signature = NULL;
	return file->signature;
}

static void try_pair(struct similarity_search *search, struct file *old, struct file *new,
		     struct matches *matches)
{
	if (old->size > 2 * new->size || new->size > 2 * old->size)
		return;

	const git_hashsig *a = signature_of(search, old);
	const git_hashsig *b = a ? signature_of(search, new) : NULL;
	int score = b ? git_hashsig_compare(a, b) : 0;

	/* Signatures ignore order and white space, and 100 is kept for equal bytes. */
	if (score >= LEAST_SIMILARITY)
		*ARRAY_PUSH(matches) = (struct match){old, new, score < 100 ? score : 99};
}

static int compare_matches(const void *left, const void *right)
{
	const struct match *a = left, *b = right;

	if (a->score != b->score)
		return b->score - a->score;
	if (a->old != b->old)
		return a->old < b->old ? -1 : 1;
	return (a->new > b->new) - (a->new < b->new);
}

static bool is_open(const struct similarity_search *search, const struct file *file)
{
	return renames_is_open(search->deltas, file->delta);
}

static void join_best(struct similarity_search *search, struct matches *matches)
{
	mem_sort(matches->items, matches->count, sizeof(struct match), compare_matches);
	ARRAY_EACH(match, matches)
		if (is_open(search, match->old) && is_open(search, match->new))
			renames_join(search->deltas, match->old->delta, match->new->delta,
				     match->score);
	free(matches->items);
}

/* Compares every open deletion with every open addition, if the budget allows all of that. */
static void pair_among(struct similarity_search *search, struct file *files, size_t count)
{
	AUTO(mem) size_t *added = mem_zeroed(count, sizeof(*added));
	struct matches matches = {0};
	size_t additions = 0, deletions = 0;

	for (size_t i = 0; i < count; i++) {
		if (is_open(search, &files[i]) && files[i].delta->new)
			added[additions++] = i;
		else if (is_open(search, &files[i]))
			deletions++;
	}
	if (search->pairs_tried + additions * deletions > PAIR_BUDGET)
		return;
	search->pairs_tried += additions * deletions;
	for (size_t i = 0; i < count; i++)
		if (is_open(search, &files[i]) && !files[i].delta->new)
			for (size_t j = 0; j < additions; j++)
				try_pair(search, &files[i], &files[added[j]], &matches);
	join_best(search, &matches);
}

static int compare_names(const struct file *a, const struct file *b)
{
	return strcmp(path_name(a->delta->change->path), path_name(b->delta->change->path));
}

static int compare_files(const void *left, const void *right)
{
	const struct file *a = left, *b = right;
	int order = compare_names(a, b);

	return order ? order : (a->delta > b->delta) - (a->delta < b->delta);
}

void renames_pair_edited(struct deltas *deltas)
{
	struct similarity_search search = {.deltas = deltas};

	ARRAY_EACH(delta, deltas) {
		const struct entry *entry =
			delta_entry(delta, delta->new ? SIDE_SESSION : SIDE_HOST);

		if (renames_is_open(deltas, delta) && S_ISREG(entry->mode) && entry->size > 0 &&
		    entry->size <= LARGEST_FILE)
			*ARRAY_PUSH(&search.files) =
				(struct file){.delta = delta, .size = entry->size};
	}

	struct file *files = search.files.items;
	size_t count = search.files.count;

	/* Files that kept their name go first: that is cheap however many there are. */
	mem_sort(files, count, sizeof(*files), compare_files);
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && compare_names(&files[start], &files[end]) == 0)
			end++;
		pair_among(&search, files + start, end - start);
	}
	pair_among(&search, files, count);
	ARRAY_EACH(file, &search.files)
		if (file->signature)
			git_hashsig_free(file->signature);
	free(files);
}

#include "review/summary/fold.h"

#include <string.h>

#include "base/path.h"
#include "review/words.h"

enum {
	DOT_FILES_NAMED = 5
};

/* A run of leaves in the directory that the first length bytes of their paths name. */
struct fold_node {
	struct row *first;
	size_t count, length;
	bool loose;    /* only part of that directory's entries */
	size_t pieces; /* into which it would split; 0 if it stays as it is */
};

struct nodes {
	struct fold_node *items;
	size_t count, capacity;
};

struct row row_of(const struct delta *delta)
{
	const struct entry *new = delta_entry(delta, SIDE_SESSION);
	bool dir = delta_is_dir(delta);

	return (struct row){.path = delta->change->path,
			    .length = strlen(delta->change->path),
			    .delta = delta,
			    .tally = {.files = dir ? delta->moved_files : 1,
				      .dirs = dir && !delta->moved_files,
				      .deleted = delta->change->kind == CHANGE_DELETED,
				      .bytes = S_ISREG(new->mode) ? new->size : 0}};
}

void tally_add(struct tally *sum, const struct tally *part)
{
	sum->files += part->files;
	sum->dirs += part->dirs;
	sum->deleted += part->deleted;
	sum->bytes += part->bytes;
}

void tally_describe(struct bytes *out, const struct tally *tally)
{
	if (tally->files > 0)
		words_count(out, tally->files, "file");
	if (tally->dirs > 0) {
		bytes_add_text(out, tally->files ? ", " : "");
		words_count(out, tally->dirs, "directory");
	}
	if (tally->bytes > 0) {
		words_comma(out);
		words_size(out, tally->bytes);
	}
	if (tally->deleted > 0 && tally->deleted < tally->files + tally->dirs) {
		words_comma(out);
		words_number(out, tally->deleted);
		bytes_add_text(out, " of them deleted");
	}
}

static size_t shared_length(const struct row *a, const struct row *b)
{
	size_t length = 0;

	while (length < a->length && length < b->length && a->path[length] == b->path[length])
		length++;
	return length;
}

static const char *next_slash(const struct row *row, size_t from)
{
	return from < row->length ? memchr(row->path + from, '/', row->length - from) : NULL;
}

static int byte_at(const struct row *row, size_t at)
{
	if (at == row->length)
		return 0;
	return row->path[at] == '/' ? 1 : (unsigned char)row->path[at] + 1;
}

/* A directory's own entries come before those of its subdirectories, so that they make one run. */
static int compare_leaves(const void *a, const void *b)
{
	size_t at = shared_length(a, b);
	int order = !!next_slash(a, at) - !!next_slash(b, at);

	return order ? order : byte_at(a, at) - byte_at(b, at);
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	size_t at = shared_length(a, b);
	bool a_ends = a->kind == ROW_REST && at == a->length && byte_at(b, at) <= 1;
	bool b_ends = b->kind == ROW_REST && at == b->length && byte_at(a, at) <= 1;
	int order = a_ends != b_ends ? a_ends - b_ends : byte_at(a, at) - byte_at(b, at);

	return order ? order : (a->delta > b->delta) - (a->delta < b->delta);
}

void rows_sort(struct rows *rows)
{
	mem_sort(rows->items, rows->count, sizeof(struct row), compare_rows);
}

static struct row row_for(const struct fold_node *node)
{
	struct row row = *node->first;

	if (node->count == 1)
		return row;
	row.length = node->length;
	row.kind = node->loose ? ROW_REST : ROW_DIR;
	for (size_t i = 1; i < node->count; i++)
		tally_add(&row.tally, &node->first[i].tally);
	return row;
}

static void add_node(struct nodes *nodes, struct row *first, struct row *end, size_t length,
		     bool loose)
{
	*ARRAY_PUSH(nodes) = (struct fold_node){first, (size_t)(end - first), length, loose, 0};
}

/* A lone .env must not drown among object files, so dot files stay out of the bulk. */
static struct row *split_files(const struct fold_node *node, struct nodes *pieces)
{
	struct row *at = node->first, *end = at;

	while (end < node->first + node->count && !next_slash(end, node->length + 1))
		end++;
	for (; at < end; at++) {
		bool dot = at->path[node->length + 1] == '.' && at - node->first < DOT_FILES_NAMED;

		if (!node->loose && !dot && end - at > FOLD_BULK) {
			add_node(pieces, at, end, node->length, true);
			break;
		}
		add_node(pieces, at, at + 1, node->length, false);
	}
	return end;
}

static void split(const struct fold_node *node, struct nodes *pieces)
{
	struct row *end = node->first + node->count;

	for (struct row *at = split_files(node, pieces), *next = at; at < end; at = next) {
		size_t length = (size_t)(next_slash(at, node->length + 1) - at->path);

		while (next < end && next->length > length &&
		       memcmp(at->path + node->length, next->path + node->length,
			      length + 1 - node->length) == 0)
			next++;
		add_node(pieces, at, next, length, false);
	}
}

static void add_weighed(struct nodes *nodes, struct fold_node node, const struct folding *folding)
{
	struct row row = row_for(&node);
	struct nodes pieces = {0};

	if (node.count > 1 && !(folding->is_bulk && folding->is_bulk(&row, folding->context)))
		split(&node, &pieces);
	node.pieces = pieces.count;
	free(pieces.items);
	*ARRAY_PUSH(nodes) = node;
}

/* Replaces a node by at most limit pieces, of which the last then holds all the rest. */
static void unfold(struct nodes *nodes, struct fold_node *chosen, size_t limit,
		   const struct folding *folding)
{
	struct fold_node node = *chosen;
	struct nodes pieces = {0};

	*chosen = nodes->items[--nodes->count];
	split(&node, &pieces);
	for (size_t i = 0; i < pieces.count; i++) {
		if (i + 1 == limit && pieces.count > limit) {
			add_node(nodes, pieces.items[i].first, node.first + node.count, node.length,
				 true);
			break;
		}
		add_weighed(nodes, pieces.items[i], folding);
	}
	free(pieces.items);
}

/* The few edits that matter lie in small directories, so those are opened first. */
static struct fold_node *smallest_within(const struct nodes *nodes, size_t most_pieces)
{
	struct fold_node *best = NULL;

	ARRAY_EACH(node, nodes)
		if (node->pieces > 0 && node->pieces <= most_pieces &&
		    (!best || node->count < best->count))
			best = node;
	return best;
}

void fold_rows(struct rows *leaves, const struct folding *folding, struct rows *out)
{
	struct nodes nodes = {0};

	if (leaves->count <= folding->room && !folding->is_bulk) {
		ARRAY_EACH(leaf, leaves)
			*ARRAY_PUSH(out) = *leaf;
		return;
	}
	if (leaves->count == 0)
		return;
	mem_sort(leaves->items, leaves->count, sizeof(struct row), compare_leaves);
	add_weighed(&nodes, (struct fold_node){.first = leaves->items, .count = leaves->count},
		    folding);
	for (;;) {
		size_t limit = folding->room > nodes.count ? folding->room - nodes.count + 1 : 1;
		struct fold_node *node = smallest_within(&nodes, limit);

		if (!node && limit > 1)
			node = smallest_within(&nodes, SIZE_MAX);
		if (!node)
			break;
		unfold(&nodes, node, limit, folding);
	}
	ARRAY_EACH(node, &nodes)
		*ARRAY_PUSH(out) = row_for(node);
	free(nodes.items);
}

void rows_cleanup(struct rows *rows)
{
	free(rows->items);
	*rows = (struct rows){0};
}

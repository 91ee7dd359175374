/*
 * What is staged, by the entries themselves. "git diff --cached" goes by what the index remembers
 * of its trees, which the session can forge.
 */
#include <stdlib.h>
#include <string.h>

#include "changes/content/reading.h"
#include "git/run.h"

struct listed_file {
	const char *name, *id;
	uint32_t mode;
};

struct listed_files {
	struct listed_file *items; /* sorted */
	size_t count, capacity;
};

static void listed_files_cleanup(struct listed_files *files)
{
	free(files->items);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct listed_file *)a)->name, ((const struct listed_file *)b)->name);
}

static const struct listed_file *find(const struct listed_files *files, const char *name)
{
	const struct listed_file key = {.name = name};

	return files->count == 0
		       ? NULL
		       : bsearch(&key, files->items, files->count, sizeof(key), compare_names);
}

/* Each line has a mode, an id and one more word in some order, then a tab and the name. */
static void parse(struct listed_files *files, struct bytes text, bool is_tree)
{
	size_t at = 0;

	for (char *name; (name = bytes_next(&text, &at, '\0'));) {
		char *words = strsep(&name, "\t");
		const char *mode = strsep(&words, " "), *second = strsep(&words, " ");

		if (name && words)
			*ARRAY_PUSH(files) = (struct listed_file){name, is_tree ? words : second,
								  (uint32_t)strtoul(mode, NULL, 8)};
	}
	mem_sort(files->items, files->count, sizeof(struct listed_file), compare_names);
}

static void list_index(struct git_content *content, const struct git_state *state,
		       struct listed_files *files)
{
	AUTO(strings) struct strings entries = {0};
	AUTO(bytes) struct bytes text = {0};

	git_state_list_entries(state, &entries);
	ARRAY_EACH(entry, &entries)
		bytes_add_field(&text, *entry);
	parse(files, content_keep_text(content, &text), false);
}

static bool are_same(const struct listed_file *a, const struct listed_file *b)
{
	return a && b && a->mode == b->mode && text_equal(a->id, b->id);
}

static void add(struct git_content *content, size_t first, const struct listed_file *old,
		const struct listed_file *new)
{
	struct raw_file raw = {.name = new ? new->name : old->name,
			       .ids = {old ? old->id : NULL, new ? new->id : NULL},
			       .modes = {old ? old->mode : 0, new ? new->mode : 0}};

	if (content->files.count == first)
		content_add_revision(content, REVISION_INDEX, NULL)->is_local = true;
	content_add_file(content, &raw);
}

int content_read_staged(struct git_content *content, const struct git_state *own,
			const struct git_state *host, struct error *err)
{
	AUTO(listed_files) struct listed_files staged = {0}, committed = {0}, hosts = {0};
	AUTO(bytes) struct bytes tree = {0};
	size_t first = content->files.count;

	if (own->checkout.tip &&
	    source_ask(&content->source,
		       GIT("ls-tree", "-r", "-z", "--full-tree", own->checkout.tip), NULL, &tree,
		       err) < 0)
		return -1;
	parse(&committed, content_keep_text(content, &tree), true);
	list_index(content, own, &staged);
	if (host)
		list_index(content, host, &hosts);
	ARRAY_EACH(file, &staged) {
		const struct listed_file *old = find(&committed, file->name);

		if (!are_same(file, old) && !are_same(file, find(&hosts, file->name)))
			add(content, first, old, file);
	}
	/* A clone that was not checked out has no entries at all. */
	ARRAY_EACH(file, &committed)
		if (!find(&staged, file->name) &&
		    (host ? find(&hosts, file->name) != NULL : staged.count > 0))
			add(content, first, file, NULL);
	return 0;
}

/* Asks git for the new commits and tags, and for their files. It runs no git for each of them. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "changes/content/reading.h"
#include "git/refs/moves.h"
#include "git/run.h"

struct bytes content_keep_text(struct git_content *content, struct bytes *text)
{
	struct bytes kept = *text;

	if (kept.data)
		strings_take(&content->texts, kept.data);
	*text = (struct bytes){0};
	return kept;
}

struct revision *content_add_revision(struct git_content *content, enum revision_kind kind,
				      const char *id)
{
	struct revision *revision = ARRAY_PUSH(&content->revisions);

	*revision = (struct revision){
		.kind = kind, .id = id, .subject = "", .first_file = content->files.count};
	return revision;
}

static struct revision_file *add_file_to(struct git_content *content, struct revision *revision,
					 const struct raw_file *raw)
{
	struct revision_file *file = ARRAY_PUSH(&content->files);

	if (revision->file_count++ == 0)
		revision->first_file = content->files.count - 1;
	*file = (struct revision_file){.raw = *raw,
				       .revision = (size_t)(revision - content->revisions.items)};
	return file;
}

struct revision_file *content_add_file(struct git_content *content, const struct raw_file *raw)
{
	return add_file_to(content, &content->revisions.items[content->revisions.count - 1], raw);
}

static int malformed(struct error *err)
{
	return error_set(err, "cannot read what git printed");
}

static int add_tree(struct git_content *content, const char *tree, struct error *err)
{
	AUTO(bytes) struct bytes out = {0};
	AUTO(mem) char *empty = NULL;
	struct raw_file raw;
	size_t at = 0;

	if (source_find_empty_tree(&content->source, &empty, err) < 0 ||
	    source_ask(&content->source, GIT("diff-tree", "-r", "-z", empty, tree), NULL, &out,
		       err) < 0)
		return -1;

	struct bytes text = content_keep_text(content, &out);

	for (char *field; (field = bytes_next(&text, &at, '\0'));) {
		if (!raw_file_parse(&raw, field) || !(raw.name = bytes_next(&text, &at, '\0')))
			return malformed(err);
		content_add_file(content, &raw);
	}
	return 0;
}

/* Any ref but a branch may name a tag, a tree or a blob. */
static bool may_be_no_commit(const struct content_tip *tip)
{
	return !text_after(tip->name, "refs/heads/") && !text_equal(tip->name, "HEAD");
}

/* peeled is "ID TYPE", of what the tip's tags lead to in the end. */
static int add_tag(struct git_content *content, struct content_tip *tip, char *peeled,
		   struct error *err)
{
	const char *id = strsep(&peeled, " ");
	bool is_commit = text_equal(peeled, "commit");

	if (text_equal(peeled, "missing") || (is_commit && text_equal(id, tip->id)))
		return 0;
	strings_add(&content->texts, tip->id);
	content_add_revision(
		content, REVISION_TAG,
		text_equal(id, tip->id) ? NULL : content->texts.items[content->texts.count - 1])
		->tip = (size_t)(tip - content->tips.items);
	free(tip->id);
	tip->id = text_copy(id);
	if (is_commit)
		return 0;
	tip->revision = (long)content->revisions.count - 1;
	if (text_equal(peeled, "tree"))
		return add_tree(content, id, err);
	content_add_file(content, &(struct raw_file){.name = tip->name,
						     .ids = {NULL, id},
						     .modes = {0, S_IFREG | 0644}});
	return 0;
}

static int read_tags(struct git_content *content, struct error *err)
{
	AUTO(bytes) struct bytes input = {0};
	AUTO(bytes) struct bytes out = {0};
	size_t at = 0;

	ARRAY_EACH(tip, &content->tips)
		if (may_be_no_commit(tip))
			bytes_printf(&input, "%s^{}\n", tip->id);
	if (input.size > 0 &&
	    source_ask(&content->source,
		       GIT("cat-file", "--batch-check=%(objectname) %(objecttype)"), &input, &out,
		       err) < 0)
		return -1;

	struct bytes text = content_keep_text(content, &out);

	ARRAY_EACH(tip, &content->tips) {
		if (!may_be_no_commit(tip))
			continue;

		char *line = bytes_next(&text, &at, '\n');

		if (!line)
			return malformed(err);
		if (add_tag(content, tip, line, err) < 0)
			return -1;
	}
	return 0;
}

/* The new commits by their ids. */
struct commit_index {
	struct revision **items;
	size_t count, capacity;
};

static void commit_index_cleanup(struct commit_index *index)
{
	free(index->items);
}

static int compare_ids(const void *a, const void *b)
{
	return strcmp((*(struct revision *const *)a)->id, (*(struct revision *const *)b)->id);
}

static struct revision *find_commit(const struct commit_index *index, const char *id)
{
	const struct revision key = {.id = id}, *wanted = &key;

	if (index->count == 0)
		return NULL;

	struct revision **found = bsearch(&wanted, index->items, index->count,
					  sizeof(struct revision *), compare_ids);

	return found ? *found : NULL;
}

/* parents has the ids of each commit's, parted by spaces. */
static void link_commits(struct git_content *content, const struct commit_index *index,
			 const struct strings *parents)
{
	struct revision *first =
		content->revisions.items + content->revisions.count - parents->count;

	for (size_t i = 0; i < parents->count; i++) {
		first[i].first_parent = content->parents.count;
		for (char *rest = parents->items[i], *id; (id = strsep(&rest, " "));) {
			const struct revision *parent = find_commit(index, id);

			if (parent)
				*ARRAY_PUSH(&content->parents) =
					(size_t)(parent - content->revisions.items);
		}
		first[i].parent_count = content->parents.count - first[i].first_parent;
	}
	ARRAY_EACH(tip, &content->tips) {
		const struct revision *commit = find_commit(index, tip->id);

		if (commit)
			tip->revision = commit - content->revisions.items;
	}
}

static int read_commits(struct git_content *content, const char *const *known,
			struct commit_index *index, struct error *err)
{
	AUTO(strings) struct strings argv = {0};
	AUTO(strings) struct strings parents = {0};
	AUTO(bytes) struct bytes input = {0};
	AUTO(bytes) struct bytes out = {0};
	size_t at = 0;

	ARRAY_EACH(tip, &content->tips)
		if (tip->revision < 0)
			bytes_printf(&input, "%s\n", tip->id);
	strings_add_all(&argv, GIT("rev-list", "--date-order", "--format==%H %P=%s",
				   "--ignore-missing", "--stdin", "--not"));
	strings_add_all(&argv, known);
	if (input.size > 0 &&
	    source_ask(&content->source, (const char *const *)argv.items, &input, &out, err) < 0)
		return -1;

	struct bytes text = content_keep_text(content, &out);

	for (char *line; (line = bytes_next(&text, &at, '\n'));) {
		if (*line++ != '=')
			continue;

		const char *id = strsep(&line, " "), *ids = strsep(&line, "=");

		if (!line || !git_is_object_id(id))
			return malformed(err);
		content_add_revision(content, REVISION_COMMIT, id)->subject = line;
		strings_add(&parents, ids);
	}
	ARRAY_EACH(revision, &content->revisions)
		if (revision->kind == REVISION_COMMIT)
			// NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers
			*ARRAY_PUSH(index) = revision;
	mem_sort(index->items, index->count, sizeof(struct revision *), compare_ids);
	link_commits(content, index, &parents);
	return 0;
}

/* What "git diff-tree --numstat" printed for one commit: "ADDED\tREMOVED\tNAME" each. */
struct line_counts {
	const char **items;
	size_t count, capacity;
};

/* Both lists are in the same order. For a merge, git counts more files than it lists. */
static void give_counts(struct git_content *content, const struct revision *revision,
			struct line_counts *counts)
{
	size_t next = 0;

	for (size_t i = 0; revision && i < counts->count && next < revision->file_count; i++) {
		struct revision_file *file = &content->files.items[revision->first_file + next];
		const char *removed = strchr(counts->items[i], '\t') + 1,
			   *name = strchr(removed, '\t');

		if (!name || !text_equal(name + 1, file->raw.name))
			continue;
		file->added = (uint32_t)strtoul(counts->items[i], NULL, 10);
		file->removed = (uint32_t)strtoul(removed, NULL, 10);
		next++;
	}
	counts->count = 0;
}

/* Each commit's id is followed by its files and their counts. */
static int add_files(struct git_content *content, const struct commit_index *index,
		     struct bytes text, struct error *err)
{
	struct line_counts counts = {0};
	struct revision *revision = NULL;
	struct raw_file raw;
	bool is_sound = true;
	size_t at = 0;

	for (char *field; is_sound && (field = bytes_next(&text, &at, '\0'));) {
		if (*field == ':') {
			is_sound = revision && raw_file_parse(&raw, field) &&
				   (raw.name = bytes_next(&text, &at, '\0'));
			if (is_sound)
				add_file_to(content, revision, &raw);
		} else if (strchr(field, '\t')) {
			*ARRAY_PUSH(&counts) = field;
		} else if (*field) {
			give_counts(content, revision, &counts);
			revision = find_commit(index, field);
			is_sound = revision && revision->file_count == 0;
		}
	}
	give_counts(content, revision, &counts);
	free(counts.items);
	return is_sound ? 0 : malformed(err);
}

static int ask_for_files(const struct git_content *content, const struct bytes *commits,
			 bool counts_lines, struct bytes *out, struct error *err)
{
	/* Git takes a larger file for binary, and so does not read it. */
	return source_ask(&content->source,
			  GIT("-c", "core.bigFileThreshold=2m", "diff-tree", "--stdin", "-z", "-r",
			      "-c", "--raw", "--root", "--no-renames", "--ignore-submodules=none",
			      counts_lines ? "--numstat" : NULL),
			  commits, out, err);
}

static int read_files(struct git_content *content, const struct commit_index *index,
		      bool of_fetched, struct error *err)
{
	AUTO(bytes) struct bytes commits = {0};
	AUTO(bytes) struct bytes out = {0};

	ARRAY_EACH(revision, &content->revisions)
		if (revision->kind == REVISION_COMMIT && revision->is_fetched == of_fetched)
			bytes_printf(&commits, "%s\n", revision->id);
	if (commits.size == 0)
		return 0;
	/* A partial clone may lack the blobs whose lines would be counted. */
	if (of_fetched || ask_for_files(content, &commits, true, &out, err) < 0) {
		if (!of_fetched && git_met_fault(err))
			return -1;
		bytes_truncate(&out, 0);
		if (ask_for_files(content, &commits, false, &out, err) < 0)
			return -1;
	}
	return add_files(content, index, content_keep_text(content, &out), err);
}

int content_read_revisions(struct git_content *content, const char *const *known, struct error *err)
{
	AUTO(commit_index) struct commit_index index = {0};

	if (read_tags(content, err) < 0 || read_commits(content, known, &index, err) < 0 ||
	    content_trace_origins(content, err) < 0 || read_files(content, &index, false, err) < 0)
		return -1;
	return read_files(content, &index, true, err);
}

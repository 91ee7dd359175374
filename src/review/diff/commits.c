#include "review/diff/commits.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "changes/content/blobs.h"
#include "review/columns.h"
#include "review/describe.h"
#include "review/diff/comparison.h"
#include "review/words.h"

enum {
	LONGEST_LINE = 16 << 10
};

static void add_title(struct page *page, const struct changes *changes,
		      const struct git_content *content, const struct revision *revision)
{
	struct bytes title = {0};

	if (revision->kind == REVISION_INDEX) {
		bytes_add_text(&title, "staged, and in no commit");
	} else {
		const struct content_tip *tip = &content->tips.items[revision->tip];

		bytes_printf(&title, "%s %s (",
			     revision->kind == REVISION_COMMIT ? "commit" : "object",
			     revision->id ? revision->id : tip->id);
		describe_ref_name(&title, tip->name);
		bytes_add_text(&title, revision->is_fetched ? ", fetched)" : ")");
	}
	if (!text_equal(content->tree, changes->session->layout.workspace)) {
		bytes_add_text(&title, " in ");
		describe_path(&title, changes, content->tree);
	}
	page_add(page, TEXT_STYLE_NOTE, title.data);
}

static void add_text(struct page *page, const char *lead, const char *text, size_t size)
{
	struct bytes line = {0};

	bytes_add_text(&line, lead);
	columns_add_content(&line, text, MIN(size, (size_t)LONGEST_LINE));
	page_add(page, TEXT_STYLE_PLAIN, line.data);
	if (size > LONGEST_LINE)
		page_add(page, TEXT_STYLE_WARNING, text_copy("\\ The line goes on"));
}

/* It is "NAME <ADDRESS> SECONDS ZONE". */
static void add_author(struct page *page, const char *text, size_t size)
{
	const char *end = memrchr(text, '>', size);
	time_t seconds = end ? (time_t)strtoll(end + 1, NULL, 10) : 0;
	struct tm parts;
	char date[64];

	add_text(page, "Author: ", text, end ? (size_t)(end + 1 - text) : size);
	if (localtime_r(&seconds, &parts) && strftime(date, sizeof(date), "%F %T %z", &parts))
		add_text(page, "Date:   ", date, strlen(date));
}

/* The message is indented, so that none of it passes for a line of a patch. */
static void add_object(struct page *page, const struct bytes *object)
{
	const char *end = bytes_text(object) + object->size;
	bool is_message = false;
	size_t parents = 0;

	for (const char *line = bytes_text(object), *next; line < end; line = next + 1) {
		next = memchr(line, '\n', (size_t)(end - line));
		next = next ? next : end;

		size_t size = (size_t)(next - line), key = strlen("author ");

		if (is_message || size == 0)
			add_text(page, is_message ? "    " : "", line, size);
		else if (text_after(line, "author ") || text_after(line, "tagger "))
			add_author(page, line + key, size - key);
		else if (text_after(line, "parent ") && ++parents == 2)
			page_add(page, TEXT_STYLE_PLAIN,
				 text_copy("Merge:  only the files that differ from every parent "
					   "follow"));
		is_message |= size == 0;
	}
}

static void add_heading(struct page *page, const struct changes *changes,
			const struct git_content *content, const struct revision *revision,
			const struct blob_pair *object, uint64_t limit)
{
	add_title(page, changes, content, revision);
	add_object(page, &object->sides[SIDE_SESSION]);
	if (object->sizes[SIDE_SESSION] > limit)
		page_add(page, TEXT_STYLE_WARNING, text_copy("its message is too large to show"));
	page_add(page, TEXT_STYLE_PLAIN, text_copy(""));
}

/* One content, while it is written. Each revision has a pair for itself, then one for each file. */
struct commits_writer {
	const struct selection *selection;
	const struct diff_output *output;
	const struct git_content *content;
	struct blob_pairs pairs;
	size_t unread; /* files that were too large */
	size_t spaced; /* files in which white space was passed over */
};

static void commits_writer_cleanup(struct commits_writer *writer)
{
	blob_pairs_cleanup(&writer->pairs);
}

static bool is_wanted(const struct commits_writer *writer, const struct revision *revision)
{
	const struct git_content *content = writer->content;

	for (size_t i = 0; i < revision->file_count; i++)
		if (selection_has_content(
			    writer->selection, content,
			    content->paths
				    .items[content->files.items[revision->first_file + i].path]
				    .path))
			return true;
	return selection_has_content(writer->selection, content,
				     content->source.repository->git_dir);
}

static int write_files(struct commits_writer *writer, size_t first_file, size_t first_pair,
		       size_t count, struct error *err)
{
	AUTO(changes) struct changes changes = {0};
	AUTO(scope) struct scope scope = {0};

	blobs_make_changes(&changes, writer->content, first_file, &writer->pairs.items[first_pair],
			   count);

	AUTO(selection) struct selection chosen = selection_new(&changes, false);

	for (size_t i = 0; i < changes.count; i++)
		chosen.chosen[i] = selection_has_content(writer->selection, writer->content,
							 changes.items[i].path);
	scope_build(&scope, &chosen, true, &(struct strings){0});
	if (diff_write(&scope, writer->output, err) < 0)
		return -1;
	writer->unread += scope.omitted[OMIT_HUGE].count;
	writer->spaced += scope.omitted[OMIT_SPACE].count;
	return 0;
}

/* A large commit is written in parts, and a rename shows as one only within a part. */
static int write_revision(struct commits_writer *writer, const struct revision *revision,
			  size_t pair, struct error *err)
{
	struct blob_pairs *pairs = &writer->pairs;
	size_t end = pair + 1 + revision->file_count;
	AUTO(page) struct page heading = {0};

	if (blob_pairs_load(pairs, pair, end, err) < 0)
		return -1;
	add_heading(&heading, writer->selection->changes, writer->content, revision,
		    &pairs->items[pair], pairs->limit);
	page_print(&heading, writer->output->out, "", writer->output->color);
	for (size_t next = pair + 1; next < end && !ferror(writer->output->out);
	     next = MIN(pairs->end, end))
		if (blob_pairs_load(pairs, next, next + 1, err) < 0 ||
		    write_files(writer, revision->first_file + (next - pair - 1), next,
				MIN(pairs->end, end) - next, err) < 0)
			return -1;
	fputs(revision->file_count > 0 ? "\n" : "", writer->output->out);
	return 0;
}

/* Gives whether there was any. */
static int write_content(struct commits_writer *writer, struct error *err)
{
	const struct git_content *content = writer->content;
	size_t pair = 0;

	ARRAY_EACH(revision, &content->revisions) {
		if (!is_wanted(writer, revision))
			continue;
		blob_pairs_add_object(&writer->pairs, revision->id);
		for (size_t i = 0; i < revision->file_count; i++)
			blob_pairs_add_file(&writer->pairs,
					    &content->files.items[revision->first_file + i]);
	}
	if (blob_pairs_measure(&writer->pairs, err) < 0)
		return -1;
	ARRAY_EACH(revision, &content->revisions) {
		if (!is_wanted(writer, revision) || ferror(writer->output->out))
			continue;
		if (write_revision(writer, revision, pair, err) < 0)
			return -1;
		pair += 1 + revision->file_count;
	}
	return writer->pairs.count > 0;
}

static void add_left_out(struct strings *left_out, size_t count, const char *noun, const char *rest)
{
	struct bytes text = {0};

	if (count == 0)
		return;
	bytes_add_text(&text, "left out: ");
	words_count(&text, count, noun);
	bytes_add_text(&text, rest);
	strings_take(left_out, text.data);
}

int commits_write(const struct selection *selection, const struct diff_output *output,
		  struct strings *left_out, struct error *err)
{
	size_t unread = 0, spaced = 0, cloned = 0;
	int has_any = 0;

	ARRAY_EACH(content, &selection->changes->contents) {
		AUTO(commits_writer)
		struct commits_writer writer = {.selection = selection,
						.output = output,
						.content = *content,
						.pairs = {.source = &(*content)->source,
							  .limit = output->form == DIFF_EXACT
									   ? EXACT_LIMIT
									   : READING_LIMIT}};

		if ((*content)->failure)
			return error_set(err, "%s: %s (%s)", (*content)->source.repository->git_dir,
					 UNREADABLE_CONTENT, (*content)->failure);

		int result = write_content(&writer, err);

		if (result < 0)
			return -1;
		has_any |= result;
		unread += writer.unread;
		spaced += writer.spaced;
		cloned += (*content)->cloned;
	}
	add_left_out(left_out, unread, "file", " too large to compare");
	add_left_out(left_out, spaced, "change", " to a file's white space");
	add_left_out(left_out, cloned, "commit", " that came with a clone");
	return has_any;
}

/* Gives false, and says so on the page, if the one pair cannot be read. */
static bool load_for_page(struct page *page, struct blob_pairs *pairs)
{
	struct error err;

	if (blob_pairs_measure(pairs, &err) == 0 && blob_pairs_load(pairs, 0, 1, &err) == 0)
		return true;
	page_add_failure(page, &err);
	return false;
}

void commits_page_of_revision(struct page *page, const struct changes *changes,
			      const struct git_content *content, const struct revision *revision)
{
	AUTO(blob_pairs)
	struct blob_pairs pairs = {.source = &content->source, .limit = READING_LIMIT};

	blob_pairs_add_object(&pairs, revision->id);
	if (load_for_page(page, &pairs))
		add_heading(page, changes, content, revision, pairs.items, pairs.limit);
}

void commits_page_of_file(struct page *page, const struct git_content *content,
			  const struct revision_file *file, const struct page_form *form)
{
	AUTO(blob_pairs)
	struct blob_pairs pairs = {.source = &content->source, .limit = READING_LIMIT};
	AUTO(changes) struct changes changes = {0};

	blob_pairs_add_file(&pairs, file);
	if (!load_for_page(page, &pairs))
		return;
	blobs_make_changes(&changes, content, (size_t)(file - content->files.items), pairs.items,
			   1);

	struct delta delta = delta_of(changes.items);

	page_build(page, &changes, &delta, form);
}

#include "review/diff/hunks.h"

#include <string.h>

#include "git/libgit.h"

/* Walks forward through a text. */
struct hunk_reader {
	const char *at, *end;
	int number; /* of the line at at */
};

struct collector {
	struct hunks *hunks;
	struct hunk_reader before, after;
};

static struct hunk_reader reader_of(const struct bytes *text)
{
	return (struct hunk_reader){bytes_text(text), bytes_text(text) + text->size, 1};
}

static struct line read_line(struct hunk_reader *reader, char origin)
{
	const char *start = reader->at;
	const char *newline = memchr(start, '\n', (size_t)(reader->end - start));

	reader->at = newline ? newline + 1 : reader->end;
	reader->number++;
	return (struct line){start, (uint32_t)(reader->at - start), origin};
}

size_t hunks_count_lines(const struct bytes *text)
{
	struct hunk_reader reader = reader_of(text);

	while (reader.at < reader.end)
		read_line(&reader, ' ');
	return (size_t)reader.number - 1;
}

static struct hunk *begin_hunk(struct hunks *hunks, char *header)
{
	struct hunk *hunk = ARRAY_PUSH(hunks);

	hunk->header = header;
	hunk->first = hunks->lines.count;
	return hunk;
}

static void add_line(struct hunks *hunks, struct line line)
{
	*ARRAY_PUSH(&hunks->lines) = line;
	hunks->items[hunks->count - 1].count++;
	hunks->added += line.origin == '+';
	hunks->removed += line.origin == '-';
}

static int on_hunk(const git_diff_delta *delta, const git_diff_hunk *found, void *context)
{
	struct hunk *hunk = begin_hunk(((struct collector *)context)->hunks,
				       text_copy_n(found->header, strcspn(found->header, "\n")));

	(void)delta;
	/* An empty range is given by the line before it. */
	hunk->old_from = (size_t)(found->old_start - (found->old_lines > 0));
	hunk->new_from = (size_t)(found->new_start - (found->new_lines > 0));
	return 0;
}

/*
 * libgit2 promises its own text only for the call, so the line is looked up by its number. Where
 * white space is ignored, the two sides of a line of context may differ; git shows the new one.
 */
static int on_line(const git_diff_delta *delta, const git_diff_hunk *hunk,
		   const git_diff_line *line, void *context)
{
	struct collector *collector = context;
	bool removed = line->origin == GIT_DIFF_LINE_DELETION;
	struct hunk_reader *reader = removed ? &collector->before : &collector->after;

	(void)delta, (void)hunk;
	if (!removed && line->origin != GIT_DIFF_LINE_ADDITION &&
	    line->origin != GIT_DIFF_LINE_CONTEXT)
		return 0;
	while (reader->number < (removed ? line->old_lineno : line->new_lineno))
		read_line(reader, ' ');
	add_line(collector->hunks, read_line(reader, line->origin));
	return 0;
}

/* Where the other side is empty there is nothing to search for, and libgit2 need not start. */
static void add_whole(struct hunks *hunks, const struct bytes *text, char origin)
{
	size_t count = hunks_count_lines(text);
	AUTO(mem) char *range = count == 1 ? text_copy("1") : text_format("1,%zu", count);

	begin_hunk(hunks, text_format("@@ -%s +%s @@", origin == '-' ? range : "0,0",
				      origin == '+' ? range : "0,0"));
	for (struct hunk_reader reader = reader_of(text); reader.at < reader.end;)
		add_line(hunks, read_line(&reader, origin));
}

int hunks_find(struct hunks *hunks, const struct bytes *before, const struct bytes *after,
	       struct hunk_rules rules, struct error *err)
{
	struct collector collector = {hunks, reader_of(before), reader_of(after)};
	git_diff_options options;

	if (bytes_equal(before, after))
		return 0;
	if (before->size == 0 || after->size == 0) {
		add_whole(hunks, after->size ? after : before, after->size ? '+' : '-');
		return 0;
	}
	libgit_start();
	git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
	options.flags = GIT_DIFF_FORCE_TEXT;
	if (!rules.is_of_words)
		options.flags |= GIT_DIFF_INDENT_HEURISTIC;
	if (rules.ignores_space)
		options.flags |= GIT_DIFF_IGNORE_WHITESPACE;
	options.context_lines = (uint32_t)rules.context;
	if (git_diff_buffers(before->data, before->size, NULL, after->data, after->size, NULL,
			     &options, NULL, NULL, on_hunk, on_line, &collector) < 0)
		return libgit_error(err, "compare two files");
	return 0;
}

void hunks_cleanup(struct hunks *hunks)
{
	ARRAY_EACH(hunk, hunks)
		free(hunk->header);
	free(hunks->items);
	free(hunks->lines.items);
	*hunks = (struct hunks){0};
}

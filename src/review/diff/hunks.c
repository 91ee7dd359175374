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

static void begin_hunk(struct hunks *hunks, char *header)
{
	struct hunk *hunk = ARRAY_PUSH(hunks);

	hunk->header = header;
	hunk->first = hunks->lines.count;
}

static void add_line(struct hunks *hunks, struct line line)
{
	*ARRAY_PUSH(&hunks->lines) = line;
	hunks->items[hunks->count - 1].count++;
	hunks->added += line.origin == '+';
	hunks->removed += line.origin == '-';
}

static int on_hunk(const git_diff_delta *delta, const git_diff_hunk *hunk, void *context)
{
	(void)delta;
	begin_hunk(((struct collector *)context)->hunks,
		   text_copy_n(hunk->header, strcspn(hunk->header, "\n")));
	return 0;
}

/* libgit2 promises its own text only for the call, so the line is looked up by its number. */
static int on_line(const git_diff_delta *delta, const git_diff_hunk *hunk,
		   const git_diff_line *line, void *context)
{
	struct collector *collector = context;
	bool added = line->origin == GIT_DIFF_LINE_ADDITION;
	struct hunk_reader *reader = added ? &collector->after : &collector->before;

	(void)delta, (void)hunk;
	if (!added && line->origin != GIT_DIFF_LINE_DELETION &&
	    line->origin != GIT_DIFF_LINE_CONTEXT)
		return 0;
	while (reader->number < (added ? line->new_lineno : line->old_lineno))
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
	       struct error *err)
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
	options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
	if (git_diff_buffers(before->data, before->size, NULL, after->data, after->size, NULL,
			     &options, NULL, NULL, on_hunk, on_line, &collector) < 0)
		return libgit_error(err, "compare two files");
	return 0;
}

void hunks_apply(const struct hunks *hunks, const struct bytes *before, const bool *taken,
		 struct bytes *out)
{
	const char *done = bytes_text(before), *end = done + before->size;

	for (size_t i = 0; i < hunks->count; i++) {
		const struct line *line = &hunks->lines.items[hunks->items[i].first];

		/* A hunk opens with an old line, unless it adds to the very start. */
		for (size_t left = hunks->items[i].count; taken[i] && left > 0; left--, line++) {
			if (line->origin != '+') {
				bytes_add(out, done, (size_t)(line->text - done));
				done = line->text + line->size;
			}
			if (line->origin != '-')
				bytes_add(out, line->text, line->size);
		}
	}
	bytes_add(out, done, (size_t)(end - done));
}

void hunks_cleanup(struct hunks *hunks)
{
	ARRAY_EACH(hunk, hunks)
		free(hunk->header);
	free(hunks->items);
	free(hunks->lines.items);
	*hunks = (struct hunks){0};
}

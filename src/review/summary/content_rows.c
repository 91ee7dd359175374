#include "review/summary/content_rows.h"

#include <string.h>

#include "review/describe.h"
#include "review/words.h"

enum {
	NAMED_AT_MOST = 3
};

struct grid_line *content_rows_add_line(struct grid *grid, const struct changes *changes,
					const struct row *row)
{
	const struct content_path *path = content_find_path(row->content, row->path);
	struct grid_line *line = grid_add_text(grid, GRID_ENTRY, TEXT_STYLE_PLAIN, "");

	line->letter = describe_kind(revision_file_kind(path->telling));
	line->detail.added = path->telling->added;
	line->detail.removed = path->telling->removed;
	describe_path(&line->name, changes, path->path);
	describe_difference(&line->detail.facts, row->content, path);
	return line;
}

static void collect_path(const struct content_rows *out, const struct selection *selection,
			 const struct git_content *content, const struct content_path *path)
{
	const struct change *change = changes_find(selection->changes, path->path);
	bool is_named_as_file = change && change->sensitive && selection_has(selection, change) &&
				path->difference <= DIFFERENCE_EARLIER;
	struct row row = {.path = path->path,
			  .length = strlen(path->path),
			  .content = content,
			  .tally.files = 1};

	if (path->sensitive && !is_named_as_file)
		bytes_printf(&content_rows_add_line(out->sensitive, selection->changes, &row)
				      ->detail.facts,
			     " (%s)", path->sensitive);
	else if (path->difference > (out->is_unfolded ? DIFFERENCE_NONE : DIFFERENCE_EARLIER))
		*ARRAY_PUSH(out->named) = row;
}

static void mention(const struct content_rows *out, const struct selection *selection,
		    enum content_difference difference, const char *label)
{
	AUTO(bytes) struct bytes names = {0};
	size_t count = 0;

	ARRAY_EACH(content, &selection->changes->contents) {
		ARRAY_EACH(path, &(*content)->paths) {
			if (path->difference != difference ||
			    !selection_has_content(selection, *content, path->path) ||
			    count++ >= NAMED_AT_MOST)
				continue;
			words_comma(&names);
			describe_path(&names, selection->changes, path->path);
		}
	}
	if (count == 0)
		return;

	struct bytes *facts =
		&grid_add_text(out->mentions, GRID_REF, TEXT_STYLE_PLAIN, label)->detail.facts;

	bytes_add_text(facts, "versions of ");
	words_count(facts, count, "file");
	bytes_printf(facts, ": %s%s", names.data, count > NAMED_AT_MOST ? ", ..." : "");
}

void content_rows_collect(const struct content_rows *out, const struct selection *selection)
{
	ARRAY_EACH(content, &selection->changes->contents) {
		const char *git_dir = (*content)->source.repository->git_dir;

		if ((*content)->failure && selection_has_content(selection, *content, git_dir)) {
			struct grid_line *line =
				grid_add_text(out->sensitive, GRID_ENTRY, TEXT_STYLE_PLAIN, "");

			describe_path(&line->name, selection->changes, git_dir);
			bytes_add_text(&line->detail.facts, UNREADABLE_CONTENT);
		}
		ARRAY_EACH(path, &(*content)->paths)
			if (selection_has_content(selection, *content, path->path))
				collect_path(out, selection, *content, path);
	}
	if (out->is_unfolded)
		return;
	mention(out, selection, DIFFERENCE_EARLIER, "earlier");
	mention(out, selection, DIFFERENCE_FETCHED, "fetched");
}

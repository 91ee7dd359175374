#include "review/git_summary.h"

#include <string.h>

#include "review/summary/fold.h"
#include "review/words.h"

static void add_refs(struct grid *grid, const struct deltas *deltas, bool local)
{
	ARRAY_EACH(delta, deltas) {
		const struct ref_move *move = delta->change->move;

		if (!move || local == !!text_after(move->name, "refs/remotes/"))
			continue;

		struct grid_line *line = grid_add_delta(grid, deltas->changes, delta);

		line->kind = GRID_REF;
		line->text_style = move->lost || !move->new ? TEXT_STYLE_NOTE : TEXT_STYLE_PLAIN;
	}
}

/* The length of the path of the work tree whose .git holds the change; 0 for the workspace's. */
static size_t other_work_tree(const struct changes *changes, const struct change *change)
{
	const char *name = changes_name(changes, change), *dir = strstr(name, "/.git/");

	if (!dir && text_ends_with(name, "/.git"))
		dir = strrchr(name, '/');
	if (!dir || !changes_in_workspace(changes, change))
		return 0;
	return strlen(change->path) - strlen(dir);
}

static void add_files(struct grid *grid, const struct changes *changes, const struct row *files,
		      bool staged)
{
	struct grid_line *line = grid_add_text(grid, GRID_REF, TEXT_STYLE_PLAIN, "");
	AUTO(mem) char *path = text_copy_n(files->path, files->length);
	struct bytes *facts = &line->detail.facts;
	size_t others = files->tally.files + files->tally.dirs;

	if (files->length > 0) {
		describe_path(&line->name, changes, path);
		bytes_add_text(&line->name, "/.git/");
	} else {
		bytes_add_text(&line->name, "internals");
	}
	if (!staged) {
		tally_describe(facts, &files->tally);
		return;
	}
	bytes_add_text(facts, others ? "the staged index and " : "the staged index");
	if (others)
		words_count(facts, others, "other file");
}

static void add_internals(struct grid *grid, const struct deltas *deltas)
{
	struct row files = {0};
	bool staged = false;

	ARRAY_EACH(delta, deltas) {
		const struct change *change = delta->change;

		if (change->git == GIT_NONE || change->is_beside || change->move ||
		    change->sensitive || delta_is_implied(deltas, delta))
			continue;

		size_t length = other_work_tree(deltas->changes, change);
		struct row row = row_of(delta);

		if (files.path &&
		    (length != files.length || memcmp(files.path, row.path, length) != 0)) {
			add_files(grid, deltas->changes, &files, staged);
			files.tally = (struct tally){0};
			staged = false;
		}
		files.path = row.path;
		files.length = length;
		if (change->git == GIT_INDEX)
			staged = true;
		else
			tally_add(&files.tally, &row.tally);
	}
	if (files.path)
		add_files(grid, deltas->changes, &files, staged);
}

void git_summary_describe(struct grid *grid, const struct deltas *deltas)
{
	add_refs(grid, deltas, true);
	add_refs(grid, deltas, false);
	add_internals(grid, deltas);
}

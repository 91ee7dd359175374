#include "review/git_summary.h"

#include <string.h>

#include <string.h>

#include "changes/concerns.h"
#include "changes/git/refs.h"
#include "changes/units/file_units.h"
#include "changes/units/unit_kinds.h"
#include "review/summary/fold.h"
#include "review/words.h"

static int compare_refs(const void *a, const void *b)
{
	const struct ref_change *left = *(const struct ref_change *const *)a;
	const struct ref_change *right = *(const struct ref_change *const *)b;
	int order = strcmp(left->move.name, right->move.name);

	return order ? order : (left > right) - (left < right);
}

static void count_files(struct detail *detail, const struct content_tip *tip)
{
	if (!tip || tip->files == 0)
		return;
	detail->added = tip->added;
	detail->removed = tip->removed;
	bytes_add_text(&detail->facts, tip->added + tip->removed > 0 ? "in " : "");
	words_count(&detail->facts, tip->files, "file");
}

static void add_refs(struct grid *grid, const struct changes *changes,
		     const struct repository_change *repository, bool local)
{
	AUTO(mem)
	const struct ref_change **sorted =
		mem_zeroed(repository->refs.count, sizeof(struct ref_change *));

	for (size_t i = 0; i < repository->refs.count; i++)
		sorted[i] = &repository->refs.items[i];
	mem_sort(sorted, repository->refs.count, sizeof(struct ref_change *), compare_refs);
	for (size_t i = 0; i < repository->refs.count; i++) {
		const struct ref_change *ref = sorted[i];

		if (git_move_is_note(&ref->move) ||
		    local == !!text_after(ref->move.name, "refs/remotes/"))
			continue;

		struct grid_line *line = grid_add_text(
			grid, GRID_REF,
			ref->lost || !ref->move.new ? TEXT_STYLE_NOTE : TEXT_STYLE_PLAIN, "");

		const struct content_tip *tip =
			content_find_tip(content_of_repository(changes, repository->index), ref);

		describe_ref(&line->name, changes, repository, ref);
		count_files(&line->detail, tip);
		describe_move(&line->detail.facts, ref, tip);
	}
}

/* Gives its facts. */
static struct bytes *add_concern(struct grid *grid, const struct changes *changes,
				 const struct concern *concern)
{
	struct grid_line *line = grid_add_text(grid, GRID_ENTRY, TEXT_STYLE_PLAIN, "");

	line->letter = describe_kind(ref_change_kind(concern->ref));
	describe_ref(&line->name, changes, concern->repository, concern->ref);
	return &line->detail.facts;
}

void git_summary_list_concerns(struct grid *conflicts, struct grid *sensitive,
			       const struct selection *selection)
{
	AUTO(concerns) struct concerns concerns = concerns_list(selection->changes);

	ARRAY_EACH(concern, &concerns) {
		if (!concern->ref || !selection->chosen[concern->item])
			continue;
		if (concern->conflict)
			bytes_add_text(add_concern(conflicts, selection->changes, concern),
				       conflict_describe(concern->conflict));
		if (!concern->sensitive)
			continue;

		struct bytes *facts = add_concern(sensitive, selection->changes, concern);

		describe_move(facts, concern->ref, NULL);
		bytes_printf(facts, " (%s)", concern->sensitive);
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

		if (change->git == GIT_NONE || change->is_beside || change->sensitive ||
		    change->is_in_notice || delta_is_implied(deltas, delta))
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

/* Where they are all that is left of git's work: commits that no ref leads to any more. */
static void add_packs(struct grid *grid, const struct changes *changes,
		      const struct repository_change *repository)
{
	struct tally tally = {.files = repository->packs.count};

	if (repository->refs.count > 0 || repository->packs.count == 0)
		return;
	ARRAY_EACH(pack, &repository->packs)
		tally.bytes += pack->entry.size;

	struct grid_line *line = grid_add_text(grid, GRID_REF, TEXT_STYLE_PLAIN, "objects");

	describe_repository(&line->name, changes, repository);
	tally_describe(&line->detail.facts, &tally);
}

/* Its refs are files, which no other line describes. */
static void add_made(struct grid *grid, const struct changes *changes,
		     const struct git_content *content)
{
	ARRAY_EACH(tip, &content->tips) {
		if (tip->made == 0)
			continue;

		struct grid_line *line = grid_add_text(grid, GRID_REF, TEXT_STYLE_PLAIN, "");

		describe_ref_name(&line->name, tip->name);
		if (!text_equal(content->tree, changes->session->layout.workspace)) {
			bytes_add_text(&line->name, " in ");
			describe_path(&line->name, changes, content->tree);
		}
		count_files(&line->detail, tip);
		describe_commit_counts(&line->detail.facts, tip->made, 0);
	}
	if (content->cloned == 0)
		return;

	struct grid_line *line = grid_add_text(grid, GRID_REF, TEXT_STYLE_PLAIN, "");

	describe_path(&line->name, changes, content->tree);
	describe_commit_counts(&line->detail.facts, 0, content->cloned);
}

void git_summary_add_stores(struct grid *grid, const struct selection *selection)
{
	const struct changes *changes = selection->changes;

	ARRAY_EACH(first, changes) {
		struct tally tally = {0};

		if (!change_is_in_store(first) || first->is_beside ||
		    !file_unit_starts_at(changes, first))
			continue;
		for (struct change *change = first; change;
		     change = file_unit_next(changes, change)) {
			struct delta delta = delta_of(change);
			struct row row = row_of(&delta);

			if (selection_has(selection, change) && !delta_is_dir(&delta))
				tally_add(&tally, &row.tally);
		}
		if (tally.files == 0)
			continue;

		struct grid_line *line = grid_add_text(grid, GRID_REF, TEXT_STYLE_PLAIN, "");
		AUTO(mem) char *path = file_unit_path(first);

		describe_path(&line->name, changes, path);
		bytes_printf(&line->name, "/");
		bytes_printf(&line->detail.facts, "%s, ", unit_kind_at(first->unit_kind)->what);
		tally_describe(&line->detail.facts, &tally);
	}
}

void git_summary_describe(struct grid *grid, const struct selection *selection,
			  const struct deltas *deltas)
{
	const struct changes *changes = selection->changes;

	ARRAY_EACH(repository, &changes->repositories)
		if (selection_has_repository(selection, repository))
			add_refs(grid, changes, repository, true);
	ARRAY_EACH(repository, &changes->repositories) {
		if (!selection_has_repository(selection, repository))
			continue;
		add_refs(grid, changes, repository, false);
		add_packs(grid, changes, repository);
	}
	ARRAY_EACH(content, &changes->contents)
		if ((*content)->source.index < 0 &&
		    selection->chosen[content_item(changes, *content)])
			add_made(grid, changes, *content);
	add_internals(grid, deltas);
}

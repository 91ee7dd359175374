#include "review/diff/diff.h"

#include <sys/param.h>

#include "base/path.h"
#include "review/diff/emphasis.h"
#include "review/diff/page.h"
#include "review/diff/patch.h"
#include "review/diff/stored_forms.h"
#include "review/summary/grid.h"
#include "review/words.h"

/* Gives whether anything is left to show. */
static bool note_space(struct scope *scope, const struct delta *delta,
		       const struct comparison *comparison)
{
	if (comparison_count_passed_over(comparison) > 0)
		scope_omit(scope, OMIT_SPACE, delta);
	if (!comparison_is_only_space(comparison, delta))
		return true;
	scope->only_space++;
	return false;
}

/* Gives whether all of it could be read. */
static bool write_comment(const struct scope *scope, const struct delta *delta, FILE *out)
{
	AUTO(page) struct page page = {0};

	page_build(&page, scope->all.changes, delta,
		   &(struct page_form){USUAL_HUNK_RULES, .has_headers = true});
	page_print(&page, out, "# ", false);
	return !page.unread;
}

static void write_page(struct scope *scope, const struct delta *delta,
		       const struct diff_output *output)
{
	AUTO(page) struct page page = {0};

	page_build(&page, scope->all.changes, delta,
		   &(struct page_form){output->rules, output->words, .has_headers = true});
	if (page.unread)
		scope_omit(scope, OMIT_HUGE, delta);
	if (output->color && !output->words)
		emphasis_add(&page);
	if (page.unread || note_space(scope, delta, &page.comparison))
		page_print(&page, output->out, "", output->color);
}

static void write_readable(struct scope *scope, const struct diff_output *output)
{
	ARRAY_EACH(delta, &scope->shown)
		if (!ferror(output->out) && !(delta->carried && delta_is_dir(delta)))
			write_page(scope, delta, output);
}

static bool is_special(uint32_t mode)
{
	return mode && !S_ISDIR(mode) && !comparison_has_content(mode);
}

/* A patch knows only whether a file is executable. */
static bool loses_mode(const struct delta *delta)
{
	uint32_t old = delta_entry(delta, SIDE_HOST)->mode;
	uint32_t new = delta_entry(delta, SIDE_SESSION)->mode;
	uint32_t flipped = old & S_IXUSR ? old & ~0111U : old | (old & 0444) >> 2;

	return delta_has_notable_mode(delta) && !(S_ISREG(old) && new == flipped);
}

static bool is_empty_dir(const struct changes *changes, const struct delta *delta)
{
	const struct change *change = delta->change, *next = change + 1;
	bool was = S_ISDIR(change->host.mode), is = S_ISDIR(change->upper.mode);

	bool has_entries =
		next < changes->items + changes->count && path_below(next->path, change->path);
	bool is_replaced = was && delta->new;

	return was != is && !is_replaced && !has_entries;
}

static void note_losses(struct scope *scope, const struct delta *delta)
{
	const struct entry *new = delta_entry(delta, SIDE_SESSION);

	if (is_special(delta->change->host.mode) || is_special(new->mode))
		scope_omit(scope, OMIT_SPECIAL, delta);
	else if (loses_mode(delta))
		scope_omit(scope, OMIT_MODE, delta);
	if (is_empty_dir(scope->all.changes, delta))
		scope_omit(scope, OMIT_EMPTY_DIR, delta);
	if (delta->change->conflict)
		scope_omit(scope, OMIT_CONFLICT, delta);
	if (delta->change->attrs_differ)
		scope_omit(scope, OMIT_ATTRS, delta);
	if (delta_has_notable_links(delta))
		scope_omit(scope, OMIT_HARD_LINK, delta);
}

static int write_part(struct scope *scope, const struct patch_writer *writer,
		      const struct delta *part, struct error *err)
{
	AUTO(comparison) struct comparison comparison = {.rules = &writer->rules};

	if (comparison_make(&comparison, writer->changes, part, EXACT_LIMIT, err) < 0)
		return -1;
	int is_converted =
		stored_forms_apply(writer->forms, writer->changes, part, &comparison, err);

	if (is_converted < 0)
		return -1;
	if (!note_space(scope, part, &comparison))
		return 0;
	/* The stored form may be a cipher, and a patch is read by people too. */
	if (is_converted && comparison.form != FORM_HUGE)
		write_comment(scope, part, writer->out);
	if (comparison.form != FORM_HUGE)
		return patch_write(writer, part, &comparison, err);
	write_comment(scope, part, writer->out);
	scope_omit(scope, OMIT_HUGE, part);
	return 0;
}

static int write_exact(struct scope *scope, const struct patch_writer *writer,
		       const struct delta *delta, struct error *err)
{
	struct delta parts[2];
	size_t count = patch_split(delta, parts);

	if (delta->change->is_on_host || !patch_can_name(writer->changes, delta->change) ||
	    (delta_is_rename(delta) && !patch_can_name(writer->changes, delta->old))) {
		bool read = write_comment(scope, delta, writer->out);

		scope_omit(scope, read ? OMIT_COMMENTED : OMIT_HUGE, delta);
		return 0;
	}
	note_losses(scope, delta);
	for (size_t i = 0; i < count; i++)
		if (write_part(scope, writer, &parts[i], err) < 0)
			return -1;
	return 0;
}

static int write_patch(struct scope *scope, const struct diff_output *output, struct error *err)
{
	FILE *out = output->out;
	struct patch_writer writer = patch_begin(scope->all.changes, out);
	AUTO(stored_forms) struct stored_forms forms = {0};

	if (stored_forms_find(&forms, &scope->shown, err) < 0)
		return -1;
	writer.forms = &forms;
	writer.rules = output->rules;
	writer.words = output->words;

	ARRAY_EACH(delta, &scope->shown)
		if (!ferror(out) && write_exact(scope, &writer, delta, err) < 0)
			return -1;
	return 0;
}

/* Gives NULL for a delta with nothing to show. */
static const struct grid_line *add_stat(struct scope *scope, struct grid *grid,
					const struct delta *delta, const struct hunk_rules *rules)
{
	AUTO(comparison) struct comparison comparison = {.rules = rules};
	const struct changes *changes = scope->all.changes;
	struct error unused; /* the grid says what cannot be read */

	if (!rules->ignores_space ||
	    comparison_make_readable(&comparison, changes, delta, COUNTING_LIMIT, &unused) < 0)
		return grid_add_delta(grid, changes, delta);
	if (!note_space(scope, delta, &comparison))
		return NULL;

	struct grid_line *line = grid_add_delta(grid, changes, delta);

	line->detail.added = MIN(line->detail.added, comparison.hunks.added);
	line->detail.removed = MIN(line->detail.removed, comparison.hunks.removed);
	return line;
}

static void write_stat(struct scope *scope, const struct diff_output *output)
{
	AUTO(grid) struct grid grid = {0};
	size_t added = 0, removed = 0;

	ARRAY_EACH(delta, &scope->shown) {
		if (delta_is_rename(delta) && delta_is_dir(delta) && !delta_has_notable_mode(delta))
			continue;

		const struct grid_line *line = add_stat(scope, &grid, delta, &output->rules);

		if (!line)
			continue;
		added += line->detail.added;
		removed += line->detail.removed;
	}

	size_t count = grid.count;

	if (count == 0)
		return;

	struct bytes *total = &grid_add_text(&grid, GRID_HEADING, TEXT_STYLE_HEADER, "")->name;

	words_count(total, count, "change");
	words_comma(total);
	words_count(total, added, "line");
	bytes_add_text(total, " added, ");
	words_number(total, removed);
	bytes_add_text(total, " removed");
	grid_print(&grid, output->out, 0, output->color);
}

int diff_write(struct scope *scope, const struct diff_output *output, struct error *err)
{
	if (output->form == DIFF_EXACT)
		return write_patch(scope, output, err);
	if (output->form == DIFF_STAT)
		write_stat(scope, output);
	else
		write_readable(scope, output);
	return 0;
}

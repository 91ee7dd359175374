#include "review/diff/diff.h"

#include "base/path.h"
#include "review/diff/page.h"
#include "review/diff/patch.h"
#include "review/diff/stored_forms.h"
#include "review/summary/grid.h"
#include "review/words.h"

static bool write_page(const struct scope *scope, const struct delta *delta, FILE *out,
		       const char *prefix, bool color)
{
	AUTO(page) struct page page = {0};

	page_build(&page, scope->all.changes, delta, true);
	page_print(&page, out, prefix, color);
	return !page.unread;
}

static void write_readable(struct scope *scope, FILE *out, bool color)
{
	ARRAY_EACH(delta, &scope->shown)
		if (!ferror(out) && !(delta->carried && delta_is_dir(delta)) &&
		    !write_page(scope, delta, out, "", color))
			scope_omit(scope, OMIT_HUGE, delta);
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
	AUTO(comparison) struct comparison comparison = {0};

	if (comparison_make(&comparison, writer->changes, part, EXACT_LIMIT, err) < 0)
		return -1;
	int is_converted =
		stored_forms_apply(writer->forms, writer->changes, part, &comparison, err);

	if (is_converted < 0)
		return -1;
	/* The stored form may be a cipher, and a patch is read by people too. */
	if (is_converted && comparison.form != FORM_HUGE)
		write_page(scope, part, writer->out, "# ", false);
	if (comparison.form != FORM_HUGE)
		return patch_write(writer, part, &comparison, err);
	write_page(scope, part, writer->out, "# ", false);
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
		bool read = write_page(scope, delta, writer->out, "# ", false);

		scope_omit(scope, read ? OMIT_COMMENTED : OMIT_HUGE, delta);
		return 0;
	}
	note_losses(scope, delta);
	for (size_t i = 0; i < count; i++)
		if (write_part(scope, writer, &parts[i], err) < 0)
			return -1;
	return 0;
}

static int write_patch(struct scope *scope, FILE *out, struct error *err)
{
	struct patch_writer writer = patch_begin(scope->all.changes, out);
	AUTO(stored_forms) struct stored_forms forms = {0};

	if (stored_forms_find(&forms, &scope->shown, err) < 0)
		return -1;
	writer.forms = &forms;

	ARRAY_EACH(delta, &scope->shown)
		if (!ferror(out) && write_exact(scope, &writer, delta, err) < 0)
			return -1;
	return 0;
}

static void write_stat(const struct scope *scope, FILE *out, bool color)
{
	AUTO(grid) struct grid grid = {0};
	size_t added = 0, removed = 0;

	ARRAY_EACH(delta, &scope->shown) {
		if (delta_is_rename(delta) && delta_is_dir(delta) && !delta_has_notable_mode(delta))
			continue;

		const struct grid_line *line = grid_add_delta(&grid, scope->all.changes, delta);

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
	grid_print(&grid, out, 0, color);
}

int diff_write(struct scope *scope, const struct diff_output *output, struct error *err)
{
	if (output->form == DIFF_EXACT)
		return write_patch(scope, output->out, err);
	if (output->form == DIFF_STAT)
		write_stat(scope, output->out, output->color);
	else
		write_readable(scope, output->out, output->color);
	return 0;
}

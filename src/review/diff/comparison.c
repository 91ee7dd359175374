#include "review/diff/comparison.h"

#include <string.h>

enum {
	BINARY_PROBE = 8000, /* as in git */
	LARGEST_SCRIPT = 64 << 10,
	BYTES_PER_LINE = 16, /* a line costs memory of its own, so their number is limited too */
};

bool comparison_has_content(uint32_t mode)
{
	return S_ISREG(mode) || S_ISLNK(mode);
}

/* A shell runs a script that holds a NUL, so one such byte must not hide the script's text. */
static bool is_binary(const struct change *change, const struct bytes *content)
{
	const char *data = bytes_text(content);

	if (content->size <= LARGEST_SCRIPT && !text_after(data, "\177ELF") &&
	    (change->sensitive || text_after(data, "#!")))
		return false;
	return memchr(data, '\0', content->size < BINARY_PROBE ? content->size : BINARY_PROBE);
}

static bool is_unchanged(const struct delta *delta)
{
	if (delta_is_rename(delta))
		return delta->similarity == 100;
	return delta->old && delta->new &&
	       (delta->change->same_content || delta->change->kind == CHANGE_MODE);
}

static enum form form_by_entries(const struct delta *delta, size_t limit)
{
	enum form form = FORM_NONE;

	for (enum side side = SIDE_HOST; side <= SIDE_SESSION && !is_unchanged(delta); side++) {
		const struct entry *entry = delta_entry(delta, side);

		if (comparison_has_content(entry->mode) && form != FORM_HUGE)
			form = entry->size > limit ? FORM_HUGE : FORM_TEXT;
	}
	return form;
}

static enum form form_by_content(const struct comparison *comparison, const struct change *change,
				 size_t limit)
{
	const struct bytes *before = &comparison->before, *after = &comparison->after;

	if (bytes_equal(before, after))
		return FORM_NONE;
	if (is_binary(change, before) || is_binary(change, after))
		return FORM_BINARY;
	if (hunks_count_lines(before) > limit / BYTES_PER_LINE ||
	    hunks_count_lines(after) > limit / BYTES_PER_LINE)
		return FORM_HUGE;
	return FORM_TEXT;
}

int comparison_make(struct comparison *comparison, const struct changes *changes,
		    const struct delta *delta, size_t limit, struct error *err)
{
	struct bytes *before = &comparison->before, *after = &comparison->after;

	comparison->form = form_by_entries(delta, limit);
	if (comparison->form != FORM_TEXT)
		return 0;
	if (delta->old &&
	    changes_read_content(changes, delta->old, SIDE_HOST, limit, before, err) < 0)
		return -1;
	if (delta->new &&changes_read_content(changes, delta->new, SIDE_SESSION, limit, after,
					      err) < 0)
		return -1;
	return comparison_redo(comparison, delta->change, limit, err);
}

int comparison_redo(struct comparison *comparison, const struct change *change, size_t limit,
		    struct error *err)
{
	hunks_cleanup(&comparison->hunks);
	comparison->hunks = (struct hunks){0};
	comparison->form = form_by_content(comparison, change, limit);
	if (comparison->form != FORM_TEXT)
		return 0;
	return hunks_find(&comparison->hunks, &comparison->before, &comparison->after, err);
}

void comparison_cleanup(struct comparison *comparison)
{
	bytes_cleanup(&comparison->before);
	bytes_cleanup(&comparison->after);
	hunks_cleanup(&comparison->hunks);
}

#include "review/diff/comparison.h"

#include <iconv.h>
#include <string.h>

#include "base/escape.h"
#include "review/diff/edits.h"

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

/* Git's UTF-16LE-BOM is iconv's UTF-16. Gives false if the bytes are not of that encoding. */
static bool decode(const char *encoding, const struct bytes *raw, struct bytes *text)
{
	iconv_t converter = iconv_open("UTF-8", strcasestr(encoding, "-BOM") ? "UTF-16" : encoding);
	size_t left = raw->size, room = raw->size * 4;
	AUTO(mem) char *buffer = mem_zeroed(room + 1, 1);
	char *from = (char *)bytes_text(raw), *to = buffer;

	if (converter == (iconv_t)-1) // NOLINT(performance-no-int-to-ptr)
		return false;

	bool is_whole = iconv(converter, &from, &left, &to, &room) != (size_t)-1;

	iconv_close(converter);
	bytes_add(text, buffer, (size_t)(to - buffer));
	return is_whole;
}

static bool is_utf8(const struct bytes *text)
{
	return strlen(bytes_text(text)) == text->size && utf8_is_valid(bytes_text(text));
}

int comparison_make_readable(struct comparison *comparison, const struct changes *changes,
			     const struct delta *delta, size_t limit, struct error *err)
{
	AUTO(comparison) struct comparison decoded = {.rules = comparison->rules};

	if (comparison_make(comparison, changes, delta, limit, err) < 0)
		return -1;
	if (is_utf8(&comparison->before) && is_utf8(&comparison->after))
		return 0;
	decoded.encoding = changes_encoding(changes, delta->change);
	if (!decoded.encoding || !decode(decoded.encoding, &comparison->before, &decoded.before) ||
	    !decode(decoded.encoding, &comparison->after, &decoded.after) ||
	    bytes_equal(&decoded.before, &decoded.after))
		return 0;
	comparison_cleanup(comparison);
	*comparison = decoded;
	decoded = (struct comparison){0};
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
	struct hunk_rules rules = comparison->rules ? *comparison->rules : USUAL_HUNK_RULES;

	if (change->sensitive || S_ISLNK(change->upper.mode))
		rules.ignores_space = false;
	comparison->ignored_space = rules.ignores_space;
	return hunks_find(&comparison->hunks, &comparison->before, &comparison->after, rules, err);
}

size_t comparison_count_passed_over(const struct comparison *comparison)
{
	AUTO(edits) struct edits edits = {0};

	if (comparison->form != FORM_TEXT || !comparison->ignored_space)
		return 0;
	edits_of_hunks(&edits, &comparison->hunks);
	return edits_count_passed_over(&edits, &comparison->before, &comparison->after);
}

bool comparison_is_only_space(const struct comparison *comparison, const struct delta *delta)
{
	const struct change *change = delta->change;
	bool is_plain_edit = delta->old == delta->new && change->host.mode == change->upper.mode &&
			     !change->conflict && !change->attrs_differ;

	return is_plain_edit && comparison->form == FORM_TEXT && comparison->hunks.count == 0;
}

void comparison_cleanup(struct comparison *comparison)
{
	bytes_cleanup(&comparison->before);
	bytes_cleanup(&comparison->after);
	hunks_cleanup(&comparison->hunks);
}

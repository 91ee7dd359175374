#include "cli/ui/checkpoint_words.h"

#include <string.h>

#include "base/escape.h"
#include "review/columns.h"
#include "review/words.h"

#define ELLIPSIS "..."

static const struct {
	const char *kind, *lead, *end, *without_label;
	const char *sequel_lead, *sequel_without_label;
} wordings[CHECKPOINT_KIND_END] = {
	[CHECKPOINT_MANUAL] = {"manual", "", "", "made by hand", "after ",
			       "after a checkpoint made by hand"},
	[CHECKPOINT_TURN] = {"turn", "before \"", "\"", "before a turn", "\"", "a turn"},
	[CHECKPOINT_RESUME] = {"resume", "before running ", "", "before a run", "running ",
			       "a run"},
	[CHECKPOINT_REWIND] = {"rewind", "before the rewind to ", "", "before a rewind", NULL,
			       NULL},
};

static char *label_of(const struct checkpoint *checkpoint)
{
	AUTO(bytes) struct bytes line = {0};

	words_on_one_line(&line, checkpoint->label ? checkpoint->label : "");
	return escape_text(bytes_text(&line));
}

void checkpoint_words_add(struct bytes *out, const struct checkpoint *checkpoint, size_t width)
{
	const char *lead = wordings[checkpoint->kind].lead, *end = wordings[checkpoint->kind].end;
	size_t around = strlen(lead) + strlen(end) + strlen(ELLIPSIS);
	size_t room = width > around ? width - around : 0;
	AUTO(mem) char *label = label_of(checkpoint);

	if (!*label)
		bytes_add_text(out, wordings[checkpoint->kind].without_label);
	else if (columns_width(label) <= room + strlen(ELLIPSIS))
		bytes_printf(out, "%s%s%s", lead, label, end);
	else
		bytes_printf(out, "%s%.*s" ELLIPSIS "%s", lead, (int)columns_fit(label, room),
			     label, end);
}

void checkpoint_words_add_sequel(struct bytes *out, const struct checkpoint *checkpoint)
{
	AUTO(mem) char *label = label_of(checkpoint);

	if (*label)
		bytes_printf(out, "%s%s%s", wordings[checkpoint->kind].sequel_lead, label,
			     wordings[checkpoint->kind].end);
	else
		bytes_add_text(out, wordings[checkpoint->kind].sequel_without_label);
}

const char *checkpoint_words_kind(enum checkpoint_kind kind)
{
	return wordings[kind].kind;
}

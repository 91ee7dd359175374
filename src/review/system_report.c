#include "review/system_report.h"

#include <string.h>

#include "review/json/fields.h"
#include "review/words.h"
#include "session/system/system.h"

enum {
	PACKAGES_NAMED = 8,
	FILES_NAMED = 3
};

static void add_line(struct strings *lines, const char *label, const struct strings *names,
		     size_t count, size_t most)
{
	AUTO(bytes) struct bytes list = {0};

	for (size_t i = 0; i < names->count && i < most; i++) {
		words_comma(&list);
		bytes_add_text(&list, names->items[i]);
	}
	if (count > most) {
		bytes_add_text(&list, " and ");
		words_number(&list, count - most);
		bytes_add_text(&list, " more");
	}
	if (count > 0)
		strings_take(lines, text_format("%s: %s", label, list.data));
}

static void add_packages(struct strings *lines, const char *label, const struct strings *names)
{
	add_line(lines, label, names, names->count, PACKAGES_NAMED);
}

/* NULL if there is nothing to install. */
static char *install_command(const struct system_changes *changes)
{
	AUTO(bytes) struct bytes words = {0};

	ARRAY_EACH(word, &changes->requested)
		bytes_printf(&words, " %s", *word);
	if (words.size == 0)
		return NULL;

	/* apt-get takes an unknown name such as "lib.+" for a regular expression. */
	bool may_match_others = strpbrk(words.data, ".+") != NULL;

	return text_format("sudo apt-get install%s%s",
			   may_match_others ? " -o APT::Cmd::Pattern-Only=true" : "", words.data);
}

void system_report_describe(const struct session *session, struct strings *lines)
{
	AUTO(system_changes) struct system_changes changes = {0};

	system_changes_read(&changes, session);

	AUTO(mem) char *command = install_command(&changes);

	add_packages(lines, "packages installed inside only", &changes.installed);
	add_packages(lines, "packages upgraded inside only", &changes.upgraded);
	add_packages(lines, "packages removed inside only", &changes.removed);
	if (command)
		strings_take(lines, text_format(SYSTEM_REPORT_COMMAND "%s", command));
	add_line(lines, "system files changed inside only", &changes.files, changes.file_count,
		 FILES_NAMED);
}

void system_report_add_json(struct bytes *out, const struct session *session)
{
	AUTO(system_changes) struct system_changes changes = {0};

	system_changes_read(&changes, session);
	if (system_changes_are_empty(&changes))
		return;

	AUTO(mem) char *command = install_command(&changes);

	field_key(out, "system");
	bytes_add_text(out, "{");
	field_list(out, "installed", &changes.installed);
	field_list(out, "upgraded", &changes.upgraded);
	field_list(out, "removed", &changes.removed);
	if (command)
		field_text(out, "install_command", command);
	field_list(out, "files", &changes.files);
	field_number(out, "file_count", changes.file_count);
	bytes_add_text(out, "}");
}

#include "config/secrets/projects.h"

#include <string.h>

#include "base/json_members.h"
#include "base/path.h"

/* A directory above the workspace passes its trust on, and nothing else. */
static void add_trust(const struct json_member *entry, struct bytes *out)
{
	AUTO(json_member) struct json_member member = {0};
	const char *at = entry->value;

	bytes_add(out, entry->start, (size_t)(entry->value - entry->start));
	bytes_add_text(out, "{");
	while (*entry->value == '{' && json_members_next(&at, &member) > 0) {
		if (text_equal(member.key, "hasTrustDialogAccepted")) {
			bytes_add(out, member.start, (size_t)(member.end - member.start));
			break;
		}
	}
	bytes_add_text(out, "}");
}

/* Gives the place after the object, or NULL. */
static const char *add_own_entries(const char *at, const struct layout *layout, struct bytes *out,
				   size_t *left_out)
{
	AUTO(json_member) struct json_member entry = {0};
	const char *separator = "";
	int found;

	bytes_add_text(out, "{");
	while ((found = json_members_next(&at, &entry)) > 0) {
		bool is_path = entry.key && *entry.key == '/';
		bool stays = is_path && layout_is_own_project(layout, entry.key);
		bool lies_above = is_path && path_below(layout->workspace, entry.key);

		*left_out += !stays;
		if (!stays && !lies_above)
			continue;
		bytes_add_text(out, separator);
		separator = ",";
		if (stays)
			bytes_add(out, entry.start, (size_t)(entry.end - entry.start));
		else
			add_trust(&entry, out);
	}
	bytes_add_text(out, "}");
	return found < 0 ? NULL : at + 1;
}

size_t projects_keep_own(const struct bytes *text, const struct layout *layout, struct bytes *out)
{
	const char *copied = bytes_text(text), *at = json_members_start(copied);
	AUTO(json_member) struct json_member member = {0};
	size_t left_out = 0, before = out->size;

	if (!memmem(copied, text->size, "\"projects\"", strlen("\"projects\""))) {
		bytes_add(out, copied, text->size);
		return 0;
	}

	int found = *at == '{' ? 1 : -1;

	while (found > 0 && copied && (found = json_members_next(&at, &member)) > 0) {
		if (!text_equal(member.key, "projects") || *member.value != '{')
			continue;
		bytes_add(out, copied, (size_t)(member.value - copied));
		copied = add_own_entries(member.value, layout, out, &left_out);
	}
	if (found < 0 || !copied) {
		bytes_truncate(out, before);
		bytes_add_text(out, "{}");
		return SIZE_MAX;
	}
	/* What follows the object is no JSON, and may be the rest of a longer version. */
	bytes_add(out, copied, (size_t)(at + 1 - copied));
	return left_out;
}

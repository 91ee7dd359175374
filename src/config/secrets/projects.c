/*
 * Values are only stepped over. A JSON library would refuse the whole file for one lone surrogate,
 * which JavaScript writes when it cuts a prompt short, and would rewrite its numbers.
 */
#include "config/secrets/projects.h"

#include <jansson.h>
#include <string.h>

#include "base/path.h"

#define SPACES " \t\r\n"

struct json_member {
	const char *start, *value, *end;
	char *key; /* NULL if it cannot be decoded */
};

static void json_member_cleanup(struct json_member *member)
{
	free(member->key);
}

/* These two give NULL if the text ends first. */
static const char *skip_string(const char *at)
{
	for (at++; *at != '"'; at++)
		if (!*at || (*at == '\\' && !*++at))
			return NULL;
	return at + 1;
}

static const char *skip_value(const char *at)
{
	for (size_t depth = 0; at && *at;) {
		if (depth == 0 && strchr(",}]", *at))
			return at;
		depth += *at == '{' || *at == '[';
		depth -= *at == '}' || *at == ']';
		at = *at == '"' ? skip_string(at) : at + 1;
	}
	return NULL;
}

/* *at is at the "{" or "," before it. Gives 1, 0 at the object's end, or -1. */
static int next_member(const char **at, struct json_member *member)
{
	const char *start = **at == '}' ? *at : *at + 1 + strspn(*at + 1, SPACES);
	const char *key_end = *start == '"' ? skip_string(start) : NULL;
	const char *colon = key_end ? key_end + strspn(key_end, SPACES) : NULL;

	if (*start == '}') {
		*at = start;
		return 0;
	}
	if (!colon || *colon != ':')
		return -1;

	json_auto_t *key = json_loadb(start, (size_t)(key_end - start), JSON_DECODE_ANY, NULL);

	free(member->key);
	*member = (struct json_member){.start = *at + 1,
				       .value = colon + 1 + strspn(colon + 1, SPACES),
				       .end = skip_value(colon + 1),
				       .key = text_copy_optional(json_string_value(key))};
	*at = member->end;
	return member->end ? 1 : -1;
}

/* A linked worktree goes by the entry of the main one. */
static bool is_own(const struct layout *layout, const char *path)
{
	AUTO(mem) char *main_git_dir = path_join(path, ".git");

	return path_below(path, layout->workspace) ||
	       text_equal(main_git_dir, layout->git_common_dir);
}

/* A directory above the workspace passes its trust on, and nothing else. */
static void add_trust(const struct json_member *entry, struct bytes *out)
{
	AUTO(json_member) struct json_member member = {0};
	const char *at = entry->value;

	bytes_add(out, entry->start, (size_t)(entry->value - entry->start));
	bytes_add_text(out, "{");
	while (*entry->value == '{' && next_member(&at, &member) > 0) {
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
	while ((found = next_member(&at, &entry)) > 0) {
		bool is_path = entry.key && *entry.key == '/';
		bool stays = is_path && is_own(layout, entry.key);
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
	const char *copied = bytes_text(text), *start = text_after(copied, "\xef\xbb\xbf");
	const char *at = start ? start : copied;
	AUTO(json_member) struct json_member member = {0};
	size_t left_out = 0, before = out->size;

	if (!memmem(copied, text->size, "\"projects\"", strlen("\"projects\""))) {
		bytes_add(out, copied, text->size);
		return 0;
	}
	at += strspn(at, SPACES);

	int found = *at == '{' ? 1 : -1;

	while (found > 0 && copied && (found = next_member(&at, &member)) > 0) {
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

#include "base/json_members.h"

#include <jansson.h>
#include <string.h>

#define SPACES " \t\r\n"

void json_member_cleanup(struct json_member *member)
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

int json_members_next(const char **at, struct json_member *member)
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

const char *json_members_start(const char *text)
{
	const char *unmarked = text_after(text, "\xef\xbb\xbf");

	text = unmarked ? unmarked : text;
	return text + strspn(text, SPACES);
}

/* Gives 1 with member filled, 0 if the object has no such key, or -1 if it is no object. */
static int find_member(const char *object, const char *key, struct json_member *member)
{
	int found = *object == '{' ? 1 : -1;

	while (found > 0 && (found = json_members_next(&object, member)) > 0)
		if (text_equal(member->key, key))
			return 1;
	return found;
}

const char *json_members_find(const char *object, const char *key)
{
	AUTO(json_member) struct json_member member = {0};

	return find_member(object, key, &member) > 0 ? member.value : NULL;
}

/* Adds "a": {"b": value} for the keys a and b. Gives false for a key that is not UTF-8. */
static bool add_nested(struct bytes *out, const char *const *keys, const char *value)
{
	size_t count = 0;

	for (; keys[count]; count++) {
		json_auto_t *key = json_string(keys[count]);
		AUTO(mem) char *quoted = json_dumps(key, JSON_ENCODE_ANY);

		if (!quoted)
			return false;
		bytes_printf(out, "%s%s: ", count ? "{" : "", quoted);
	}
	bytes_add_text(out, value);
	while (--count > 0)
		bytes_add_text(out, "}");
	return true;
}

bool json_members_set(struct bytes *text, const char *const *keys, const char *value)
{
	AUTO(json_member) struct json_member member = {0};
	AUTO(bytes) struct bytes out = {0};
	const char *whole = bytes_text(text), *at = json_members_start(whole);
	int found = 1;

	for (; *keys && (found = find_member(at, *keys, &member)) > 0; keys++)
		at = member.value;
	if (found < 0)
		return false;
	if (found > 0) {
		bytes_add(&out, whole, (size_t)(at - whole));
		bytes_printf(&out, "%s%s", value, member.end);
	} else {
		bool is_empty = at[1 + strspn(at + 1, SPACES)] == '}';

		bytes_add(&out, whole, (size_t)(at + 1 - whole));
		if (!add_nested(&out, keys, value))
			return false;
		bytes_printf(&out, "%s%s", is_empty ? "" : ",", at + 1);
	}
	bytes_truncate(text, 0);
	bytes_add(text, out.data, out.size);
	return true;
}

/*
 * Written as text, one change a line: a tree of JSON values would take hundreds of megabytes for a
 * large change set. It is all ASCII, so that it is as safe on a terminal as in a pipe.
 */
#include "review/json.h"

#include <inttypes.h>
#include <nettle/base64.h>
#include <string.h>

#include "base/escape.h"
#include "review/deltas.h"
#include "review/notices.h"

enum {
	JSON_FORMAT = 1,
	REPLACEMENT_CHARACTER = 0xfffd
};

static void add_point(struct bytes *out, uint32_t point)
{
	if (point == '"' || point == '\\')
		bytes_printf(out, "\\%c", (int)point);
	else if (point < 0x10000)
		bytes_printf(out, "\\u%04x", point);
	else
		bytes_printf(out, "\\u%04x\\u%04x", 0xd7c0 + (point >> 10),
			     0xdc00 + (point & 0x3ff));
}

static void add_string(struct bytes *out, const char *text)
{
	bytes_add_text(out, text ? "\"" : "null");
	if (!text)
		return;
	for (;;) {
		size_t length = 0;
		uint32_t point;

		while (text[length] >= ' ' && text[length] <= '~' && !strchr("\"\\", text[length]))
			length++;
		bytes_add(out, text, length);
		text += length;
		if (!*text)
			break;
		length = utf8_decode(text, strnlen(text, 4), &point);
		add_point(out, length ? point : REPLACEMENT_CHARACTER);
		text += length ? length : 1;
	}
	bytes_add_text(out, "\"");
}

static void add_key(struct bytes *out, const char *key)
{
	bytes_add_text(out, out->data[out->size - 1] == '{' ? "\"" : ", \"");
	bytes_add_text(out, key);
	bytes_add_text(out, "\": ");
}

static void put_text(struct bytes *out, const char *key, const char *text)
{
	add_key(out, key);
	add_string(out, text);
}

static void put_flag(struct bytes *out, const char *key, bool flag)
{
	add_key(out, key);
	bytes_add_text(out, flag ? "true" : "false");
}

static void put_number(struct bytes *out, const char *key, uint64_t number)
{
	add_key(out, key);
	bytes_printf(out, "%" PRIu64, number);
}

static void put_list(struct bytes *out, const char *key, const struct strings *list)
{
	add_key(out, key);
	bytes_add_text(out, "[");
	ARRAY_EACH(item, list) {
		bytes_add_text(out, item == list->items ? "" : ", ");
		add_string(out, *item);
	}
	bytes_add_text(out, "]");
}

static void put_base64(struct bytes *out, const char *key, const char *data, size_t size)
{
	AUTO(mem) char *full_key = text_format("%s_base64", key);
	AUTO(mem) char *encoded = mem_zeroed(BASE64_ENCODE_RAW_LENGTH(size) + 1, 1);

	base64_encode_raw(encoded, size, (const uint8_t *)data);
	put_text(out, full_key, encoded);
}

static void put_path(struct bytes *out, const char *key, const char *path)
{
	put_text(out, key, path);
	if (!utf8_is_valid(path))
		put_base64(out, key, path, strlen(path));
}

static const char *type_name(uint32_t mode)
{
	if (S_ISREG(mode))
		return "file";
	if (S_ISDIR(mode))
		return "dir";
	return S_ISLNK(mode) ? "symlink" : "other";
}

static void put_entry(struct bytes *out, const struct entry *entry, const char *mode_key,
		      const char *size_key)
{
	if (!entry->mode)
		return;
	add_key(out, mode_key);
	bytes_printf(out, "\"%04o\"", entry->mode & 07777);
	if (S_ISREG(entry->mode))
		put_number(out, size_key, entry->size);
}

static void put_entries(struct bytes *out, const struct delta *delta)
{
	const struct entry *old = delta_entry(delta, SIDE_HOST);
	const struct entry *new = delta_entry(delta, SIDE_SESSION);

	put_text(out, "type", type_name(new->mode ? new->mode : old->mode));
	if (delta->change->kind == CHANGE_TYPE)
		put_text(out, "old_type", type_name(old->mode));
	put_entry(out, old, "old_mode", "old_size");
	put_entry(out, new, "mode", "size");
}

static void put_move(struct bytes *out, const struct ref_move *move)
{
	put_text(out, "type", "file");
	add_key(out, "ref");
	bytes_add_text(out, "{");
	put_path(out, "name", move->name);
	put_text(out, "old", move->old);
	put_text(out, "new", move->new);
	put_number(out, "gained", move->gained);
	put_number(out, "lost", move->lost);
	put_list(out, "subjects", &move->subjects);
	if (move->message)
		put_text(out, "message", move->message);
	bytes_add_text(out, "}");
}

static void put_classes(struct bytes *out, const struct change *change)
{
	static const char *const roles[] = {[GIT_FILE] = "file",
					    [GIT_NOTE] = "note",
					    [GIT_CHECKOUT] = "checkout",
					    [GIT_INDEX] = "index",
					    [GIT_REF] = "ref"};

	put_flag(out, "ignored", change->ignored_from > 0);
	put_flag(out, "sensitive", change->sensitive);
	if (change->sensitive)
		put_text(out, "sensitive_reason", change->sensitive);
	put_flag(out, "conflict", change->conflict != CONFLICT_NONE);
	if (change->conflict)
		put_text(out, "conflict_reason", conflict_name(change->conflict));
	if (change->git != GIT_NONE)
		put_text(out, "git", roles[change->git]);
}

static void add_delta(struct bytes *out, const struct changes *changes, const struct delta *delta)
{
	static const char *const kinds[] = {[CHANGE_ADDED] = "added",
					    [CHANGE_MODIFIED] = "modified",
					    [CHANGE_DELETED] = "deleted",
					    [CHANGE_MODE] = "mode",
					    [CHANGE_TYPE] = "type"};
	const struct change *change = delta->change;

	bytes_add_text(out, "{");
	put_path(out, "path", changes_name(changes, change));
	put_text(out, "kind", delta_is_rename(delta) ? "renamed" : kinds[change->kind]);
	if (delta_is_rename(delta)) {
		put_path(out, "from", changes_name(changes, delta->old));
		put_number(out, "similarity", delta->similarity);
	}
	if (change->move)
		put_move(out, change->move);
	else
		put_entries(out, delta);
	put_classes(out, change);
	if (change->taken_content)
		put_base64(out, "content", bytes_text(change->taken_content),
			   change->taken_content->size);
	bytes_add_text(out, "}");
}

static void put_session(struct bytes *out, const struct session *session, bool with_exit)
{
	put_number(out, "format", JSON_FORMAT);
	put_text(out, "session", session->name);
	put_text(out, "state", session_state_names[session->state]);
	put_path(out, "workspace", session->layout.workspace);
	put_list(out, "command", &session->argv);
	if (with_exit) {
		add_key(out, "exit_status");
		bytes_printf(out, "%d", session->exit_status);
	}
}

static bool is_partial(const struct changes *changes)
{
	ARRAY_EACH(change, changes)
		if (!change->selected || change->taken_content)
			return true;
	return false;
}

int json_describe(const struct changes *changes, bool with_exit, struct bytes *out,
		  struct error *err)
{
	AUTO(deltas) struct deltas deltas = {0};
	AUTO(strings) struct strings notices = {0};

	(void)err;
	deltas_build(&deltas, changes);
	notices_collect(changes, &notices);
	bytes_add_text(out, "{");
	put_session(out, changes->session, with_exit);
	put_text(out, "digest", changes->digest);
	put_flag(out, "partial", is_partial(changes));
	put_list(out, "notices", &notices);
	add_key(out, "changes");
	bytes_add_text(out, "[");
	ARRAY_EACH(delta, &deltas) {
		bytes_add_text(out, delta == deltas.items ? "\n" : ",\n");
		add_delta(out, changes, delta);
	}
	bytes_add_text(out, "]}\n");
	return 0;
}

/*
 * Written as text, one change a line: a tree of JSON values would take hundreds of megabytes for a
 * large change set.
 */
#include "review/json/json.h"

#include "base/failure.h"
#include "changes/renames/deltas.h"
#include "review/json/fields.h"
#include "review/json/session_json.h"
#include "review/notices.h"
#include "review/traffic.h"

enum {
	BLOCK = 65536
};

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
	field_key(out, mode_key);
	bytes_printf(out, "\"%04o\"", entry->mode & 07777);
	if (S_ISREG(entry->mode))
		field_number(out, size_key, entry->size);
}

static void put_entries(struct bytes *out, const struct delta *delta)
{
	const struct entry *old = delta_entry(delta, SIDE_HOST);
	const struct entry *new = delta_entry(delta, SIDE_SESSION);

	field_text(out, "type", type_name(new->mode ? new->mode : old->mode));
	if (delta->change->kind == CHANGE_TYPE)
		field_text(out, "old_type", type_name(old->mode));
	put_entry(out, old, "old_mode", "old_size");
	put_entry(out, new, "mode", "size");
}

static void put_move(struct bytes *out, const struct ref_move *move)
{
	field_text(out, "type", "file");
	field_key(out, "ref");
	bytes_add_text(out, "{");
	field_path(out, "name", move->name);
	field_text(out, "old", move->old);
	field_text(out, "new", move->new);
	field_number(out, "gained", move->gained);
	field_number(out, "lost", move->lost);
	field_list(out, "subjects", &move->subjects);
	if (move->message)
		field_text(out, "message", move->message);
	bytes_add_text(out, "}");
}

static void put_classes(struct bytes *out, const struct change *change)
{
	static const char *const roles[] = {[GIT_FILE] = "file",
					    [GIT_NOTE] = "note",
					    [GIT_CHECKOUT] = "checkout",
					    [GIT_INDEX] = "index",
					    [GIT_REF] = "ref"};

	field_flag(out, "ignored", change->ignored_from > 0);
	field_flag(out, "sensitive", change->sensitive);
	if (change->sensitive)
		field_text(out, "sensitive_reason", change->sensitive);
	field_flag(out, "conflict", change->conflict != CONFLICT_NONE);
	if (change->conflict)
		field_text(out, "conflict_reason", conflict_name(change->conflict));
	field_flag(out, "merged", change->merged);
	if (change->hold)
		field_text(out, "held", hold_name(change->hold));
	if (change->git != GIT_NONE)
		field_text(out, "git", roles[change->git]);
}

static void add_delta(struct bytes *out, const struct selection *selection,
		      const struct delta *delta)
{
	static const char *const kinds[] = {[CHANGE_ADDED] = "added",
					    [CHANGE_MODIFIED] = "modified",
					    [CHANGE_DELETED] = "deleted",
					    [CHANGE_MODE] = "mode",
					    [CHANGE_TYPE] = "type"};
	const struct changes *changes = selection->changes;
	const struct change *change = delta->change;
	const struct bytes *content = selection_content(selection, change);

	bytes_add_text(out, "{");
	field_path(out, "path", changes_name(changes, change));
	field_text(out, "kind", delta_is_rename(delta) ? "renamed" : kinds[change->kind]);
	if (delta_is_rename(delta)) {
		field_path(out, "from", changes_name(changes, delta->old));
		field_number(out, "similarity", delta->similarity);
	}
	if (change->move)
		put_move(out, change->move);
	else
		put_entries(out, delta);
	put_classes(out, change);
	if (content)
		field_base64(out, "content", bytes_text(content), content->size);
	bytes_add_text(out, "}");
}

/* With a stream, what has gathered in out is moved there now and then. */
static void describe(const struct selection *selection, enum session_state state, bool with_exit,
		     struct bytes *out, FILE *stream)
{
	const struct changes *changes = selection->changes;
	struct session session = *changes->session;
	AUTO(deltas) struct deltas deltas = {0};
	AUTO(strings) struct strings notices = {0};

	session.state = state;
	deltas_build(&deltas, selection);
	notices_collect(selection, &notices);
	bytes_add_text(out, "{");
	session_json_add(out, &session, with_exit);
	field_text(out, "digest", changes->digest);
	field_flag(out, "partial", !selection_is_everything(selection));
	field_list(out, "notices", &notices);
	traffic_add_json(out, &session);
	field_key(out, "changes");
	bytes_add_text(out, "[");
	ARRAY_EACH(delta, &deltas) {
		bytes_add_text(out, delta == deltas.items ? "\n" : ",\n");
		add_delta(out, selection, delta);
		if (stream && out->size >= BLOCK) {
			fwrite(out->data, 1, out->size, stream);
			bytes_truncate(out, 0);
		}
	}
	bytes_add_text(out, "]}\n");
}

int json_describe(const struct selection *selection, enum session_state state, bool with_exit,
		  struct bytes *out, struct error *err)
{
	describe(selection, state, with_exit, out, NULL);
	return failure_check(err);
}

void json_print(const struct selection *selection, FILE *stream)
{
	AUTO(bytes) struct bytes rest = {0};

	describe(selection, selection->changes->session->state, false, &rest, stream);
	fwrite(rest.data, 1, rest.size, stream);
}

/*
 * Written as text, one change a line: a tree of JSON values would take hundreds of megabytes for a
 * large change set.
 */
#include "review/json/json.h"

#include "base/failure.h"
#include "base/path.h"
#include "changes/renames/deltas.h"
#include "review/json/content_json.h"
#include "review/json/fields.h"
#include "review/json/repository_json.h"
#include "review/json/session_json.h"
#include "review/memory/notes.h"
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

static void put_entries(struct bytes *out, const struct delta *delta)
{
	const struct entry *old = delta_entry(delta, SIDE_HOST);
	const struct entry *new = delta_entry(delta, SIDE_SESSION);

	field_text(out, "type", type_name(new->mode ? new->mode : old->mode));
	if (delta->change->kind == CHANGE_TYPE)
		field_text(out, "old_type", type_name(old->mode));
	json_put_entry(out, old, "old_mode", "old_size");
	json_put_entry(out, new, "mode", "size");
}

static void put_classes(struct bytes *out, const struct change *change)
{
	static const char *const roles[] = {[GIT_FILE] = "file",
					    [GIT_NOTE] = "note",
					    [GIT_CHECKOUT] = "checkout",
					    [GIT_INDEX] = "index"};

	json_put_concerns(out, change->ignored_from > 0 && !change->is_in_cache, change->sensitive,
			  change->conflict, change->merged);
	if (change->is_in_cache)
		field_flag(out, "cache", true);
	if (change_is_in_store(change))
		field_flag(out, "store", true);
	if (change->is_on_host)
		field_flag(out, "on_host", true);
	if (change->hold)
		field_text(out, "held", hold_name(change->hold));
	if (change->git != GIT_NONE)
		field_text(out, "git", roles[change->git]);
}

static void add_delta(struct bytes *out, const struct selection *selection,
		      const struct delta *delta)
{
	const struct changes *changes = selection->changes;
	const struct change *change = delta->change;
	const struct bytes *content = selection_content(selection, change);

	bytes_add_text(out, "{");
	field_path(out, "path", changes_name(changes, change));
	if (delta_is_rename(delta)) {
		field_text(out, "kind", "renamed");
		field_path(out, "from", changes_name(changes, delta->old));
		field_number(out, "similarity", delta->similarity);
	} else {
		json_put_kind(out, change->kind);
	}
	put_entries(out, delta);
	put_classes(out, change);
	if (content)
		field_base64(out, "content", bytes_text(content), content->size);
	bytes_add_text(out, "}");
}

/* With a stream, what has gathered in out is moved there now and then. */
static void add_changes(const struct selection *selection, struct bytes *out, FILE *stream)
{
	AUTO(deltas) struct deltas deltas = {0};
	AUTO(json_entries) struct json_entries of_git = repository_json_list(selection);

	deltas_build(&deltas, selection);
	for (size_t file = 0, git = 0; file + git < deltas.count + of_git.count;) {
		bool git_is_next =
			git < of_git.count &&
			(file == deltas.count ||
			 path_compare(of_git.items[git].path, deltas.items[file].change->path) < 0);

		bytes_add_text(out, file + git == 0 ? "\n" : ",\n");
		if (git_is_next)
			bytes_add_text(out, of_git.items[git++].text.data);
		else
			add_delta(out, selection, &deltas.items[file++]);
		if (stream && out->size >= BLOCK) {
			fwrite(out->data, 1, out->size, stream);
			bytes_truncate(out, 0);
		}
	}
}

static void describe(const struct selection *selection, enum session_state state, bool with_exit,
		     struct bytes *out, FILE *stream)
{
	const struct changes *changes = selection->changes;
	struct session session = *changes->session;
	AUTO(strings) struct strings notices = {0};

	session.state = state;
	notices_collect(selection, &notices);
	bytes_add_text(out, "{");
	session_json_add(out, &session, with_exit);
	if (changes->branch)
		field_path(out, "branch", changes->branch);
	field_text(out, "digest", changes->digest);
	field_flag(out, "partial", !selection_is_everything(selection));
	field_list(out, "notices", &notices);
	traffic_add_json(out, &session);
	content_json_add(out, selection);
	notes_add_json(out, changes);
	field_key(out, "changes");
	bytes_add_text(out, "[");
	add_changes(selection, out, stream);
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

	describe(selection, session_lasting(selection->changes->session)->state, false, &rest,
		 stream);
	fwrite(rest.data, 1, rest.size, stream);
}

/*
 * Written as text, one change a line: a tree of JSON values would take hundreds of megabytes for a
 * large change set.
 */
#include "review/json/json.h"

#include "base/failure.h"
#include "base/path.h"
#include "changes/renames/deltas.h"
#include "review/describe.h"
#include "review/json/content_json.h"
#include "review/json/fields.h"
#include "review/json/lineup_json.h"
#include "review/json/repository_json.h"
#include "review/json/session_json.h"
#include "review/memory/notes.h"
#include "review/notices.h"
#include "review/system_report.h"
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

/* As in the figures, what git ignores and git's own files are not read. */
static void put_lines(struct bytes *out, const struct changes *changes, const struct delta *delta)
{
	AUTO(detail) struct detail detail = {0};

	if (delta_is_dir(delta) || delta->change->ignored_from || delta->change->git != GIT_NONE)
		return;
	describe_detail(&detail, changes, delta);
	field_number(out, "lines_added", detail.added);
	field_number(out, "lines_removed", detail.removed);
}

static void add_delta(struct bytes *out, const struct selection *selection,
		      const struct delta *delta, bool with_lines)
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
	if (with_lines)
		put_lines(out, changes, delta);
	if (content)
		field_base64(out, "content", bytes_text(content), content->size);
	bytes_add_text(out, "}");
}

/* With a stream, what has gathered in out is moved there now and then. */
static void add_changes(const struct selection *selection, bool with_lines, struct bytes *out,
			FILE *stream)
{
	AUTO(deltas) struct deltas deltas = {0};
	AUTO(json_entries) struct json_entries of_git = repository_json_list(selection);

	field_key(out, "changes");
	bytes_add_text(out, "[");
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
			add_delta(out, selection, &deltas.items[file++], with_lines);
		if (stream && out->size >= BLOCK) {
			fwrite(out->data, 1, out->size, stream);
			bytes_truncate(out, 0);
		}
	}
	bytes_add_text(out, "]}\n");
}

/* Opens the object, with all that comes before the changes. */
static void describe(const struct selection *selection, enum session_state state, bool with_exit,
		     struct bytes *out)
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
	if (session.limit)
		field_text(out, "limit", session.limit);
	field_text(out, "digest", changes->digest);
	field_flag(out, "partial", !selection_is_everything(selection));
	field_list(out, "notices", &notices);
	traffic_add_json(out, &session);
	system_report_add_json(out, &session);
	content_json_add(out, selection);
	notes_add_json(out, changes);
}

int json_describe(const struct selection *selection, enum session_state state, bool with_exit,
		  struct bytes *out, struct error *err)
{
	describe(selection, state, with_exit, out);
	add_changes(selection, false, out, NULL);
	return failure_check(err);
}

void json_print(const struct selection *selection, const struct check_outcome *check,
		const char *check_command, FILE *stream)
{
	AUTO(bytes) struct bytes rest = {0};

	describe(selection, session_lasting(selection->changes->session)->state, false, &rest);
	lineup_json_add_check(&rest, check, check_command);
	add_changes(selection, false, &rest, stream);
	fwrite(rest.data, 1, rest.size, stream);
}

static void add_side(struct bytes *out, const char *key, const struct session *session)
{
	field_key(out, key);
	bytes_add_text(out, "{");
	session_json_add(out, session, false);
	bytes_add_text(out, "}");
}

void json_print_diff(const struct selection *selection, const struct session *old, FILE *stream)
{
	const struct session *new = selection->changes->session;
	AUTO(bytes) struct bytes rest = {0};

	bytes_add_text(&rest, "{");
	field_number(&rest, "format", JSON_FORMAT);
	field_path(&rest, "workspace", new->layout.workspace);
	if (old)
		add_side(&rest, "old", old);
	add_side(&rest, "new", new);
	field_flag(&rest, "partial", !selection_is_everything(selection));
	add_changes(selection, true, &rest, stream);
	fwrite(rest.data, 1, rest.size, stream);
}

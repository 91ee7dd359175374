#include "review/json/session_json.h"

#include "base/clock.h"
#include "base/hash.h"
#include "review/json/fields.h"
#include "session/published.h"
#include "session/waiting.h"

static void add_published(struct bytes *out, const struct session *session)
{
	AUTO(port_pairs) struct port_pairs pairs = {0};

	published_read(session, &pairs);
	if (pairs.count == 0)
		return;
	field_key(out, "published");
	ARRAY_EACH(pair, &pairs) {
		bytes_add_text(out, pair == pairs.items ? "[{" : ",{");
		field_number(out, "port", pair->port);
		field_number(out, "host_port", pair->host_port);
		bytes_add_text(out, "}");
	}
	bytes_add_text(out, "]");
}

void session_json_add(struct bytes *out, const struct session *session, bool with_exit)
{
	field_number(out, "format", JSON_FORMAT);
	field_text(out, "session", session->name);
	field_text(out, "state", session_state_names[session_lasting(session)->state]);
	if (session->checkpoint)
		field_number(out, "checkpoint", strtoull(session->checkpoint + 1, NULL, 10));
	field_path(out, "workspace", session->layout.workspace);
	field_list(out, "command", &session->argv);
	if (session->from)
		field_text(out, "from", session->from_commit);
	add_published(out, session);
	if (with_exit) {
		field_key(out, "exit_status");
		bytes_printf(out, "%d", session->exit_status);
	}
}

void session_json_without_changes(const struct session *session, struct bytes *out)
{
	char digest[HASH_TEXT_SIZE];

	hash_text("", 0, digest);
	bytes_add_text(out, "{");
	session_json_add(out, session, false);
	field_text(out, "digest", digest);
	field_flag(out, "partial", false);
	field_list(out, "notices", &(struct strings){0});
	field_list(out, "commits", &(struct strings){0});
	field_list(out, "committed_paths", &(struct strings){0});
	field_list(out, "changes", &(struct strings){0});
	bytes_add_text(out, "}\n");
}

void session_json_for_list(const struct session *session, const struct figures *figures,
			   const char *task, struct bytes *out)
{
	bytes_add_text(out, "{");
	session_json_add(out, session, session->exit_status >= 0);
	field_number(out, "created", (uint64_t)(session->created / SECOND));
	field_number(out, "changed", (uint64_t)(session->changed / SECOND));
	if (session->state == SESSION_RUNNING)
		field_flag(out, "waiting", waiting_is(session));
	if (task)
		field_path(out, "task", task);
	if (figures->branch)
		field_path(out, "branch", figures->branch);
	if (figures->has_changes) {
		field_number(out, "files_changed", figures->files);
		field_number(out, "lines_added", figures->added);
		field_number(out, "lines_removed", figures->removed);
		field_flag(out, "git_changed", figures->git_changed);
		field_flag(out, "ignored_changed", figures->ignored_changed);
	}
	field_number(out, "size", figures->size);
	bytes_add_text(out, "}");
}

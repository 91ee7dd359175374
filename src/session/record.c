/* A session's record.json. */
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "base/advice.h"
#include "base/clock.h"
#include "base/escape.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "base/programs.h"
#include "session/moment.h"
#include "session/session.h"
#include "session/visit.h"

enum {
	RECORD_FORMAT = 2,
	RECORD_LIMIT = 64 << 20
};

const char *const session_state_names[SESSION_STATE_COUNT] = {
	[SESSION_RUNNING] = "running",
	[SESSION_KEPT] = "kept",
	[SESSION_COMMITTED] = "committed",
	[SESSION_DISCARDED] = "discarded",
};

static const char *const type_names[RULE_TYPE_COUNT] = {
	[RULE_ABSENT] = "absent", [RULE_DIR] = "dir", [RULE_FILE] = "file", [RULE_LINK] = "link"};

/* JSON strings must be UTF-8, so any other bytes are stored as an array of numbers. */
static json_t *pack_text(const char *text)
{
	if (!text || utf8_is_valid(text))
		return text ? json_string(text) : json_null();

	json_t *bytes = json_array();

	for (; *text; text++)
		json_array_append_new(bytes, json_integer((unsigned char)*text));
	return bytes;
}

static json_t *pack_strings(const struct strings *strings)
{
	json_t *array = json_array();

	ARRAY_EACH(text, strings)
		json_array_append_new(array, pack_text(*text));
	return array;
}

static json_t *pack_rule(const struct rule *rule)
{
	return json_pack("[s o s i b b o b b]", access_names[rule->access], pack_text(rule->path),
			 type_names[rule->type], rule->layer, rule->system, rule->own,
			 pack_text(rule->alias), rule->of_agent, rule->made);
}

static json_t *pack_layout(const struct layout *layout)
{
	json_t *rules = json_array(), *layers = json_array(), *histories = json_array();

	ARRAY_EACH(rule, &layout->rules)
		json_array_append_new(rules, pack_rule(rule));
	ARRAY_EACH(layer, &layout->layers)
		json_array_append_new(layers, json_pack("{s:o s:b}", "root", pack_text(layer->root),
							"private", layer->kind == LAYER_PRIVATE));
	ARRAY_EACH(history, &layout->histories)
		json_array_append_new(histories,
				      json_pack("{s:o s:o}", "dir", pack_text(history->dir),
						"pattern", pack_text(history->pattern)));
	return json_pack("{s:o s:o s:o s:o s:o s:o s:o}", "workspace", pack_text(layout->workspace),
			 "home", pack_text(layout->home), "git_dir", pack_text(layout->git_dir),
			 "git_common_dir", pack_text(layout->git_common_dir), "layers", layers,
			 "histories", histories, "rules", rules);
}

static json_t *pack_run(const struct session *session)
{
	json_t *run = json_object();

	json_object_set_new(run, "ending", pack_strings(&session->ending));
	json_object_set_new(run, "doomed", json_boolean(session->ends_in_discard));
	json_object_set_new(run, "forked", json_boolean(session->was_forked_running));
	json_object_set_new(run, "limit", pack_text(session->limit));
	json_object_set_new(run, "program", pack_text(session->program));
	json_object_set_new(run, "started", json_integer(session->started));
	json_object_set_new(run, "ended", json_integer(session->ended));
	json_object_set_new(run, "booted", json_integer(session->booted));
	json_object_set_new(run, "exit_status", json_integer(session->exit_status));
	json_object_set_new(run, "boot_id", json_string(session->boot_id));
	json_object_set_new(run, "unsynced", json_boolean(session->unsynced));
	json_object_set_new(run, "dropped", pack_strings(&session->dropped));
	json_object_set_new(run, "dropped_count", json_integer((json_int_t)session->dropped_count));
	if (session_is_visited(session))
		json_object_set_new(run, "before_visit",
				    json_pack("{s:o s:o s:i s:I}", "program",
					      pack_text(session->before_visit.program), "limit",
					      pack_text(session->before_visit.limit), "exit_status",
					      session->before_visit.exit_status, "duration",
					      (json_int_t)session->before_visit.duration));
	return run;
}

static json_t *pack_repositories(const struct session *session)
{
	json_t *repositories = json_array();

	ARRAY_EACH(repository, &session->repositories)
		json_array_append_new(
			repositories,
			json_pack("{s:o s:o s:b s:b}", "git_dir", pack_text(repository->git_dir),
				  "common_dir", pack_text(repository->common_dir), "unsure",
				  repository->is_unsure, "frozen", repository->is_frozen));
	return repositories;
}

static json_t *pack_record(const struct session *session)
{
	json_t *relocations = json_array();
	json_t *record = json_pack(
		"{s:i s:b s:s s:s s:I s:I s:o s:o s:o s:o s:o s:o}", "format", RECORD_FORMAT,
		"throwaway", session->is_throwaway, "id", session->id, "state",
		session_state_names[session->state], "created", (json_int_t)session->created,
		"changed", (json_int_t)session->changed, "command", pack_strings(&session->argv),
		"cwd", pack_text(session->cwd), "settings", pack_strings(&session->remembered),
		"run", pack_run(session), "repositories", pack_repositories(session), "layout",
		pack_layout(&session->layout));

	ARRAY_EACH(relocation, &session->relocations)
		json_array_append_new(relocations, json_pack("[o o]", pack_text(relocation->from),
							     pack_text(relocation->to)));
	json_object_set_new(record, "relocations", relocations);
	if (session->from)
		json_object_set_new(record, "from",
				    json_pack("[o o o]", pack_text(session->from),
					      pack_text(session->from_commit),
					      pack_text(session->checkout)));
	return record;
}

static bool repository_is_sound(const struct layout *layout, const struct repository *repository)
{
	return path_is_plain(repository->git_dir) && path_is_plain(repository->common_dir) &&
	       path_below(repository->git_dir, repository->common_dir) &&
	       layout_overlay_for(layout, repository->common_dir) >= 0;
}

/* The relations between the values. They are checked here once, and relied on everywhere else. */
static bool is_sound(const struct session *session)
{
	const int64_t times[] = {session->booted,  session->created,
				 session->changed, session->started,
				 session->ended,   session->before_visit.duration};

	if (!layout_is_sound(&session->layout) || session->argv.count == 0 ||
	    session->repositories.count > INT16_MAX || session->exit_status < -1)
		return false;
	for (size_t i = 0; i < LENGTH(times); i++)
		if (times[i] < 0 || times[i] > INT64_MAX / 2)
			return false;
	ARRAY_EACH(repository, &session->repositories)
		if (!repository_is_sound(&session->layout, repository))
			return false;
	return true;
}

int session_save(struct session *session, bool durable, struct error *err)
{
	json_auto_t *record = pack_record(session);
	AUTO(mem) char *text = json_dumps(record, JSON_COMPACT);

	if (!text)
		mem_exhausted();
	if (!is_sound(session))
		return error_set(err, "the rules of session %s do not fit together", session->name);
	if (durable ? fs_save(session->fd, "record.json", text, strlen(text)) < 0
		    : fs_create(session->fd, "record.first", text, strlen(text), 0600) < 0 ||
			      renameat(session->fd, "record.first", session->fd, "record.json") < 0)
		return error_errno(err, "cannot write %s/record.json", session->path);
	return 0;
}

int session_set_state(struct session *session, enum session_state state, struct error *err)
{
	if (state != SESSION_RUNNING)
		visit_finish(session);
	session->state = state;
	session->changed = clock_now();
	return session_save(session, true, err);
}

bool session_is_held(const struct session *session)
{
	return session->state == SESSION_COMMITTED || session->state == SESSION_DISCARDED;
}

/* The readers clear *sound where a value is missing or of the wrong kind, and carry on. */

static char *unpack_optional_text(json_t *value, bool *sound)
{
	struct bytes text = {0};

	if (json_is_string(value))
		return text_copy(json_string_value(value));
	*sound &= json_is_array(value) || json_is_null(value);
	for (size_t i = 0; i < json_array_size(value); i++)
		bytes_add(&text, &(char){(char)json_integer_value(json_array_get(value, i))}, 1);
	return text.data;
}

static char *unpack_text(json_t *value, bool *sound)
{
	char *text = unpack_optional_text(value, sound);

	*sound &= text != NULL;
	return text ? text : text_copy("");
}

static char *unpack_path(json_t *value, bool *sound)
{
	char *path = unpack_text(value, sound);

	*sound &= path[0] == '/';
	return path;
}

static int64_t unpack_number(json_t *value, bool *sound)
{
	*sound &= json_is_integer(value);
	return json_integer_value(value);
}

static json_t *unpack_array(json_t *object, const char *key, bool *sound)
{
	json_t *array = json_object_get(object, key);

	*sound &= json_is_array(array);
	return array;
}

static void unpack_strings(json_t *object, const char *key, struct strings *strings, bool *sound)
{
	json_t *array = unpack_array(object, key, sound);

	for (size_t i = 0; i < json_array_size(array); i++)
		strings_take(strings, unpack_text(json_array_get(array, i), sound));
}

static int unpack_word(json_t *value, const char *const *words, int count, bool *sound)
{
	for (int i = 0; i < count; i++)
		if (text_equal(json_string_value(value), words[i]))
			return i;
	*sound = false;
	return 0;
}

static void unpack_rule(json_t *row, struct layout *layout, bool *sound)
{
	struct rule *rule = ARRAY_PUSH(&layout->rules);
	int64_t layer = unpack_number(json_array_get(row, 3), sound);

	*sound &= layer >= -1 && layer < (int64_t)layout->layers.count;
	rule->access = unpack_word(json_array_get(row, 0), access_names, ACCESS_COUNT, sound);
	rule->path = unpack_path(json_array_get(row, 1), sound);
	rule->type = unpack_word(json_array_get(row, 2), type_names, RULE_TYPE_COUNT, sound);
	rule->layer = (int)layer;
	rule->system = json_is_true(json_array_get(row, 4));
	rule->own = json_is_true(json_array_get(row, 5));
	rule->alias = unpack_optional_text(json_array_get(row, 6), sound);
	rule->of_agent = json_is_true(json_array_get(row, 7));
	rule->made = json_is_true(json_array_get(row, 8));
}

static void unpack_layout(json_t *object, struct layout *layout, bool *sound)
{
	json_t *layers = unpack_array(object, "layers", sound);
	json_t *histories = unpack_array(object, "histories", sound);
	json_t *rules = unpack_array(object, "rules", sound);
	json_t *item;
	size_t i;

	layout->workspace = unpack_path(json_object_get(object, "workspace"), sound);
	layout->home = unpack_optional_text(json_object_get(object, "home"), sound);
	layout->git_dir = unpack_optional_text(json_object_get(object, "git_dir"), sound);
	layout->git_common_dir =
		unpack_optional_text(json_object_get(object, "git_common_dir"), sound);
	json_array_foreach(layers, i, item) * ARRAY_PUSH(&layout->layers) = (struct layer){
		unpack_path(json_object_get(item, "root"), sound),
		json_is_true(json_object_get(item, "private")) ? LAYER_PRIVATE : LAYER_OVERLAY};
	json_array_foreach(histories, i, item) * ARRAY_PUSH(&layout->histories) =
		(struct history){unpack_path(json_object_get(item, "dir"), sound),
				 unpack_text(json_object_get(item, "pattern"), sound)};
	json_array_foreach(rules, i, item) unpack_rule(item, layout, sound);
	*sound &= layout->rules.count > 0;
}

static void unpack_before_visit(json_t *run, struct session *session, bool *sound)
{
	session->before_visit.program = unpack_text(json_object_get(run, "program"), sound);
	session->before_visit.limit = unpack_optional_text(json_object_get(run, "limit"), sound);
	session->before_visit.exit_status =
		(int)unpack_number(json_object_get(run, "exit_status"), sound);
	session->before_visit.duration = unpack_number(json_object_get(run, "duration"), sound);
	*sound &= session->before_visit.exit_status >= -1;
}

static void unpack_run(json_t *run, struct session *session, bool *sound)
{
	AUTO(mem) char *boot_id = unpack_text(json_object_get(run, "boot_id"), sound);

	snprintf(session->boot_id, sizeof(session->boot_id), "%s", boot_id);
	session->program = unpack_text(json_object_get(run, "program"), sound);
	session->started = unpack_number(json_object_get(run, "started"), sound);
	session->ended = unpack_number(json_object_get(run, "ended"), sound);
	session->exit_status = (int)unpack_number(json_object_get(run, "exit_status"), sound);
	session->unsynced = json_is_true(json_object_get(run, "unsynced"));
	session->dropped_count =
		(size_t)unpack_number(json_object_get(run, "dropped_count"), sound);
	unpack_strings(run, "dropped", &session->dropped, sound);
	session->ends_in_discard = json_is_true(json_object_get(run, "doomed"));
	if (json_object_get(run, "before_visit"))
		unpack_before_visit(json_object_get(run, "before_visit"), session, sound);
	/* These are optional in format 1. */
	session->booted = json_integer_value(json_object_get(run, "booted"));
	session->was_forked_running = json_is_true(json_object_get(run, "forked"));
	if (json_object_get(run, "ending"))
		unpack_strings(run, "ending", &session->ending, sound);
	if (json_object_get(run, "limit"))
		session->limit = unpack_optional_text(json_object_get(run, "limit"), sound);
}

static bool is_hex(const char *text)
{
	return *text && !text[strspn(text, "0123456789abcdef")];
}

/* Format 1 has no frozen sessions and no relocations. */
static void unpack_origin(json_t *record, struct session *session, bool *sound)
{
	json_t *from = json_object_get(record, "from"), *item;
	size_t i;

	json_array_foreach(json_object_get(record, "relocations"), i, item) *
		ARRAY_PUSH(&session->relocations) =
		(struct relocation){unpack_path(json_array_get(item, 0), sound),
				    unpack_path(json_array_get(item, 1), sound)};
	if (!from)
		return;
	session->from = unpack_text(json_array_get(from, 0), sound);
	session->from_commit = unpack_text(json_array_get(from, 1), sound);
	session->checkout = unpack_text(json_array_get(from, 2), sound);
	*sound &= is_hex(session->from_commit) && is_hex(session->checkout);
}

static bool unpack_record(json_t *record, struct session *session)
{
	bool sound = json_integer_value(json_object_get(record, "format")) >= 1;
	AUTO(mem) char *id = unpack_text(json_object_get(record, "id"), &sound);
	json_t *repositories = unpack_array(record, "repositories", &sound);
	json_t *item;
	size_t i;

	sound &= strlen(id) == 16 && is_hex(id);
	snprintf(session->id, sizeof(session->id), "%s", id);
	session->state = unpack_word(json_object_get(record, "state"), session_state_names,
				     SESSION_STATE_COUNT, &sound);
	session->is_throwaway = json_is_true(json_object_get(record, "throwaway"));
	session->created = unpack_number(json_object_get(record, "created"), &sound);
	session->changed = unpack_number(json_object_get(record, "changed"), &sound);
	session->cwd = unpack_path(json_object_get(record, "cwd"), &sound);
	unpack_strings(record, "command", &session->argv, &sound);
	unpack_strings(record, "settings", &session->remembered, &sound);
	unpack_run(json_object_get(record, "run"), session, &sound);
	unpack_layout(json_object_get(record, "layout"), &session->layout, &sound);
	json_array_foreach(repositories, i, item) * ARRAY_PUSH(&session->repositories) =
		(struct repository){unpack_path(json_object_get(item, "git_dir"), &sound),
				    unpack_path(json_object_get(item, "common_dir"), &sound),
				    json_is_true(json_object_get(item, "unsure")),
				    json_is_true(json_object_get(item, "frozen"))};
	unpack_origin(record, session, &sound);
	return sound && is_sound(session);
}

void session_add_repository(struct session *session, const struct repository *repository)
{
	*ARRAY_PUSH(&session->repositories) = (struct repository){
		text_copy(repository->git_dir), text_copy(repository->common_dir),
		repository->is_unsure, repository->is_frozen};
}

void session_forget_repositories(struct session *session)
{
	ARRAY_EACH(repository, &session->repositories) {
		free(repository->git_dir);
		free(repository->common_dir);
	}
	free(session->repositories.items);
	memset(&session->repositories, 0, sizeof(session->repositories));
}

static void forget_record(struct session *session)
{
	layout_cleanup(&session->layout);
	strings_cleanup(&session->argv);
	strings_cleanup(&session->remembered);
	strings_cleanup(&session->dropped);
	session_forget_repositories(session);
	ARRAY_EACH(relocation, &session->relocations) {
		free(relocation->from);
		free(relocation->to);
	}
	free(session->relocations.items);
	memset(&session->relocations, 0, sizeof(session->relocations));
	free(session->from);
	free(session->from_commit);
	free(session->checkout);
	session->from = session->from_commit = session->checkout = NULL;
	free(session->cwd);
	free(session->program);
	free(session->limit);
	strings_cleanup(&session->ending);
	session->cwd = session->program = session->limit = NULL;
	session->is_unsettled = false;
	free(session->before_visit.program);
	free(session->before_visit.limit);
	memset(&session->before_visit, 0, sizeof(session->before_visit));
}

int session_damaged(const struct session *session, const char *file, struct error *err)
{
	(void)error_set(err, "session %s is damaged: %s cannot be read", session->name, file);
	error_add_hint(err, "what it wrote is in %s/layers", session->path);
	return error_advise(err, "remove it with:", "discard", session->name, "--forget");
}

int session_load(struct session *session, struct error *err)
{
	AUTO(bytes) struct bytes text = {0};

	forget_record(session);
	if (fs_read(session->fd, "record.json", RECORD_LIMIT, &text) < 0 && errno != ENOENT)
		return error_errno(err, "cannot read the record of session %s", session->name);

	json_auto_t *record = json_loadb(bytes_text(&text), text.size, 0, NULL);

	if (json_integer_value(json_object_get(record, "format")) > RECORD_FORMAT) {
		(void)error_set(err, "session %s was made by a newer ephemeral", session->name);
		return error_hint(err, "upgrade ephemeral to open it");
	}
	if (unpack_record(record, session)) {
		programs_distrust_layout(&session->layout);
		return 0;
	}
	forget_record(session);
	return session_damaged(session, "record.json", err);
}

void session_cleanup(struct session *session)
{
	moment_leave(session);
	forget_record(session);
	session_unlock(session);
	fd_cleanup(&session->fd);
	free(session->checkpoint);
	free(session->name);
	free(session->path);
	*session = SESSION_INIT;
}

bool session_has_network(const struct session *session, const char *mode)
{
	AUTO(mem) char *line = text_format("net=%s", mode);

	return strings_contain(&session->remembered, line);
}

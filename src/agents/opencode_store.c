#include "agents/opencode_store.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "agents/database.h"
#include "agents/opencode_rows.h"
#include "agents/prompt_text.h"
#include "agents/transcripts_find.h"
#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/lock.h"
#include "base/fs/remove.h"
#include "base/path.h"

#define NAME "opencode.db"
/* In the session's directory. SQLite opens files by their paths, so it never gets the agent's. */
#define STAGE "database"
#define ID_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum {
	TYPED_LIMIT = 4 << 20
};

static const char *const parts[] = {NAME, NAME "-wal"};

bool opencode_store_is(const struct history *history)
{
	return text_equal(history->pattern, NAME);
}

const char *opencode_store_agent(const char *path)
{
	return strstr(path, "/kilo/ephemeral/") ? "kilo" : "opencode";
}

static bool is_id(const char *text)
{
	return *text && !text[strspn(text, ID_CHARACTERS)];
}

static int make_stage(const struct session *session)
{
	return remove_tree(session->fd, STAGE) < 0 ? -1 : fs_make_dirs(session->fd, STAGE, 0700);
}

static int open_staged(struct database *database, const struct session *session, struct error *err)
{
	AUTO(mem) char *path = text_format("%s/" STAGE "/" NAME, session->path);
	AUTO(mem) char *real = fs_real_path(path);

	if (database_open(database, real, err) < 0)
		return -1;
	return database_run(database, NULL, err, "PRAGMA synchronous = OFF");
}

static int stage_hosts(const struct session *session, const char *path,
		       const struct conversation *own, struct error *err)
{
	AUTO(database) struct database host = {0};
	AUTO(database) struct database copy = {0};

	if (database_open(&host, path, err) < 0 || open_staged(&copy, session, err) < 0 ||
	    database_copy(&host, &copy, err) < 0)
		return -1;
	if (!own || !is_id(own->id))
		return 0;
	return database_run(&copy, NULL, err,
			    "UPDATE session SET time_updated = %" PRId64 " WHERE id = '%s'",
			    session->started / MILLISECOND - 1, own->id);
}

int opencode_store_copy_in(const struct session *session, const struct history *history,
			   const struct conversation *own, struct error *err)
{
	AUTO(found) struct found found = found_search(session, history, false);
	AUTO(mem) char *path = path_join(history->dir, NAME);
	AUTO(fd) int dir = fs_make_dirs(found.root, found_in_layer(&found, history->dir), 0700);
	struct entry host;

	if (found.count > 0 || (dir < 0 && fs_is_missing(errno)))
		return 0; /* what an earlier run left stays */
	if (dir < 0 || fs_stat(AT_FDCWD, path, &host) < 0)
		return error_errno(err, "cannot copy %s into the session", path);
	if (host.size == 0)
		return 0;

	AUTO(fd) int stage = make_stage(session);

	if (stage >= 0 && stage_hosts(session, path, own, err) < 0) {
		error_add_prefix(err, "cannot read the conversations in %s", path);
		return error_hint(err, "without that file, %s starts with none",
				  opencode_store_agent(path));
	}
	if (stage < 0 || remove_tree(dir, NAME "-wal") < 0 || remove_tree(dir, NAME) < 0 ||
	    renameat(stage, NAME, dir, NAME) < 0 || remove_tree(session->fd, STAGE) < 0)
		return error_errno(err, "cannot copy %s into the session", path);
	return 0;
}

static int stage_sessions(const struct session *session, int dir)
{
	AUTO(fd) int stage = make_stage(session);

	for (size_t i = 0; i < LENGTH(parts); i++) {
		AUTO(fd) int from = fs_open_file(dir, parts[i]);
		struct entry entry;

		if (from == FS_ABSENT)
			continue;

		AUTO(fd) int to = openat(stage, parts[i], O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

		if (to < 0 || fs_stat(from, "", &entry) < 0 ||
		    copy_content(from, to, entry.size) < 0)
			return -1;
	}
	return 0;
}

/* Gives whether any conversation went on during the run. */
static int note_conversation(const struct session *session, const struct database *ours,
			     const char *path, struct conversations *conversations,
			     struct error *err)
{
	AUTO(strings) struct strings latest = {0};
	AUTO(strings) struct strings first = {0};

	if (database_run(ours, &latest, err,
			 "SELECT id, directory FROM session WHERE parent_id IS NULL AND "
			 "time_updated >= %" PRId64 " ORDER BY time_updated DESC LIMIT 1",
			 session->started / MILLISECOND) < 0)
		return -1;
	if (latest.count == 0 || !is_id(latest.items[0]))
		return 0;

	const char *cwd = latest.items[1];
	bool is_inside = path_is_plain(cwd) && path_below(cwd, session->layout.workspace);

	conversations_set(conversations, opencode_store_agent(path), latest.items[0], path,
			  is_inside ? cwd : session->cwd);
	if (conversations->task)
		return 1;
	/* The task is only shown, so a schema without these tables must not stop the saving. */
	best_effort(database_run(
		ours, &first, err,
		"SELECT trim(json_extract(part.data, '$.text'), '\"') FROM part JOIN message ON "
		"message.id = "
		"part.message_id WHERE part.time_created >= %" PRId64 " AND "
		"json_extract(message.data, '$.role') = 'user' AND json_extract(part.data, "
		"'$.type') = 'text' ORDER BY part.time_created LIMIT 1",
		session->created / MILLISECOND));
	conversations->task = prompt_text_shorten(first.count ? first.items[0] : NULL);
	return 1;
}

/*
 * For each table that both sides have: its quoted name, the columns that both have, and the column
 * that names a row's conversation, if there is one. The tables of migrations describe the schema.
 */
static const char common_tables[] =
	"SELECT printf('\"%w\"', t.name), group_concat(printf('\"%w\"', c.name)), "
	"max(CASE WHEN c.name IN ('session_id', 'aggregate_id') OR "
	"(t.name = 'session' AND c.name = 'id') THEN c.name END) "
	"FROM main.sqlite_master t, pragma_table_info(t.name, 'main') c "
	"WHERE t.type = 'table' AND t.name NOT LIKE '%migration%' AND t.name NOT LIKE 'sqlite%' "
	"AND c.name IN (SELECT name FROM pragma_table_info(t.name, 'host')) GROUP BY t.name";

/*
 * The session's file has the newer schema if opencode was updated, so the host's rows go into that
 * one. Of a conversation that went on in two sessions, the messages of both are kept.
 */
static int take_hosts_rows(const struct session *session, const struct database *ours,
			   const char *path, struct error *err)
{
	AUTO(strings) struct strings tables = {0};

	if (database_attach(ours, path, "host", err) < 0 ||
	    database_run(ours, &tables, err, "%s", common_tables) < 0 ||
	    database_run(ours, NULL, err,
			 "BEGIN; CREATE TEMP TABLE changed AS SELECT theirs.id AS id, "
			 "theirs.time_updated > coalesce(ours.time_updated, 0) AS is_newer "
			 "FROM host.session theirs LEFT JOIN main.session ours USING (id) "
			 "WHERE is_newer OR theirs.time_updated >= %" PRId64,
			 session->started / MILLISECOND) < 0)
		return -1;
	for (size_t i = 0; i < tables.count; i += 3) {
		const char *table = tables.items[i], *columns = tables.items[i + 1];
		const char *owner = tables.items[i + 2];
		AUTO(mem)
		char *rows = text_format("INTO main.%s (%s) SELECT %s FROM host.%s", table, columns,
					 columns, table);

		if (!*owner && database_run(ours, NULL, err, "INSERT OR IGNORE %s", rows) < 0)
			return -1;
		if (*owner &&
		    database_run(
			    ours, NULL, err,
			    "INSERT OR REPLACE %s WHERE %s IN (SELECT id FROM temp.changed WHERE "
			    "is_newer); INSERT OR IGNORE %s WHERE %s IN (SELECT id FROM "
			    "temp.changed)",
			    rows, owner, rows, owner) < 0)
			return -1;
	}
	return database_run(ours, NULL, err, "COMMIT; DETACH host");
}

static int merge(const struct session *session, const struct history *history,
		 struct conversations *conversations, struct error *err)
{
	AUTO(mem) char *path = path_join(history->dir, NAME);
	AUTO(database) struct database ours = {0};
	AUTO(database) struct database host = {0};
	struct entry entry;

	if (open_staged(&ours, session, err) < 0)
		return -1;

	int went_on = note_conversation(session, &ours, path, conversations, err);

	if (went_on <= 0)
		return went_on;

	AUTO(fd) int dir = fs_make_dirs(AT_FDCWD, history->dir, 0700);
	AUTO(fd) int lock = dir < 0 ? -1 : fs_open(dir, "", O_RDONLY | O_DIRECTORY);

	if (lock < 0 || lock_wait(lock, LOCK_EX, "another session to save its conversations") < 0 ||
	    fs_stat(dir, NAME, &entry) < 0)
		return error_errno(err, "cannot open %s", history->dir);
	if (entry.size > 0 && take_hosts_rows(session, &ours, path, err) < 0)
		return -1;
	return database_open(&host, path, err) < 0 ? -1 : database_copy(&ours, &host, err);
}

int opencode_store_save(const struct session *session, const struct history *history,
			struct conversations *conversations, struct error *err)
{
	AUTO(found) struct found found = found_search(session, history, false);

	if (found.count == 0)
		return 0;

	AUTO(fd) int dir = fs_open_dir(found.root, found_in_layer(&found, history->dir));

	if (stage_sessions(session, dir) < 0)
		return error_errno(err, "cannot copy it");

	int result = merge(session, history, conversations, err);

	best_effort(remove_tree(session->fd, STAGE)); /* the next run clears it too */
	for (size_t i = 0; result == 0 && i < LENGTH(parts); i++)
		unlinkat(dir, parts[i], 0);
	return result;
}

/* The file of a running agent may have changed while it was copied. */
static int stage_running(const struct session *fork, const struct session *source, int dir,
			 const char *path, struct conversations *sources, struct error *err)
{
	AUTO(database) struct database copy = {0};
	AUTO(strings) struct strings verdict = {0};

	if (stage_sessions(fork, dir) < 0)
		return error_errno(err, "cannot copy %s", path);
	if (open_staged(&copy, fork, err) < 0 ||
	    database_run(&copy, &verdict, err, "PRAGMA integrity_check") < 0)
		return -1;
	if (verdict.count != 1 || !text_equal(verdict.items[0], "ok"))
		return error_set(err, "%s changed while it was copied", path);
	return note_conversation(source, &copy, path, sources, err);
}

/* Gives whether there is a conversation to copy. */
static int stage_source(const struct session *fork, const struct session *source,
			const struct history *history, struct conversations *sources,
			struct error *err)
{
	AUTO(found) struct found found = found_search(source, history, false);
	AUTO(mem) char *path = path_join(history->dir, NAME);
	const char *agent = opencode_store_agent(path);

	if (found.count > 0) {
		AUTO(fd) int dir = fs_open_dir(found.root, found_in_layer(&found, history->dir));

		if (stage_running(fork, source, dir, path, sources, err) < 0)
			return -1;
		return conversations_find(sources, agent) != NULL;
	}
	if (!conversations_find(sources, agent) || (access(path, F_OK) < 0 && errno == ENOENT))
		return 0;

	AUTO(fd) int stage = make_stage(fork);

	if (stage < 0)
		return error_errno(err, "cannot write to %s", fork->path);
	return stage_hosts(fork, path, NULL, err) < 0 ? -1 : 1;
}

static int copy_staged(const struct session *fork, const struct conversation *original,
		       struct error *err)
{
	AUTO(database) struct database staged = {0};

	if (!is_id(original->id))
		return error_set(err, "the id of the conversation is damaged");
	if (open_staged(&staged, fork, err) < 0)
		return -1;
	return opencode_rows_copy(&staged, original->id, err);
}

int opencode_store_fork(const struct session *fork, const struct session *source,
			const struct history *history, struct conversations *sources,
			struct conversations *forks, struct error *err)
{
	const char *agent = opencode_store_agent(history->dir);
	int result = stage_source(fork, source, history, sources, err);

	if (result > 0 && copy_staged(fork, conversations_find(sources, agent), err) < 0)
		result = -1;
	if (result > 0)
		result = merge(fork, history, forks, err);
	best_effort(remove_tree(fork->fd, STAGE)); /* the next run clears it too */
	return result < 0 ? -1 : 0;
}

/* The profile names that file, and so says where its state lies. */
static bool marks_state(const struct rule *rule)
{
	return rule->layer >= 0 && text_ends_with(rule->path, "/kv.json");
}

void opencode_store_drop_locks(const struct session *session)
{
	ARRAY_EACH(rule, &session->layout.rules) {
		if (!marks_state(rule))
			continue;

		const struct layer *layer = &session->layout.layers.items[rule->layer];
		AUTO(fd) int upper = session_open_layer(session, (size_t)rule->layer, "upper");
		AUTO(fd) int dir = fs_open_parent(upper, path_below(rule->path, layer->root));

		if (dir >= 0 && layer->kind == LAYER_PRIVATE)
			best_effort(remove_tree(dir, "locks")); /* then opencode waits */
	}
}

char *opencode_store_first_typed(const struct session *session)
{
	ARRAY_EACH(rule, &session->layout.rules) {
		if (!marks_state(rule))
			continue;

		const char *root = session->layout.layers.items[rule->layer].root;
		AUTO(fd) int upper = session_open_layer(session, (size_t)rule->layer, "upper");
		AUTO(mem) char *dir = path_parent(path_below(rule->path, root));
		AUTO(mem) char *path = path_join(dir, "prompt-history.jsonl");
		AUTO(bytes) struct bytes text = {0};

		if (!could_read(fs_read(upper, path, TYPED_LIMIT, &text), path))
			continue;

		json_auto_t *first = json_loads(bytes_text(&text), JSON_DISABLE_EOF_CHECK, NULL);

		return prompt_text_shorten(json_string_value(json_object_get(first, "input")));
	}
	return NULL;
}

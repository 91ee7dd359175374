#include "overlay/servers.h"

#include <stdio.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "overlay/withheld.h"
#include "session/table.h"

#define ASIDE_FILE "servers-aside"
#define STAGED_FILE "servers.new"

static int open_parent(const struct session *session, const char *path)
{
	int layer = layout_rule_for(&session->layout, path)->layer;
	AUTO(fd) int upper = session_open_layer(session, (size_t)layer, "upper");
	AUTO(mem)
	char *parent = path_parent(path_below(path, session->layout.layers.items[layer].root));

	return fs_make_dirs(upper, parent, 0700);
}

/* What is no regular file has no text. */
static int read_copy(int dir, const char *path, struct entry *entry, struct bytes *text,
		     struct error *err)
{
	if (dir < 0 || fs_stat(dir, path_name(path), entry) < 0 ||
	    (S_ISREG(entry->mode) && entry->size <= WITHHELD_FILE_LIMIT &&
	     fs_read(dir, path_name(path), WITHHELD_FILE_LIMIT, text) < 0))
		return error_errno(err, "cannot read the session's copy of %s", path);
	return 0;
}

static int write_copy(const struct session *session, int dir, const char *path, mode_t mode,
		      const struct bytes *text, struct error *err)
{
	if (remove_tree(session->fd, STAGED_FILE) < 0 ||
	    fs_create(session->fd, STAGED_FILE, bytes_text(text), text->size,
		      mode ? mode & ACCESSPERMS : 0600) < 0 ||
	    renameat(session->fd, STAGED_FILE, dir, path_name(path)) < 0)
		return error_errno(err, "cannot write the session's copy of %s", path);
	return 0;
}

/* Gives 1, or 0 if there is none. A power cut may have damaged it, which loses only counters. */
static int load_aside(const struct session *session, struct bytes *text, struct error *err)
{
	AUTO(table) struct table table = {0};
	int found = table_load(&table, session, ASIDE_FILE, ASIDE_FILE, err);
	size_t size;

	if (found <= 0)
		return found < 0 && fs_is_fault(err->code) ? -1 : 0;

	const void *data = table_blob(&table, &size);

	bytes_add(text, data, size);
	return !table.unsound;
}

/* On a resume it may be the only place that has an earlier run's servers. */
static int save_given(const struct session *session, struct bytes *table, bool is_resumed,
		      struct error *err)
{
	if (is_resumed)
		return table_save(session, SERVERS_GIVEN_FILE, table, err);
	if (table_save_unsynced(session, STAGED_FILE, table, err) < 0)
		return -1;
	if (renameat(session->fd, STAGED_FILE, session->fd, SERVERS_GIVEN_FILE) < 0)
		return error_errno(err, "cannot write to %s", session->path);
	return 0;
}

int servers_begin(const struct session *session, const char *path, bool is_resumed,
		  struct error *err)
{
	AUTO(fd) int dir = open_parent(session, path);
	AUTO(bytes) struct bytes given = {0};
	AUTO(bytes) struct bytes aside = {0};
	AUTO(bytes) struct bytes own = {0};
	AUTO(bytes) struct bytes table = {0};
	struct entry entry;

	if (read_copy(dir, path, &entry, &given, err) < 0)
		return -1;
	if (entry.mode && (!S_ISREG(entry.mode) || entry.size > WITHHELD_FILE_LIMIT))
		return 0;
	table_begin(&table, SERVERS_GIVEN_FILE);
	table_put_text(&table, path);
	table_put_entry(&table, &entry);
	table_put_blob(&table, bytes_text(&given), given.size);

	int has_aside = load_aside(session, &aside, err);

	if (has_aside < 0 || save_given(session, &table, is_resumed, err) < 0)
		return -1;
	bytes_add(&own, bytes_text(&aside), aside.size);
	if (!has_aside || !servers_carry(&session->layout, &aside, &given, &own))
		return 0;
	return write_copy(session, dir, path, entry.mode, &own, err);
}

int servers_load(struct servers_given *given, const struct session *session, struct error *err)
{
	AUTO(table) struct table table = {0};
	int found = table_load(&table, session, SERVERS_GIVEN_FILE, SERVERS_GIVEN_FILE, err);
	size_t size;

	if (found <= 0)
		return found;

	const char *path = table_path(&table);
	const struct rule *rule = layout_rule_for(&session->layout, path);

	given->entry = table_entry(&table);

	const void *data = table_blob(&table, &size);

	if (table.unsound || !rule || !layout_is_copied(&session->layout, rule))
		return session_damaged(session, SERVERS_GIVEN_FILE, err);
	given->path = text_copy(path);
	bytes_add(&given->text, data, size);
	return 0;
}

/* A file that is gone or half written has not lost its servers by anyone's wish. */
void servers_foresee(const struct layout *layout, const struct servers_given *given,
		     const struct bytes *own, struct bytes *out)
{
	bytes_add(out, bytes_text(&given->text), given->text.size);
	if (!servers_text_is_whole(own) || servers_carry(layout, &given->text, own, out))
		return;
	bytes_truncate(out, 0);
	bytes_add(out, bytes_text(&given->text), given->text.size);
}

static int put_aside(const struct session *session, const struct bytes *own, struct error *err)
{
	AUTO(bytes) struct bytes table = {0};

	table_begin(&table, ASIDE_FILE);
	table_put_blob(&table, bytes_text(own), own->size);
	return table_save_unsynced(session, ASIDE_FILE, &table, err);
}

static int settle_copy(const struct session *session, const struct servers_given *given,
		       struct error *err)
{
	AUTO(fd) int dir = open_parent(session, given->path);
	AUTO(bytes) struct bytes own = {0};
	AUTO(bytes) struct bytes result = {0};
	struct entry entry;

	if (read_copy(dir, given->path, &entry, &own, err) < 0)
		return -1;
	servers_foresee(&session->layout, given, &own, &result);
	if (entry.mode == given->entry.mode && bytes_equal(&own, &result))
		return 0;
	if (servers_text_is_whole(&own) && put_aside(session, &own, err) < 0)
		return -1;

	bool stays_absent = !given->entry.mode && result.size == 0;

	if ((stays_absent || S_ISDIR(entry.mode)) && remove_tree(dir, path_name(given->path)) < 0)
		return error_errno(err, "cannot remove the session's copy of %s", given->path);
	return stays_absent
		       ? 0
		       : write_copy(session, dir, given->path, given->entry.mode, &result, err);
}

int servers_settle(const struct session *session, struct error *err)
{
	AUTO(servers_given) struct servers_given given = {0};

	/* If a power cut took the table, the review shows the whole of the agent's copy. */
	if (servers_load(&given, session, err) < 0 &&
	    (!session->unsynced || fs_is_fault(err->code)))
		return -1;
	if (given.path && settle_copy(session, &given, err) < 0)
		return -1;
	if (unlinkat(session->fd, SERVERS_GIVEN_FILE, 0) < 0 && errno != ENOENT)
		return error_errno(err, "cannot write to %s", session->path);
	return 0;
}

void servers_given_cleanup(struct servers_given *given)
{
	free(given->path);
	bytes_cleanup(&given->text);
}

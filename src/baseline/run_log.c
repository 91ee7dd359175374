#include "baseline/run_log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/path.h"
#include "baseline/base_format.h"

#define TABLE_KIND "observed"

static const char *const log_names[SEEN_END] = {
	[SEEN_FILE] = "seen", [SEEN_LISTING] = "listings", [SEEN_SHOWN] = "shown"};

/* The kind whose log holds this one too. */
static enum sighting_kind log_of(enum sighting_kind kind)
{
	return kind == SEEN_COPIED ? SEEN_FILE : kind;
}

int run_log_open(const struct session *session, enum sighting_kind kind)
{
	AUTO(fd)
	int fd = openat(session->fd, log_names[log_of(kind)],
			O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	AUTO(bytes) struct bytes header = {0};

	if (fd < 0)
		return -1;
	table_begin(&header, TABLE_KIND);
	if (lseek(fd, 0, SEEK_END) == 0 && fd_write(fd, header.data, header.size) < 0)
		return -1;
	return fd_take(&fd);
}

void run_log_put(struct bytes *out, enum sighting_kind kind, const struct sighting *sighting)
{
	table_put_number(out, kind);
	base_put(out, &sighting->base, sighting->came_by_rename ? STORED_CAME_BY_RENAME : 0);
	if (kind == SEEN_LISTING)
		table_put_blob(out, sighting->names.data, sighting->names.size);
}

void run_log_put_name(struct bytes *names, const char *name, uint64_t inode, int type)
{
	table_put_text(names, name);
	table_put_number(names, inode);
	table_put_number(names, (uint64_t)DTTOIF(type));
}

const char *run_log_file_at(size_t index)
{
	if (index == 0)
		return DIRTY_FILE;
	return SEEN_COPIED + index < SEEN_END ? log_names[SEEN_COPIED + index] : NULL;
}

int run_log_remove(const struct session *session, struct error *err)
{
	const char *name;

	for (size_t i = 0; (name = run_log_file_at(i)); i++)
		if (unlinkat(session->fd, name, 0) < 0 && errno != ENOENT)
			return error_errno(err, "cannot remove %s/%s", session->path, name);
	return 0;
}

static struct sighting get_sighting(struct table *table, enum sighting_kind log)
{
	uint64_t flags;
	struct sighting sighting = {.order = table->at};

	sighting.base = base_get(table, &flags);
	sighting.came_by_rename = flags & STORED_CAME_BY_RENAME;
	if (log == SEEN_LISTING)
		sighting.names.data = (char *)table_blob(table, &sighting.names.size);
	return sighting;
}

static int compare_paths(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;

	return path_compare(a->base.path, b->base.path);
}

static int compare_sightings(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;
	int by_path = compare_paths(a, b);

	return by_path ? by_path : (a->order > b->order) - (a->order < b->order);
}

/* A log has no checksum, and may end in half a record. */
static void load_log(struct run_log *run_log, enum sighting_kind log)
{
	struct table *table = &run_log->tables[log];
	AUTO(bytes) struct bytes header = {0};

	run_log->is_loaded[log] = true;
	table->session = run_log->session;
	table_begin(&header, TABLE_KIND);
	if (fs_read(run_log->session->fd, log_names[log], SIZE_MAX, &table->data) == -1 &&
	    errno != ENOENT) {
		failure_note_read("the log of the run");
		return;
	}
	if (!text_after(bytes_text(&table->data), header.data))
		return;
	for (table->at = header.size; table_has_more(table);) {
		uint64_t kind = table_number(table);
		struct sighting sighting = get_sighting(table, log);

		if (table->unsound || kind >= SEEN_END || log_of(kind) != log)
			break;
		*ARRAY_PUSH(&run_log->sightings[kind]) = sighting;
	}
	for (enum sighting_kind kind = 0; kind < SEEN_END; kind++)
		if (log_of(kind) == log)
			mem_sort(run_log->sightings[kind].items, run_log->sightings[kind].count,
				 sizeof(struct sighting), compare_sightings);
}

const struct sighting *run_log_find(struct run_log *run_log, enum sighting_kind kind,
				    const char *path)
{
	const struct sightings *all = &run_log->sightings[kind];
	const struct sighting key = {.base.path = path};

	if (!run_log->is_loaded[log_of(kind)])
		load_log(run_log, log_of(kind));
	if (all->count == 0)
		return NULL;

	const struct sighting *found =
		bsearch(&key, all->items, all->count, sizeof(key), compare_paths);

	while (found && found > all->items && text_equal(found[-1].base.path, path))
		found--;
	return found;
}

const struct sighting *run_log_next(const struct run_log *run_log, enum sighting_kind kind,
				    const struct sighting *sighting)
{
	const struct sightings *all = &run_log->sightings[kind];
	const struct sighting *next = sighting + 1;

	if (next == all->items + all->count || compare_paths(sighting, next) != 0)
		return NULL;
	return next;
}

struct entry run_log_listed(const struct sighting *listing, const char *name)
{
	struct table names = {.data = listing->names};

	while (table_has_more(&names)) {
		bool is_found = text_equal(table_text(&names), name);
		uint64_t inode = table_number(&names), mode = table_number(&names);

		if (is_found)
			return (struct entry){.inode = inode, .mode = (uint16_t)mode};
	}
	return (struct entry){0};
}

void run_log_cleanup(struct run_log *run_log)
{
	for (enum sighting_kind kind = 0; kind < SEEN_END; kind++) {
		table_cleanup(&run_log->tables[kind]);
		free(run_log->sightings[kind].items);
	}
	*run_log = (struct run_log){.session = run_log->session};
}

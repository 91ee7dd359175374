#include "baseline/run_log.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/path.h"

static const char *const log_names[SEEN_END] = {
	[SEEN_FILE] = "seen", [SEEN_LISTING] = "listings", [SEEN_SHOWN] = "shown"};

static enum record_kind log_of(enum record_kind record_kind)
{
	return record_kind == SEEN_COPIED ? SEEN_FILE : record_kind;
}

int run_log_open(const struct session *session, enum record_kind record_kind)
{
	AUTO(fd)
	int fd = openat(session->fd, log_names[log_of(record_kind)],
			O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	AUTO(bytes) struct bytes header = {0};

	table_begin(&header, "observed");
	if (fd < 0 || (lseek(fd, 0, SEEK_END) == 0 && fd_write(fd, header.data, header.size) < 0))
		return -1;
	return fd_take(&fd);
}

void run_log_put(struct bytes *out, enum record_kind record_kind, const struct base *base)
{
	table_put_number(out, record_kind);
	base_put(out, base);
}

void run_log_put_name(struct bytes *listing, const char *name, uint64_t inode, int type)
{
	table_put_text(listing, name);
	table_put_number(listing, inode);
	table_put_number(listing, (uint64_t)DTTOIF(type));
}

int run_log_remove(const struct session *session, struct error *err)
{
	for (size_t i = 0; i <= SEEN_END; i++) {
		const char *name = i < SEEN_END ? log_names[i] : DIRTY_FILE;

		if (name && unlinkat(session->fd, name, 0) < 0 && errno != ENOENT)
			return error_errno(err, "cannot remove %s/%s", session->path, name);
	}
	return 0;
}

static void load_names(struct baseline *listings, struct base *base)
{
	size_t size;
	const char *blob = table_blob(&listings->table, &size);

	/* A directory's size and mtime are of no use here, so they say where its names lie. */
	base->entry.size = size;
	base->entry.mtime = size ? blob - listings->table.data.data : 0;
}

static void load_log(struct run_log *run_log, enum record_kind log)
{
	struct baseline *owner = &run_log->bases[log];
	struct table *table = &owner->table;
	AUTO(bytes) struct bytes header = {0};

	run_log->loaded[log] = true;
	table_begin(&header, "observed");
	if (fs_read(run_log->session->fd, log_names[log], SIZE_MAX, &table->data) == -1 &&
	    errno != ENOENT) {
		failure_note_read("the log of the run");
		return;
	}
	if (!text_after(bytes_text(&table->data), header.data))
		return;
	for (table->at = header.size; table_has_more(table);) {
		uint64_t record_kind = table_number(table);
		struct base base = base_get(table);

		if (log == SEEN_LISTING)
			load_names(owner, &base);
		if (table->unsound || record_kind >= SEEN_END || log_of(record_kind) != log)
			break;
		*ARRAY_PUSH(&run_log->bases[record_kind]) = base;
	}
	for (size_t i = 0; i < LENGTH(run_log->bases); i++)
		baseline_sort(&run_log->bases[i]);
}

const struct base *run_log_find(struct run_log *run_log, enum record_kind record_kind,
				const char *path)
{
	if (!run_log->loaded[log_of(record_kind)])
		load_log(run_log, log_of(record_kind));
	return baseline_find(&run_log->bases[record_kind], path);
}

/* Gives false if the parent was not listed in time. Otherwise *entry may be absent. */
static bool find_listed(struct run_log *run_log, const struct query *query, struct entry *entry)
{
	AUTO(mem) char *parent = path_parent(query->path);
	const struct base *listing = run_log_find(run_log, SEEN_LISTING, parent);

	if (!listing || listing->entry.inode != query->parent_inode)
		return false;

	const char *name = path_name(query->path);
	const struct bytes *log = &run_log->bases[SEEN_LISTING].table.data;
	struct table names = {.data = {log->data + listing->entry.mtime, listing->entry.size, 0}};

	*entry = (struct entry){0};
	while (table_has_more(&names)) {
		bool found = strcmp(table_text(&names), name) == 0;
		uint64_t inode = table_number(&names), mode = table_number(&names);

		if (found) {
			*entry = (struct entry){.inode = inode, .mode = (uint32_t)mode};
			break;
		}
	}
	return true;
}

/* Something of this type was there, and the host no longer has it. No entry matches this. */
static struct base gone(uint32_t mode)
{
	if (!mode)
		return (struct base){0};
	return (struct base){.entry = {.mode = mode & S_IFMT, .btime = -1},
			     .flags = BASE_MODE_LOST};
}

/* The same with its inode, by which the listing of a directory can still be found. */
static struct base gone_as_listed(const struct entry *listed)
{
	struct base base = gone(listed->mode);

	base.entry.inode = S_ISDIR(listed->mode) ? listed->inode : 0;
	return base;
}

/* The same directory, whose mode may have changed along with its entries. */
static struct base same_directory(struct run_log *run_log, const struct query *query)
{
	const struct base *listing = run_log_find(run_log, SEEN_LISTING, query->path);
	struct base base = {.entry = *query->host, .flags = BASE_MODE_LOST};

	if (listing && listing->entry.inode == query->host->inode) {
		base.entry.mode = listing->entry.mode;
		base.flags = listing->flags;
		memcpy(base.hash, listing->hash, HASH_SIZE);
	}
	return base;
}

/*
 * A copy-up that was under way when the path was found untouched has older content, and an older
 * birth time. Within one tick there is no telling, unless the version came whole.
 */
static bool can_stem_from(const struct entry *upper, const struct base *shown)
{
	if (!S_ISREG(upper->mode) || !S_ISREG(shown->entry.mode))
		return true;
	return upper->btime >= shown->entry.ctime + !(shown->flags & BASE_RENAMED);
}

/*
 * The first or the last record at the path; of those shown, only one that the session's entry can
 * stem from. The paths point into the log, so their addresses give the order of time.
 */
static const struct base *find_in_time(struct run_log *run_log, enum record_kind record_kind,
				       const struct query *query, bool last)
{
	const struct base *at = run_log_find(run_log, record_kind, query->path), *found = NULL;
	const struct baseline *all = &run_log->bases[record_kind];

	if (!at)
		return NULL;
	while (at > all->items && text_equal(at[-1].path, at->path))
		at--;
	for (; at < all->items + all->count && text_equal(at->path, query->path); at++)
		if ((record_kind != SEEN_SHOWN || can_stem_from(query->upper, at)) &&
		    (!found || (at->path > found->path) == last))
			found = at;
	return found;
}

static bool is_same_save(const struct entry *a, const struct entry *b)
{
	return entry_same_version(a, b) && a->ctime == b->ctime;
}

void run_log_weigh(struct run_log *run_log, const struct query *query, struct base *base)
{
	const struct base *seen = find_in_time(run_log, SEEN_FILE, query, false);
	const struct entry *at_touch = seen ? &seen->entry : query->host;

	if (!S_ISREG(query->upper->mode) || !S_ISREG(base->entry.mode) ||
	    is_same_save(&base->entry, at_touch))
		return;
	if (!seen || (seen->flags & BASE_UNSURE))
		base->flags = 0;
	else if (seen->flags & BASE_RENAMED)
		return;
	base->entry = at_touch->mode ? *at_touch : (struct entry){.mode = S_IFREG};
	base->flags |= BASE_UNSURE;
}

static struct base derive_unsure(const struct query *query)
{
	if (!query->host->mode)
		return gone(query->copied_type);
	return (struct base){.entry = *query->host, .flags = BASE_UNSURE};
}

/* The host's entry is absent, or something has happened to it during the run. */
static struct base derive_changed(struct run_log *run_log, const struct query *query)
{
	const struct entry *host = query->host;
	int64_t start = run_log->session->started;
	const struct base *seen = find_in_time(run_log, SEEN_FILE, query, false);
	bool is_young = host->btime >= start;
	struct entry listed;

	if (seen && entry_is_older(&seen->entry, start) && (seen->flags & BASE_HASHED))
		return *seen;
	if (entry_is_older(query->parent, start))
		return S_ISDIR(host->mode) ? same_directory(run_log, query) : gone(host->mode);
	if (find_listed(run_log, query, &listed)) {
		if (S_ISDIR(listed.mode) && entry_same_version(&listed, host) && !is_young)
			return same_directory(run_log, query);
		return gone_as_listed(&listed);
	}
	if (!host->mode || is_young)
		return gone(query->copied_type);
	return (struct base){.entry = *host, .flags = BASE_UNSURE | BASE_MODE_LOST};
}

/* The host's directory says nothing of the one that it replaced. Only what was seen in time does.
 */
static struct base derive_remade(struct run_log *run_log, const struct query *query)
{
	const struct base *seen = find_in_time(run_log, SEEN_FILE, query, false);
	struct entry listed;

	if (!find_listed(run_log, query, &listed))
		return derive_unsure(query);

	bool was_seen_in_time = seen && (seen->flags & BASE_HASHED) &&
				seen->entry.inode == listed.inode &&
				entry_is_older(&seen->entry, run_log->session->started);

	return was_seen_in_time ? *seen : gone_as_listed(&listed);
}

/*
 * By its ctime the host's file is from before the run. Yet another version was there when the
 * session wrote to the path, if the clock has stepped back since.
 */
static bool was_edited_in_the_past(struct run_log *run_log, const struct query *query)
{
	const struct base *seen = find_in_time(run_log, SEEN_FILE, query, false);

	return seen && !is_same_save(&seen->entry, query->host);
}

struct base run_log_derive(struct run_log *run_log, const struct query *query)
{
	const struct base *copied = run_log_find(run_log, SEEN_COPIED, query->path);
	const struct entry *host = query->host;
	struct base base = {0};
	bool is_old = host->mode && entry_is_older(host, run_log->session->started) &&
		      !was_edited_in_the_past(run_log, query);
	const struct base *shown = NULL;

	if (!copied && query->may_be_shown && !(is_old && query->trust == TRUST_SAME))
		shown = find_in_time(run_log, SEEN_SHOWN, query, true);
	if (copied || shown)
		base = copied ? *copied : *shown;
	else if (query->trust == TRUST_UNSURE)
		base = derive_unsure(query);
	else if (query->trust == TRUST_REMADE)
		base = derive_remade(run_log, query);
	else if (query->trust == TRUST_NEW)
		base = gone(0);
	else if (is_old)
		base.entry = *host; /* a rename would have changed its ctime too */
	else
		base = derive_changed(run_log, query);
	base.path = query->path;
	if (shown)
		run_log_weigh(run_log, query, &base);
	return base;
}

void run_log_cleanup(struct run_log *run_log)
{
	for (size_t i = 0; i < LENGTH(run_log->bases); i++)
		baseline_cleanup(&run_log->bases[i]);
}

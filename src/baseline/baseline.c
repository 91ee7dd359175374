#include "baseline/baseline.h"

#include <string.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/attrs.h"
#include "base/path.h"

void base_put(struct bytes *out, const struct base *base)
{
	table_put_text(out, base->path);
	table_put_number(out, base->flags);
	table_put_entry(out, &base->entry);
	if (base->flags & BASE_HASHED)
		table_put_blob(out, base->hash, HASH_SIZE);
}

struct base base_get(struct table *table)
{
	struct base base = {.path = table_text(table)};
	size_t size;

	base.flags = (uint32_t)table_number(table);
	base.entry = table_entry(table);
	if (base.flags & BASE_HASHED) {
		const void *hash = table_blob(table, &size);

		memcpy(base.hash, hash, size < HASH_SIZE ? size : HASH_SIZE);
	}
	return base;
}

static int compare_bases(const void *a, const void *b)
{
	return path_compare(((const struct base *)a)->path, ((const struct base *)b)->path);
}

void baseline_sort(struct baseline *baseline)
{
	mem_sort(baseline->items, baseline->count, sizeof(struct base), compare_bases);
}

int baseline_load(struct baseline *baseline, const struct session *session, const char *file,
		  struct error *err)
{
	*baseline = (struct baseline){0};
	if (table_load(&baseline->table, session, file, "baseline", err) < 0)
		return -1;
	while (table_has_more(&baseline->table))
		*ARRAY_PUSH(baseline) = base_get(&baseline->table);
	baseline_sort(baseline);
	return baseline->table.unsound ? session_damaged(session, file, err) : 0;
}

struct base *baseline_find(const struct baseline *baseline, const char *path)
{
	const struct base key = {.path = path};

	if (baseline->count == 0)
		return NULL;
	return bsearch(&key, baseline->items, baseline->count, sizeof(key), compare_bases);
}

int baseline_save(const struct baseline *baseline, const struct baseline *updates,
		  const struct session *session, const char *file, struct error *err)
{
	AUTO(bytes) struct bytes out = {0};

	table_begin(&out, "baseline");
	ARRAY_EACH(base, baseline)
		if (!baseline_find(updates, base->path))
			base_put(&out, base);
	ARRAY_EACH(base, updates)
		if (!(base->flags & BASE_FORGET))
			base_put(&out, base);
	return table_save(session, file, &out, err);
}

void baseline_set_covering(struct baseline *baseline, const struct strings *paths, bool covering)
{
	ARRAY_EACH(path, paths) {
		struct base *base = baseline_find(baseline, *path);

		if (base)
			base->flags = (base->flags & ~(uint32_t)BASE_COVERING) |
				      (covering ? BASE_COVERING : 0);
	}
}

void baseline_cleanup(struct baseline *baseline)
{
	free(baseline->items);
	table_cleanup(&baseline->table);
	*baseline = (struct baseline){0};
}

static int hash_content(struct hash *hash, int fd)
{
	char block[65536];
	long n;

	while ((n = fd_read(fd, block, sizeof(block))) > 0)
		hash_add(hash, block, (size_t)n);
	return n < 0 ? -1 : 0;
}

static int hash_entry(int dir, const char *name, uint32_t mode, uint8_t sum[HASH_SIZE])
{
	AUTO(bytes) struct bytes extra = {0};
	AUTO(fd) int fd = -1;
	struct hash hash = hash_begin();

	if (S_ISLNK(mode) && fs_read_link(dir, name, &extra) < 0)
		return -1;
	if (S_ISREG(mode) || S_ISDIR(mode)) {
		fd = S_ISREG(mode) ? fs_open_file(dir, name) : fs_open_dir(dir, name);
		if (fd < 0 || attrs_read(fd, &extra) < 0 ||
		    (S_ISREG(mode) && hash_content(&hash, fd) < 0))
			return -1;
	}
	hash_add(&hash, extra.data, extra.size);
	hash_end(&hash, sum);
	return 0;
}

void base_hash_bytes(const void *data, size_t size, uint8_t sum[HASH_SIZE])
{
	struct hash hash = hash_begin();

	hash_add(&hash, data, size);
	hash_end(&hash, sum);
}

void base_add_hash(struct base *base, int dir, const char *name)
{
	struct entry after;

	if (base->entry.mode &&
	    could_read(hash_entry(dir, name, base->entry.mode, base->hash), name) &&
	    could_read(fs_stat(dir, name, &after), name) && after.inode == base->entry.inode &&
	    after.ctime == base->entry.ctime)
		base->flags |= BASE_HASHED;
}

bool base_has_same_content(const struct base *base, int dir, const char *name,
			   const struct entry *entry)
{
	uint8_t sum[HASH_SIZE];

	if (entry->mode != base->entry.mode || !entry->mode)
		return entry->mode == base->entry.mode;
	return (base->flags & BASE_HASHED) &&
	       (S_ISDIR(entry->mode) || entry->size == base->entry.size) &&
	       could_read(hash_entry(dir, name, entry->mode, sum), name) &&
	       memcmp(sum, base->hash, HASH_SIZE) == 0;
}

bool base_still_holds(const struct base *base, int dir, const char *name, const struct entry *host)
{
	const struct entry *then = &base->entry;

	if (!entry_same_type(then, host) || !host->mode)
		return entry_same_type(then, host);
	if (base->flags & BASE_UNSURE)
		return false;
	/* Inode numbers are used again at once, so the birth time must agree too. */
	if (S_ISDIR(host->mode))
		return then->inode == host->inode && then->btime == host->btime;
	return (entry_same_version(then, host) && then->ctime == host->ctime &&
		!(base->flags & BASE_RACY)) ||
	       base_has_same_content(base, dir, name, host);
}

bool entry_same_type(const struct entry *a, const struct entry *b)
{
	return (a->mode & S_IFMT) == (b->mode & S_IFMT);
}

bool entry_same_version(const struct entry *a, const struct entry *b)
{
	if (!a->mode || !entry_same_type(a, b))
		return entry_same_type(a, b);
	return a->inode == b->inode &&
	       (S_ISDIR(a->mode) ||
		(a->mode == b->mode && a->size == b->size && a->mtime == b->mtime));
}

bool entry_is_older(const struct entry *entry, int64_t time)
{
	/* Some filesystems round down to whole seconds. */
	return entry->ctime + (entry->ctime % SECOND == 0 ? SECOND : 0) < time;
}

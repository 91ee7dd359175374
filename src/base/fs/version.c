#include "base/fs/version.h"

#include <errno.h>
#include <fcntl.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/attrs.h"
#include "base/fs/copy.h"

int version_find(struct version *version, int dir, const char *path)
{
	*version = (struct version){.dir = dir, .path = path};
	return fs_stat(dir, path, &version->entry);
}

int version_open(struct version version)
{
	if (version.content)
		return fd_from_memory(bytes_text(version.content), version.content->size);
	return fs_open_file(version.dir, version.path);
}

int version_read(struct version version, size_t limit, struct bytes *out)
{
	if (version.content && version.content->size <= limit) {
		bytes_add(out, bytes_text(version.content), version.content->size);
		return 0;
	}
	if (S_ISLNK(version.entry.mode))
		return fs_read_link(version.dir, version.path, out) < 0 ? -1 : 0;
	if (!S_ISREG(version.entry.mode))
		return 0;

	AUTO(fd) int fd = version_open(version);

	return fd < 0 ? -1 : fd_read_all(fd, limit, out);
}

static int open_on_disk(struct version version)
{
	if (S_ISDIR(version.entry.mode))
		return fs_open_dir(version.dir, version.path);
	return fs_open_file(version.dir, version.path);
}

int version_read_attrs(struct version version, struct bytes *attrs)
{
	AUTO(fd) int fd = open_on_disk(version);

	return fd < 0 ? -1 : attrs_read(fd, attrs);
}

static int64_t hash_file(int fd, struct hash *hash)
{
	char block[65536];
	int64_t size = 0;

	for (;;) {
		long got = fd_read(fd, block, sizeof(block));

		if (got < 0)
			return -1;
		hash_add(hash, block, (size_t)got);
		size += got;
		if ((size_t)got < sizeof(block))
			return size;
	}
}

int64_t version_hash(struct version version, struct hash *hash, struct bytes *attrs)
{
	bool has_attrs = S_ISREG(version.entry.mode) || S_ISDIR(version.entry.mode);
	AUTO(fd) int fd = has_attrs ? open_on_disk(version) : FS_ABSENT;
	AUTO(bytes) struct bytes content = {0};

	if (has_attrs && (fd < 0 || attrs_read(fd, attrs) < 0))
		return -1;
	if (S_ISREG(version.entry.mode) && !version.content)
		return hash_file(fd, hash);
	if (version_read(version, SIZE_MAX, &content) < 0)
		return -1;
	hash_add(hash, bytes_text(&content), content.size);
	return (int64_t)content.size;
}

int version_copy(struct version version, int dir, const char *name)
{
	if (!version.content)
		return copy_entry(version.dir, version.path, dir, name, &version.entry);

	AUTO(fd) int from = open_on_disk(version);

	if (from < 0 ||
	    fs_create(dir, name, bytes_text(version.content), version.content->size, 0600) < 0)
		return -1;

	AUTO(fd) int to = fs_open_file(dir, name);

	return to < 0 ? -1 : copy_metadata(from, to, &version.entry);
}

bool version_is_current(struct version version)
{
	struct entry now;

	if (!could_read(fs_stat(version.dir, version.path, &now), version.path))
		return false;
	return now.inode == version.entry.inode && now.ctime == version.entry.ctime;
}

bool entry_same_type(const struct entry *a, const struct entry *b)
{
	return (a->mode & S_IFMT) == (b->mode & S_IFMT);
}

bool entry_same_version(const struct entry *a, const struct entry *b)
{
	if (!a->mode || !entry_same_type(a, b))
		return entry_same_type(a, b);
	if (a->inode != b->inode)
		return false;
	if (S_ISDIR(a->mode))
		return true;
	return a->mode == b->mode && a->size == b->size && a->mtime == b->mtime;
}

bool entry_is_untouched(const struct entry *then, const struct entry *now)
{
	return entry_same_version(then, now) && then->ctime == now->ctime;
}

bool entry_is_older(const struct entry *entry, int64_t time)
{
	/* Some filesystems round down to whole seconds. */
	return entry->ctime + (entry->ctime % SECOND == 0 ? SECOND : 0) < time;
}

#include "snapshot/item.h"

#include <endian.h>
#include <string.h>

#include "base/fs/attrs.h"
#include "base/path.h"

static int compare_snapshot_items(const void *a, const void *b)
{
	return path_compare(((const struct snapshot_item *)a)->path,
			    ((const struct snapshot_item *)b)->path);
}

const struct snapshot_item *snapshot_items_find(const struct snapshot_items *list, const char *path)
{
	const struct snapshot_item key = {.path = (char *)path};

	if (list->count == 0)
		return NULL;
	return bsearch(&key, list->items, list->count, sizeof(key), compare_snapshot_items);
}

void snapshot_items_cleanup(struct snapshot_items *list)
{
	ARRAY_EACH(item, list) {
		version_cleanup(&item->base);
		version_cleanup(&item->new);
		free(item->path);
		free(item->link);
	}
	free(list->items);
	*list = (struct snapshot_items){0};
}

bool snapshot_item_is_special(uint32_t mode)
{
	return mode && !S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode);
}

static int read_content(struct version *version, struct hash *hash, int fd)
{
	char block[65536];
	long n;

	do {
		n = fd_read(fd, block, sizeof(block));
		if (n < 0)
			return -1;
		hash_add(hash, block, (size_t)n);
		version->size += (uint64_t)n;
	} while (n == sizeof(block));
	return 0;
}

int version_read(struct version *version, int dir, const char *name, uint32_t mode)
{
	AUTO(bytes) struct bytes extra = {0};
	struct hash hash = hash_begin();

	*version = (struct version){.mode = mode, .is_known = true};
	if (S_ISLNK(mode)) {
		if (fs_read_link(dir, name, &extra) < 0)
			return -1;
		hash_add(&hash, extra.data, extra.size);
		version->size = extra.size;
	} else if (S_ISREG(mode) || S_ISDIR(mode)) {
		AUTO(fd) int fd = S_ISREG(mode) ? fs_open_file(dir, name) : fs_open_dir(dir, name);

		if (fd < 0 || attrs_read(fd, &extra) < 0 ||
		    (S_ISREG(mode) && read_content(version, &hash, fd) < 0))
			return -1;
		version_pick_attrs(&version->attrs, &extra, true);
	}
	hash_end(&hash, version->hash);
	return 0;
}

bool version_same_content(const struct version *a, const struct version *b)
{
	return (a->mode & S_IFMT) == (b->mode & S_IFMT) && a->is_known && b->is_known &&
	       (S_ISDIR(a->mode) ||
		(a->size == b->size && memcmp(a->hash, b->hash, HASH_SIZE) == 0));
}

void version_cleanup(struct version *version)
{
	bytes_cleanup(&version->attrs);
	*version = (struct version){0};
}

const char *version_next_attr(const struct bytes *attrs, size_t *at, struct bytes *value)
{
	uint32_t size;

	if (*at >= attrs->size)
		return NULL;

	const char *name = attrs->data + *at;

	*at += strlen(name) + 1;
	memcpy(&size, attrs->data + *at, sizeof(size));
	*value = (struct bytes){attrs->data + *at + sizeof(size), le32toh(size), 0};
	*at += sizeof(size) + value->size;
	return name;
}

void version_add_attr(struct bytes *attrs, const char *name, const struct bytes *value)
{
	uint32_t size = htole32((uint32_t)value->size);

	bytes_add_field(attrs, name);
	bytes_add(attrs, &size, sizeof(size));
	bytes_add(attrs, value->data, value->size);
}

void version_pick_attrs(struct bytes *attrs, const struct bytes *all, bool users)
{
	struct bytes value;
	size_t at = 0;

	for (const char *name; (name = version_next_attr(all, &at, &value));)
		if ((text_after(name, "user.") != NULL) == users)
			version_add_attr(attrs, name, &value);
}

uint32_t version_umask(void)
{
	mode_t mask = umask(0777);

	umask(mask);
	return mask;
}

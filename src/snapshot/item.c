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
		fingerprint_cleanup(&item->base);
		fingerprint_cleanup(&item->new);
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

int fingerprint_take(struct fingerprint *fingerprint, struct version version)
{
	AUTO(bytes) struct bytes attrs = {0};
	struct hash hash = hash_begin();
	int64_t size = version_hash(version, &hash, &attrs);

	if (size < 0)
		return -1;
	*fingerprint = (struct fingerprint){
		.mode = version.entry.mode, .is_known = true, .size = (uint64_t)size};
	attrs_pick(&fingerprint->attrs, &attrs, true);
	hash_end(&hash, fingerprint->hash);
	return 0;
}

bool fingerprint_same_content(const struct fingerprint *a, const struct fingerprint *b)
{
	if ((a->mode & S_IFMT) != (b->mode & S_IFMT) || !a->is_known || !b->is_known)
		return false;
	return S_ISDIR(a->mode) || (a->size == b->size && memcmp(a->hash, b->hash, HASH_SIZE) == 0);
}

void fingerprint_cleanup(struct fingerprint *fingerprint)
{
	bytes_cleanup(&fingerprint->attrs);
	*fingerprint = (struct fingerprint){0};
}

const char *attrs_next(const struct bytes *attrs, size_t *at, struct bytes *value)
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

void attrs_add(struct bytes *attrs, const char *name, const struct bytes *value)
{
	uint32_t size = htole32((uint32_t)value->size);

	bytes_add_field(attrs, name);
	bytes_add(attrs, &size, sizeof(size));
	bytes_add(attrs, value->data, value->size);
}

void attrs_pick(struct bytes *attrs, const struct bytes *all, bool users)
{
	struct bytes value;
	size_t at = 0;

	for (const char *name; (name = attrs_next(all, &at, &value));)
		if ((text_after(name, "user.") != NULL) == users)
			attrs_add(attrs, name, &value);
}

uint32_t snapshot_umask(void)
{
	mode_t mask = umask(0777);

	umask(mask);
	return mask;
}

#include "archive/manifest_check.h"

#include <limits.h>
#include <string.h>

#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "baseline/texts.h"

enum {
	DEPTH_LIMIT =
		TWO_TREES_DEPTH_LIMIT + 1 /* a file in the deepest directory that a review enters */
};

int check_path(const char *path, struct error *err)
{
	size_t depth = 0;

	if (*path == '/')
		return error_refuse(err, "%.300s is an absolute path", path);
	for (const char *name = path;; name++) {
		size_t length = strcspn(name, "/");

		if (length == 2 && text_after(name, ".."))
			return error_refuse(err, "%.300s has \"..\" in its path", path);
		if (length == 0 || (length == 1 && *name == '.'))
			return error_refuse(err, "\"%.300s\" is not a plain path", path);
		if (length > NAME_MAX || ++depth > DEPTH_LIMIT)
			return error_refuse(err, "%.100s... has too long a path", path);
		name += length;
		if (!*name)
			return 0;
	}
}

int check_attr(const char *path, const char *name, struct error *err)
{
	if (text_after(name, "user.overlay.") || text_after(name, "trusted.overlay."))
		return error_refuse(err, "%.300s has the overlay attribute %.300s", path, name);
	if (!text_after(name, "user.") || text_equal(name, "user.") || strlen(name) > NAME_MAX)
		return error_refuse(err,
				    "%.300s has the attribute %.300s, which no change may have",
				    path, name);
	return 0;
}

static int check_sides(const struct snapshot_item *item, struct error *err)
{
	uint32_t base = item->base.mode, new = item->new.mode;

	if (S_ISCHR(new) || S_ISBLK(new))
		return error_refuse(err, "%.300s is a device", item->path);
	if (new && !S_ISREG(new) && !S_ISDIR(new) && !S_ISLNK(new))
		return error_refuse(err, "%.300s is no file, directory or symlink", item->path);
	if (!*item->path && !(S_ISDIR(base) && S_ISDIR(new)))
		return error_refuse(err, "it would replace the workspace itself");

	bool has_a_side = new ? item->new.is_known : base != 0;
	bool has_bad_target = S_ISLNK(new) && (item->new.size == 0 || item->new.size >= PATH_MAX);
	bool may_have_text = S_ISREG(base) && item->base.is_known && item->base.size <= TEXT_LIMIT;

	if (!has_a_side || has_bad_target || (item->has_text && !may_have_text))
		return check_malformed(err);
	return 0;
}

static int check_place(const struct snapshot_items *list, const struct snapshot_item *item,
		       struct error *err)
{
	AUTO(mem) char *dir = path_parent(item->path);

	if (list->count > 1 && path_compare(item[-1].path, item->path) >= 0)
		return error_refuse(err, "its manifest lists %.300s twice, or out of order",
				    item->path);
	if (!*dir)
		return 0;

	const struct snapshot_item *parent = snapshot_items_find(list, dir);

	if (parent && (S_ISDIR(parent->new.mode) || (!item->new.mode &&S_ISDIR(parent->base.mode))))
		return 0;
	if (parent && S_ISLNK(parent->new.mode))
		return error_refuse(err, "%.300s lies behind the symlink %.300s", item->path, dir);
	return error_refuse(err, "%.300s is in no directory of the archive's", item->path);
}

static int check_link(const struct snapshot_items *list, const struct snapshot_item *item,
		      struct error *err)
{
	const struct snapshot_item *first =
		item->link ? snapshot_items_find(list, item->link) : NULL;

	bool is_to_plain_file = first && first != item && !first->link && S_ISREG(first->new.mode);

	if (item->link && !is_to_plain_file)
		return error_refuse(err,
				    "%.300s is a hard link to %.300s, which is no file of the "
				    "archive's",
				    item->path, item->link);
	if (first && (first->new.mode != item->new.mode ||
		      !fingerprint_same_content(&first->new, &item->new) ||
		      !bytes_equal(&first->new.attrs, &item->new.attrs)))
		return check_malformed(err);
	return 0;
}

int check_last_change(const struct snapshot_items *list, struct error *err)
{
	const struct snapshot_item *item = &list->items[list->count - 1];

	if (check_sides(item, err) < 0 || check_place(list, item, err) < 0)
		return -1;
	return check_link(list, item, err);
}

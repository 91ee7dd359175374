#include "changes/content/content.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/path.h"

size_t content_item(const struct changes *changes, const struct git_content *content)
{
	if (content->source.index >= 0)
		return changes_item_of(
			changes, changes_find_repository(changes, (size_t)content->source.index));

	/* All else in a new git directory needs that directory. */
	AUTO(mem) char *head = path_join(content->made.git_dir, "HEAD");
	const struct change *dir = changes_find(changes, content->made.git_dir);

	return (size_t)((dir ? dir : changes_find(changes, head)) - changes->items);
}

const struct git_content *content_of_repository(const struct changes *changes, size_t index)
{
	ARRAY_EACH(content, &changes->contents)
		if ((*content)->source.index == (int)index)
			return *content;
	return NULL;
}

static int compare_path(const void *path, const void *item)
{
	return path_compare(path, ((const struct content_path *)item)->path);
}

const struct content_path *content_find_path(const struct git_content *content, const char *path)
{
	if (content->paths.count == 0)
		return NULL;
	return bsearch(path, content->paths.items, content->paths.count,
		       sizeof(struct content_path), compare_path);
}

const struct content_tip *content_find_tip(const struct git_content *content,
					   const struct ref_change *ref)
{
	return content && ref->tip > 0 ? &content->tips.items[ref->tip - 1] : NULL;
}

enum change_kind revision_file_kind(const struct revision_file *file)
{
	const struct raw_file *raw = &file->raw;

	if (!raw->ids[0] || !raw->ids[1])
		return raw->ids[1] ? CHANGE_ADDED : CHANGE_DELETED;
	if (S_ISLNK(raw->modes[0]) != S_ISLNK(raw->modes[1]))
		return CHANGE_TYPE;
	return text_equal(raw->ids[0], raw->ids[1]) ? CHANGE_MODE : CHANGE_MODIFIED;
}

const char *difference_name(enum content_difference difference)
{
	static const char *const names[DIFFERENCE_COUNT] = {
		[DIFFERENCE_NONE] = "none",
		[DIFFERENCE_FETCHED] = "fetched",
		[DIFFERENCE_EARLIER] = "earlier-version",
		[DIFFERENCE_OTHER_VERSION] = "other-version",
		[DIFFERENCE_NO_CHANGE] = "no-change",
		[DIFFERENCE_STAGED] = "staged",
		[DIFFERENCE_OTHER_REF] = "other-ref",
		[DIFFERENCE_REMOVED] = "removed",
		[DIFFERENCE_IGNORED] = "ignored",
	};

	return names[difference];
}

void content_cleanup(struct git_content *content)
{
	ARRAY_EACH(tip, &content->tips) {
		free(tip->name);
		free(tip->id);
	}
	ARRAY_EACH(path, &content->paths)
		free(path->path);
	free(content->tips.items);
	free(content->revisions.items);
	free(content->parents.items);
	free(content->files.items);
	free(content->paths.items);
	free(content->by_path);
	free(content->made.git_dir);
	free(content->made.common_dir);
	free(content->tree);
	free(content->head);
	free(content->failure);
	strings_cleanup(&content->texts);
}

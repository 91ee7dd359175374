/* Adds up what each tip leads to. */
#include <stdlib.h>

#include "changes/content/reading.h"

/* Each mark is the number of the last tip that reached the revision or path. */
struct tallying {
	size_t *revision_marks, *path_marks, *waiting;
};

static void count(const struct git_content *content, struct content_tip *tip,
		  const struct revision *revision, size_t *path_marks)
{
	size_t mark = (size_t)(tip - content->tips.items) + 1;

	if (revision->kind == REVISION_COMMIT)
		*(revision->is_fetched ? &tip->fetched : &tip->made) += 1;
	for (size_t i = 0; i < revision->file_count; i++) {
		const struct revision_file *file = &content->files.items[revision->first_file + i];

		tip->is_sensitive |= file->sensitive != NULL;
		if (revision->is_fetched)
			continue;
		tip->files += path_marks[file->path] != mark;
		path_marks[file->path] = mark;
		tip->added += file->added;
		tip->removed += file->removed;
	}
}

static void tally(const struct git_content *content, struct content_tip *tip,
		  const struct tallying *tallying)
{
	size_t mark = (size_t)(tip - content->tips.items) + 1, waiting_count = 1;

	tallying->waiting[0] = (size_t)tip->revision;
	tallying->revision_marks[tip->revision] = mark;
	while (waiting_count > 0) {
		const struct revision *revision =
			&content->revisions.items[tallying->waiting[--waiting_count]];

		count(content, tip, revision, tallying->path_marks);
		for (size_t i = 0; i < revision->parent_count; i++) {
			size_t parent = content->parents.items[revision->first_parent + i];

			if (tallying->revision_marks[parent] != mark)
				tallying->waiting[waiting_count++] = parent;
			tallying->revision_marks[parent] = mark;
		}
	}
}

void content_tally_tips(struct git_content *content)
{
	AUTO(mem) size_t *revision_marks = mem_zeroed(content->revisions.count, sizeof(size_t));
	AUTO(mem) size_t *waiting = mem_zeroed(content->revisions.count, sizeof(size_t));
	AUTO(mem) size_t *path_marks = mem_zeroed(content->paths.count, sizeof(size_t));

	ARRAY_EACH(tip, &content->tips)
		if (tip->revision >= 0)
			tally(content, tip,
			      &(struct tallying){revision_marks, path_marks, waiting});
}

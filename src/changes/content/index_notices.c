/* What a new index does to the user, beside bringing files. */
#include <string.h>

#include "base/failure.h"
#include "base/path.h"
#include "changes/content/reading.h"
#include "git/blob.h"
#include "git/history.h"
#include "git/run.h"

enum {
	COMPARED_LIMIT = 64 << 20 /* a larger file is taken to differ */
};

static void add_notice(struct changes *changes, const struct strings *paths, const char *before,
		       const char *after)
{
	struct bytes text = {0};

	if (paths->count == 0)
		return;
	bytes_printf(&text, "%s %s", before, changes_name_of(changes, paths->items[0]));
	if (paths->count > 1)
		bytes_printf(&text, " and %zu more", paths->count - 1);
	bytes_add_text(&text, after);
	strings_take(&changes->notices, text.data);
}

static bool has_other_copy(const struct git_content *content, const char *path, const char *id)
{
	const struct content_path *known = content_find_path(content, path);
	AUTO(bytes) struct bytes file = {0};

	for (size_t i = 0; known && i < known->count; i++)
		if (text_equal(known->files[i]->raw.ids[SIDE_SESSION], id))
			return true;
	return could_read(fs_read(AT_FDCWD, path, COMPARED_LIMIT, &file), path) &&
	       blob_is_of_file(id, &file);
}

static void name_unstaged(struct changes *changes, const struct git_content *content,
			  const struct git_work *work)
{
	AUTO(bytes) struct bytes raw = {0};
	AUTO(strings) struct strings staged = {0};
	AUTO(strings) struct strings lost = {0};
	struct git_call call = {.git_dir = content->source.repository->git_dir, .out = &raw};

	if (work->replaced.count == 0)
		return;
	if (!work->before.tip)
		strings_add_all(&staged, (const char *const *)work->replaced.items);
	else if (git_ask(&call, GIT("diff-index", "--cached", "-z", "--no-renames",
				    work->before.tip, "--")) == 0)
		history_add_versions(&raw, &staged);
	ARRAY_EACH(version, &staged) {
		AUTO(mem) char *id = text_copy_n(*version, strcspn(*version, " "));
		AUTO(mem) char *path = path_join(content->tree, history_version_path(*version));

		if (strings_search(&work->replaced, *version) && !has_other_copy(content, path, id))
			strings_add(&lost, path);
	}
	add_notice(changes, &lost, "what you have staged of",
		   " is replaced, and no file has that version");
}

/* A sparse checkout marks the files that it leaves out. */
static void name_marked(struct changes *changes, const struct git_content *content,
			const struct git_work *work)
{
	AUTO(strings) struct strings present = {0};

	ARRAY_EACH(name, &work->marked) {
		AUTO(mem) char *path = path_join(content->tree, *name);
		const struct change *change = changes_find(changes, path);
		struct entry host;

		if (change ? change->upper.mode
			   : could_read(fs_stat(AT_FDCWD, path, &host), path) && host.mode)
			strings_add(&present, path);
	}
	add_notice(changes, &present, "git will overlook your edits to",
		   " (assume-unchanged or skip-worktree)");
}

void content_add_index_notices(struct changes *changes, const struct git_content *content,
			       const struct git_work *work)
{
	name_unstaged(changes, content, work);
	name_marked(changes, content, work);
}

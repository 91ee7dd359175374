/*
 * Pytest, mypy and ruff each make a directory that tells git to ignore it. The session writes that
 * mark, so it only folds: the directory is still named, and what is sensitive in it stays so.
 */
#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "changes/content/content.h"
#include "changes/internal.h"
#include "git/run.h"

#define SIGNATURE "Signature: 8a477f597d28d172789f06886806bc55"

enum {
	MARK_LIMIT = 4096
};

static bool read_in(const struct changes *changes, const char *dir, const char *name,
		    struct bytes *text)
{
	AUTO(mem) char *path = path_join(dir, name);
	const struct change *change = changes_find(changes, path);

	return change && changes_read_side(changes, change, SIDE_SESSION, MARK_LIMIT, text);
}

static bool ignores_all(struct bytes *rules)
{
	bool has_star = false;
	size_t at = 0;

	for (char *line; (line = bytes_next(rules, &at, '\n'));) {
		if (*line == '!')
			return false;
		has_star |= text_equal(line, "*") || text_equal(line, "*\r");
	}
	return has_star;
}

static bool is_marked(const struct changes *changes, const char *dir)
{
	AUTO(bytes) struct bytes tag = {0};
	AUTO(bytes) struct bytes rules = {0};

	return read_in(changes, dir, "CACHEDIR.TAG", &tag) &&
	       text_after(bytes_text(&tag), SIGNATURE) &&
	       read_in(changes, dir, ".gitignore", &rules) && ignores_all(&rules);
}

static bool is_known_to_git(const struct changes *changes, const struct change *change)
{
	ARRAY_EACH(content, &changes->contents)
		if (content_find_path(*content, change->path))
			return true;
	return change->git != GIT_NONE;
}

/* A tracked directory that the user had deleted may come back with a mark in it. */
static bool is_in_an_index(const struct changes *changes, const char *dir)
{
	AUTO(mem) char *pathspec = text_format(":(literal)%s", changes_name_of(changes, dir));
	AUTO(bytes) struct bytes names = {0};
	struct git_call call = {.work_tree = changes->session->layout.workspace, .out = &names};

	return git_ask(&call, GIT("ls-files", "--", pathspec)) == 0 && names.size > 0;
}

static void classify(const struct changes *changes, struct change *dir)
{
	const struct change *all_end = changes->items + changes->count;
	struct change *end = dir;

	for (; end < all_end && path_below(end->path, dir->path); end++)
		if (is_known_to_git(changes, end))
			return;
	if (is_in_an_index(changes, dir->path))
		return;
	for (struct change *change = dir; change < end; change++) {
		change->is_in_cache = !change->ignored_from;
		change->ignored_from = (uint32_t)strlen(dir->path);
	}
}

void caches_classify(struct changes *changes)
{
	ARRAY_EACH(change, changes)
		if (change->kind == CHANGE_ADDED && S_ISDIR(change->upper.mode) &&
		    !change->ignored_from && changes_in_workspace(changes, change) &&
		    is_marked(changes, change->path))
			classify(changes, change);
}

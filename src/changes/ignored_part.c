#include "changes/ignored_part.h"

#include <string.h>

#include "base/path.h"
#include "changes/content/content.h"
#include "changes/count.h"
#include "changes/dependencies.h"

/* Naming src does not ask for src/__pycache__, but naming that or a file in it does. */
static bool is_named(const struct change *change, const struct strings *named)
{
	ARRAY_EACH(path, named)
		if (strlen(*path) >= change->ignored_from && path_below(change->path, *path))
			return true;
	return false;
}

/* It was added by force, perhaps on another branch. */
static bool is_in_new_commits(const struct changes *changes, const struct change *change)
{
	ARRAY_EACH(content, &changes->contents)
		if (!(*content)->made.git_dir && content_find_path(*content, change->path))
			return true;
	return false;
}

/* A clone in an ignored directory is work, all of it, once the session has written in it. */
static void add_edited_clone(const struct changes *changes, const struct git_content *content,
			     bool *is_work)
{
	const struct change *tree =
		content->made.git_dir ? changes_find(changes, content->tree) : NULL;
	bool is_edited = false;

	if (!tree || !tree->ignored_from)
		return;

	size_t first = (size_t)(tree - changes->items), end = first;

	for (; end < changes->count && path_below(changes->items[end].path, tree->path); end++)
		is_edited |=
			!changes->items[end].ignored_from && changes->items[end].git == GIT_NONE;
	if (is_edited)
		memset(is_work + first, true, end - first);
}

static bool follows_its_entries(const struct changes *changes, size_t item)
{
	const struct change *dir = &changes->items[item];
	bool came = !dir->host.mode && S_ISDIR(dir->upper.mode);
	bool went = !dir->upper.mode && S_ISDIR(dir->host.mode);

	return (came || went) && item + 1 < changes->count && path_below(dir[1].path, dir->path);
}

static void find_work(struct selection *work, const struct strings *named, unsigned needs)
{
	const struct changes *changes = work->changes;
	AUTO(dependencies) struct dependencies dependencies = {0};

	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];
		bool is_ignored = change->ignored_from && !is_named(change, named) &&
				  !is_in_new_commits(changes, change);

		if (is_ignored || follows_its_entries(changes, i))
			work->chosen[i] = false;
	}
	ARRAY_EACH(content, &changes->contents)
		add_edited_clone(changes, *content, work->chosen);
	dependencies_find(&dependencies, changes);
	dependencies_take_needed(&dependencies, needs, work->chosen);
}

static bool has_ignored(const struct selection *selection)
{
	ARRAY_EACH(change, selection->changes)
		if (change->ignored_from && selection_has(selection, change))
			return true;
	return false;
}

static struct selection find_part(const struct selection *selection, const struct strings *named,
				  unsigned needs)
{
	const struct changes *changes = selection->changes;
	struct selection part = selection_new(changes, false);
	const struct change *next_in_part = NULL;

	if (!has_ignored(selection))
		return part;

	AUTO(selection) struct selection work = selection_copy(selection);

	find_work(&work, named ? named : &(struct strings){0}, needs);
	for (size_t i = changes->count; i-- > 0;) {
		const struct change *change = &changes->items[i];
		bool holds_some = next_in_part && path_below(next_in_part->path, change->path);

		if (!selection->chosen[i] || work.chosen[i] ||
		    (follows_its_entries(changes, i) && !holds_some))
			continue;
		part.chosen[i] = true;
		next_in_part = change;
	}
	return part;
}

struct selection ignored_part_of(const struct selection *selection, const struct strings *named)
{
	return find_part(selection, named, NEEDS_ALL);
}

struct selection ignored_part_for_archive(const struct changes *changes)
{
	AUTO(selection) struct selection all = selection_new(changes, true);

	return find_part(&all, NULL, NEEDS_ALL & ~(NEEDS_NEW_NAME | NEEDS_OVERWRITE));
}

void ignored_part_remove(struct selection *selection, const struct selection *part)
{
	for (size_t i = 0; i < selection->changes->count; i++)
		if (part->chosen[i])
			selection->chosen[i] = false;
}

static char *place_of(const struct changes *changes, const struct change *change)
{
	AUTO(mem) char *path = text_copy_n(change->path, change->ignored_from);
	bool is_dir = change->path[change->ignored_from] ||
		      S_ISDIR(change->upper.mode ? change->upper.mode : change->host.mode);

	return text_format("%s%s", changes_name_of(changes, path), is_dir ? "/" : "");
}

void ignored_brief_make(struct ignored_brief *brief, const struct selection *part)
{
	*brief = (struct ignored_brief){.count = has_ignored(part) ? count_selected(part) : 0};
	ARRAY_EACH(change, part->changes) {
		if (!change->ignored_from || !selection_has(part, change))
			continue;

		AUTO(mem) char *place = place_of(part->changes, change);

		if (strings_contain(&brief->places, place))
			continue;
		brief->has_more_places = brief->places.count == IGNORED_NAMED_MOST;
		if (brief->has_more_places)
			return;
		strings_add(&brief->places, place);
	}
}

char *ignored_brief_places(const struct ignored_brief *brief)
{
	AUTO(bytes) struct bytes text = {0};

	ARRAY_EACH(place, &brief->places)
		bytes_printf(&text, "%s%s", text.size ? ", " : "", *place);
	return text_format("%s%s", bytes_text(&text), brief->has_more_places ? " and more" : "");
}

void ignored_brief_cleanup(struct ignored_brief *brief)
{
	strings_cleanup(&brief->places);
}

#include "changes/selection.h"

#include <string.h>

#include "base/advice.h"
#include "base/path.h"
#include "changes/content/content.h"
#include "changes/dependencies.h"
#include "changes/units/file_units.h"
#include "changes/units/unit_kinds.h"
#include "git/repository.h"

struct selection selection_new(const struct changes *changes, bool with_all)
{
	struct selection selection = {
		.changes = changes,
		.chosen = mem_zeroed(changes_item_count(changes), sizeof(bool)),
		.is_split = mem_zeroed(changes->repositories.count, sizeof(bool))};

	memset(selection.chosen, with_all, changes_item_count(changes));
	return selection;
}

struct selection selection_copy(const struct selection *selection)
{
	struct selection copy = selection_new(selection->changes, false);

	memcpy(copy.chosen, selection->chosen, changes_item_count(selection->changes));
	for (size_t i = 0; selection->contents && i < selection->changes->count; i++)
		selection_set_content(&copy, i, selection->contents[i]);
	return copy;
}

void selection_cleanup(struct selection *selection)
{
	free(selection->chosen);
	free(selection->is_split);
	path_set_cleanup(&selection->named);
	free(selection->contents);
	*selection = (struct selection){0};
}

const struct bytes *selection_content(const struct selection *selection,
				      const struct change *change)
{
	return selection->contents ? selection->contents[change - selection->changes->items] : NULL;
}

void selection_set_content(struct selection *selection, size_t change, const struct bytes *content)
{
	if (!selection->contents)
		selection->contents = mem_zeroed(selection->changes->count, sizeof(struct bytes *));
	selection->contents[change] = content;
}

size_t selection_count(const struct selection *selection)
{
	size_t count = 0;

	for (size_t i = 0; i < changes_item_count(selection->changes); i++)
		count += selection->chosen[i] ? changes_item_weight(selection->changes, i) : 0;
	return count;
}

bool selection_is_everything(const struct selection *selection)
{
	return !selection->contents &&
	       !memchr(selection->chosen, false, changes_item_count(selection->changes));
}

/* The paths that were asked for, and which of them cover something. */
struct named_paths {
	struct path_set set;
	bool *covers;
};

static void named_paths_cleanup(struct named_paths *naming)
{
	path_set_cleanup(&naming->set);
	free(naming->covers);
}

/* Gives whether path lies at or below any. Those further above may need their mark too. */
static bool note_named(struct named_paths *naming, const char *path)
{
	ptrdiff_t innermost = path_set_covering(&naming->set, path);

	for (ptrdiff_t at = innermost; at >= 0 && !naming->covers[at];) {
		AUTO(mem) char *parent = path_parent(naming->set.paths.items[at]);

		naming->covers[at] = true;
		at = path_set_covering(&naming->set, parent);
	}
	return innermost >= 0;
}

static bool note_change(struct named_paths *naming, const struct change *change)
{
	AUTO(mem) char *unit = change->unit_kind ? file_unit_path(change) : NULL;
	bool is_named = note_named(naming, change->path);

	return (unit && note_named(naming, unit)) || is_named;
}

static void choose_repository(struct selection *selection,
			      const struct repository_change *repository,
			      struct named_paths *naming)
{
	const struct changes *changes = selection->changes;
	size_t item = changes_item_of(changes, repository), named = 0;

	ARRAY_EACH(ref, &repository->refs)
		named += note_named(naming, ref->path);
	ARRAY_EACH(pack, &repository->packs)
		named += note_named(naming, pack->path);
	selection->chosen[item] |= named > 0;
	ARRAY_EACH(change, changes)
		if (change->repository == (int)repository->index &&
		    selection_has(selection, change))
			selection->chosen[item] = true;
	selection->is_split[item - changes->count] = naming->set.paths.count > 0 &&
						     selection->chosen[item] &&
						     named < changes_item_weight(changes, item);
}

void selection_take_paths(struct selection *selection, const struct strings *paths,
			  struct strings *unchanged)
{
	const struct changes *changes = selection->changes;
	AUTO(named_paths)
	struct named_paths naming = {path_set_of(paths),
				     mem_zeroed(paths->count + 1, sizeof(bool))};

	for (size_t i = 0; paths->count > 0 && i < changes->count; i++)
		selection->chosen[i] |= note_change(&naming, &changes->items[i]);
	ARRAY_EACH(repository, &changes->repositories)
		choose_repository(selection, repository, &naming);
	ARRAY_EACH(path, paths)
		if (!naming.covers[path_set_covering(&naming.set, *path)])
			strings_add(unchanged, *path);
}

const char *selection_try_paths(struct selection *selection, const struct strings *paths)
{
	AUTO(strings) struct strings unchanged = {0};

	selection_take_paths(selection, paths, &unchanged);
	ARRAY_EACH(path, paths)
		if (unchanged.count > 0 && text_equal(*path, unchanged.items[0]))
			return *path;
	return NULL;
}

static int explain_unchanged(const struct changes *changes, const char *path, struct error *err)
{
	(void)error_set(err, "session %s did not change %s", changes->session->name,
			changes_name_of(changes, path));
	return error_advise(err, "see what it changed:", "status", changes->session->name, NULL);
}

int selection_add_paths(struct selection *selection, const struct strings *paths, struct error *err)
{
	const char *unchanged = selection_try_paths(selection, paths);

	return unchanged ? explain_unchanged(selection->changes, unchanged, err) : 0;
}

bool selection_has_content(const struct selection *selection, const struct git_content *content,
			   const char *path)
{
	return path_set_covering(&selection->named, path) >= 0 ||
	       selection->chosen[content_item(selection->changes, content)];
}

static struct path_set paths_in_content(const struct changes *changes)
{
	AUTO(strings) struct strings paths = {0};

	ARRAY_EACH(content, &changes->contents)
		ARRAY_EACH(path, &(*content)->paths)
			strings_add(&paths, path->path);
	return path_set_of(&paths);
}

int selection_show_paths(struct selection *selection, const struct strings *paths,
			 struct error *err)
{
	if (paths->count == 0)
		return 0;

	AUTO(path_set) struct path_set in_content = paths_in_content(selection->changes);
	AUTO(strings) struct strings unchanged = {0};

	path_set_cleanup(&selection->named);
	selection->named = path_set_of(paths);
	selection_take_paths(selection, paths, &unchanged);
	ARRAY_EACH(path, &unchanged)
		if (!path_set_reaches_into(&in_content, *path))
			return explain_unchanged(selection->changes, *path, err);
	selection_add_renames(selection);
	return 0;
}

/* Only a file that came or went can be half of a rename, and looking for renames reads files. */
static bool may_split_rename(const struct selection *selection)
{
	ARRAY_EACH(change, selection->changes)
		if (selection_has(selection, change) && (!change->host.mode || !change->upper.mode))
			return true;
	return false;
}

void selection_add_renames(struct selection *selection)
{
	AUTO(dependencies) struct dependencies dependencies = {0};

	if (!may_split_rename(selection))
		return;
	dependencies_find(&dependencies, selection->changes);
	dependencies_take_needed(&dependencies,
				 SHOWN_AS_RENAME | SHOWN_AS_RENAMED_DIRECTORY |
					 SHOWN_AS_OVERWRITING_RENAME,
				 selection->chosen);
}

static void invert(struct selection *selection)
{
	for (size_t i = 0; i < changes_item_count(selection->changes); i++)
		selection->chosen[i] = !selection->chosen[i];
}

/* The rule is about what is kept, which is the opposite of what is discarded. */
void selection_add_old_names(struct selection *selection)
{
	AUTO(dependencies) struct dependencies dependencies = {0};

	dependencies_find(&dependencies, selection->changes);
	invert(selection);
	dependencies_leave_dependent(&dependencies, NEEDS_NEW_NAME | NEEDS_OVERWRITE,
				     selection->chosen);
	invert(selection);
}

static int check_repository(const struct selection *selection,
			    const struct repository_change *repository, struct error *err)
{
	const struct changes *changes = selection->changes;
	const struct session *session = changes->session;
	size_t first = repository_first(session, repository->index);
	bool is_split = selection->is_split[repository - changes->repositories.items];

	ARRAY_EACH(change, changes)
		is_split |= change->repository == (int)repository->index &&
			    !selection_has(selection, change);
	ARRAY_EACH(sibling, &changes->repositories)
		is_split |= repository_first(session, sibling->index) == first &&
			    !selection_has_repository(selection, sibling);
	if (!is_split || !selection_has_repository(selection, repository))
		return 0;
	(void)error_set(err, "git's refs, HEAD and index only go together");
	return error_hint(err, "name the whole git directory: %s",
			  changes_name_of(changes, session->repositories.items[first].common_dir));
}

static int check_unit(const struct selection *selection, const struct change *change,
		      struct error *err)
{
	const struct changes *changes = selection->changes;
	const struct change *next = file_unit_next(changes, change);

	if (!next || selection_has(selection, next) == selection_has(selection, change))
		return 0;

	AUTO(mem) char *path = file_unit_path(change);

	(void)error_set(err, "the files of a %s only go together",
			unit_kind_at(change->unit_kind)->what);
	return error_hint(err, "name it as a whole: %s", changes_name_of(changes, path));
}

int selection_check_whole(const struct selection *selection, struct error *err)
{
	const struct changes *changes = selection->changes;
	ARRAY_EACH(repository, &changes->repositories)
		if (check_repository(selection, repository, err) < 0)
			return -1;
	ARRAY_EACH(change, changes)
		if (change->unit_kind && check_unit(selection, change, err) < 0)
			return -1;
	return 0;
}

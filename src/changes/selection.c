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
	strings_cleanup(&selection->named);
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

static bool is_named_by(const struct change *change, const char *path)
{
	const char *rest = text_after(change->path, path);
	bool names_its_unit = change->unit_kind && rest == change->path + change->unit_length;

	return names_its_unit || path_below(change->path, path);
}

static bool is_below_any(const char *path, const struct strings *paths)
{
	ARRAY_EACH(named, paths)
		if (path_below(path, *named))
			return true;
	return false;
}

static size_t count_named(const struct repository_change *repository, const struct strings *paths)
{
	size_t count = 0;

	ARRAY_EACH(ref, &repository->refs)
		count += is_below_any(ref->path, paths);
	ARRAY_EACH(pack, &repository->packs)
		count += is_below_any(pack->path, paths);
	return count;
}

static void choose_repository(struct selection *selection,
			      const struct repository_change *repository,
			      const struct strings *paths)
{
	const struct changes *changes = selection->changes;
	size_t item = changes_item_of(changes, repository), named = count_named(repository, paths);

	selection->chosen[item] |= named > 0;
	ARRAY_EACH(change, changes)
		if (change->repository == (int)repository->index &&
		    selection_has(selection, change))
			selection->chosen[item] = true;
	selection->is_split[item - changes->count] = paths->count > 0 && selection->chosen[item] &&
						     named < changes_item_weight(changes, item);
}

const char *selection_try_paths(struct selection *selection, const struct strings *paths)
{
	const struct changes *changes = selection->changes;

	ARRAY_EACH(path, paths) {
		bool found = false;

		for (size_t i = 0; i < changes->count; i++)
			if (is_named_by(&changes->items[i], *path))
				selection->chosen[i] = found = true;
		ARRAY_EACH(repository, &changes->repositories)
			found |= count_named(repository,
					     &(struct strings){.items = path, .count = 1}) > 0;
		if (!found)
			return *path;
	}
	ARRAY_EACH(repository, &changes->repositories)
		choose_repository(selection, repository, paths);
	return NULL;
}

int selection_add_paths(struct selection *selection, const struct strings *paths, struct error *err)
{
	const struct changes *changes = selection->changes;
	const char *unchanged = selection_try_paths(selection, paths);

	if (!unchanged)
		return 0;
	(void)error_set(err, "session %s did not change %s", changes->session->name,
			changes_name_of(changes, unchanged));
	return error_advise(err, "see what it changed:", "status", changes->session->name, NULL);
}

bool selection_has_content(const struct selection *selection, const struct git_content *content,
			   const char *path)
{
	return is_below_any(path, &selection->named) ||
	       selection->chosen[content_item(selection->changes, content)];
}

static bool is_in_content(const struct changes *changes, const char *named)
{
	ARRAY_EACH(content, &changes->contents)
		ARRAY_EACH(path, &(*content)->paths)
			if (path_below(path->path, named))
				return true;
	return false;
}

int selection_show_paths(struct selection *selection, const struct strings *paths,
			 struct error *err)
{
	ARRAY_EACH(path, paths) {
		const struct strings one = {.items = path, .count = 1};

		strings_add(&selection->named, *path);
		if (selection_add_paths(selection, &one, err) < 0 &&
		    !is_in_content(selection->changes, *path))
			return -1;
	}
	if (paths->count > 0)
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

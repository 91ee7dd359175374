#include "changes/selection.h"

#include "base/advice.h"
#include "base/path.h"
#include "changes/dependencies.h"
#include "changes/units/file_units.h"
#include "changes/units/unit_kinds.h"

static bool is_named_by(const struct change *change, const char *path)
{
	const char *rest = text_after(change->path, path);
	bool names_its_unit = change->unit_kind && rest == change->path + change->unit_length;

	return names_its_unit || path_below(change->path, path);
}

const char *selection_try_paths(struct changes *changes, const struct strings *paths)
{
	ARRAY_EACH(change, changes)
		change->selected = false;
	ARRAY_EACH(path, paths) {
		bool found = false;

		ARRAY_EACH(change, changes)
			if (is_named_by(change, *path))
				change->selected = found = true;
		if (!found)
			return *path;
	}
	return NULL;
}

int selection_by_paths(struct changes *changes, const struct strings *paths, struct error *err)
{
	const char *unchanged = selection_try_paths(changes, paths);

	if (!unchanged)
		return 0;
	(void)error_set(err, "session %s did not change %s", changes->session->name,
			changes_name_of(changes, unchanged));
	return error_advise(err, "see what it changed:", "status", changes->session->name, NULL);
}

bool *selection_as_flags(const struct changes *changes)
{
	bool *flags = mem_zeroed(changes->count, sizeof(bool));

	for (size_t i = 0; i < changes->count; i++)
		flags[i] = changes->items[i].selected;
	return flags;
}

/* Only a file that came or went can be half of a rename, and looking for renames reads files. */
static bool may_split_rename(const struct changes *changes)
{
	ARRAY_EACH(change, changes)
		if (change->selected && (!change->host.mode || !change->upper.mode))
			return true;
	return false;
}

void selection_add_renames(struct changes *changes)
{
	if (!may_split_rename(changes))
		return;

	AUTO(dependencies) struct dependencies dependencies = {0};
	AUTO(mem) bool *shown = selection_as_flags(changes);

	dependencies_find(&dependencies, changes);
	dependencies_take_needed(&dependencies, SHOWN_AS_RENAME | SHOWN_AS_RENAMED_DIRECTORY,
				 shown);
	for (size_t i = 0; i < changes->count; i++)
		changes->items[i].selected = shown[i];
}

void selection_add_old_names(struct changes *changes)
{

	AUTO(dependencies) struct dependencies dependencies = {0};
	AUTO(mem) bool *stays = mem_zeroed(changes->count, sizeof(bool));

	for (size_t i = 0; i < changes->count; i++)
		stays[i] = !changes->items[i].selected;
	dependencies_find(&dependencies, changes);
	dependencies_leave_dependent(&dependencies, NEEDS_NEW_NAME | NEEDS_OVERWRITE, stays);
	for (size_t i = 0; i < changes->count; i++)
		changes->items[i].selected = !stays[i];
}

static int check_repository(const struct changes *changes, int index, struct error *err)
{
	const struct repository *repository = &changes->session->repositories.items[index];
	bool taken = false, left = false;

	ARRAY_EACH(change, changes) {
		taken |= change->repository == index && change->selected;
		left |= change->repository == index && !change->selected;
	}
	if (!taken || !left)
		return 0;
	(void)error_set(err, "git's refs, HEAD and index only go together");
	return error_hint(err, "name the whole git directory: %s",
			  changes_name_of(changes, repository->common_dir));
}

static int check_unit(const struct changes *changes, const struct change *change, struct error *err)
{
	const struct change *next = file_unit_next(changes, change);

	if (!next || next->selected == change->selected)
		return 0;

	AUTO(mem) char *path = file_unit_path(change);

	(void)error_set(err, "the files of a %s only go together",
			unit_kind_at(change->unit_kind)->what);
	return error_hint(err, "name it as a whole: %s", changes_name_of(changes, path));
}

int selection_check_whole(const struct changes *changes, struct error *err)
{
	for (int i = 0; i < (int)changes->session->repositories.count; i++)
		if (check_repository(changes, i, err) < 0)
			return -1;
	ARRAY_EACH(change, changes)
		if (change->unit_kind && check_unit(changes, change, err) < 0)
			return -1;
	return 0;
}

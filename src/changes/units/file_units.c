#include "changes/units/file_units.h"

#include <string.h>

#include "base/failure.h"
#include "base/path.h"
#include "changes/units/unit_kinds.h"

/* The paths that start with a unit's lie side by side, but others may be among its members. */
static struct change *find_member(const struct changes *changes, const struct change *change,
				  long step)
{
	for (long i = change - changes->items + step; i >= 0 && i < (long)changes->count;
	     i += step) {
		struct change *other = &changes->items[i];

		if (strncmp(other->path, change->path, change->unit_length) != 0)
			return NULL;
		if (other->unit_length == change->unit_length)
			return other;
	}
	return NULL;
}

bool file_unit_starts_at(const struct changes *changes, const struct change *change)
{
	return change->unit_length > 0 && !find_member(changes, change, -1);
}

struct change *file_unit_next(const struct changes *changes, const struct change *change)
{
	return find_member(changes, change, 1);
}

char *file_unit_path(const struct change *change)
{
	return text_copy_n(change->path, change->unit_length);
}

void file_unit_list_own(const struct changes *changes, const struct change *first,
			struct strings *paths)
{
	const struct unit_kind *kind = unit_kind_at(first->unit_kind);
	const char *root = changes->session->layout.layers.items[first->layer].root;
	int upper = changes_root(changes, first->layer, SIDE_SESSION);
	struct entry entry;

	for (size_t i = 0; kind && i < UNIT_SUFFIXES && kind->suffixes[i]; i++) {
		AUTO(mem)
		char *path = text_format("%.*s%s", (int)first->unit_length, first->path,
					 kind->suffixes[i]);

		if (could_read(fs_stat(upper, path_below(path, root), &entry), path) &&
		    S_ISREG(entry.mode))
			strings_add(paths, path);
	}
}

char *file_unit_explain(const struct changes *changes, const struct change *first)
{
	AUTO(mem) char *path = file_unit_path(first);
	const char *name = changes_name_of(changes, path);

	if (first->hold == HOLD_PLACE_TAKEN)
		return text_format("%s stays in the session: its place on the host is taken, or "
				   "cannot be written to",
				   name);
	if (first->hold == HOLD_IGNORED_DIRECTORY && text_equal(first->path, path) &&
	    !first->host.mode)
		return text_format(
			"%s is not written: git ignores it, and the session has only its "
			"changes to one that is not here",
			name);
	if (first->hold == HOLD_IGNORED_DIRECTORY)
		return text_format("%s stays as the host has it, since both sides changed it and "
				   "git ignores it",
				   name);
	return text_format("the %s %s stays as the host has it: %s",
			   unit_kind_at(first->unit_kind)->what, name,
			   first->hold == HOLD_OPEN ? "a program on the host has it open"
						    : "both sides changed it");
}

/* An undo takes a unit of files back whole, or not at all. */
#include <string.h>

#include "base/failure.h"
#include "base/fs/open_files.h"
#include "changes/units/file_units.h"
#include "changes/units/unit_kinds.h"
#include "commit/undo/undo.h"

/* The units are found anew, since a journal need not say which its steps belong to. */
static void mark_units(struct undo *undo, int layer)
{
	struct changes *changes = &undo->changes;
	AUTO(unit_finder)
	struct unit_finder finder = {.root = changes->session->layout.layers.items[layer].root,
				     .host = changes_root(changes, layer, SIDE_HOST),
				     .upper = changes_root(changes, layer, SIDE_SESSION)};

	ARRAY_EACH(change, changes) {
		if (change->layer != layer || change->git != GIT_NONE)
			continue;

		const struct step *step = undo_step_of(undo, change);
		struct unit_place place = unit_find(&finder, change->path, &step->old, &step->new);

		/* Such a file is made again from the others, whichever version stays. */
		if (place.kind && change->conflict && unit_is_derived(place, change->path)) {
			change->conflict = CONFLICT_NONE;
			change->hold = HOLD_CACHE;
			continue;
		}
		change->unit_kind = (uint8_t)unit_kind_number(place.kind);
		change->unit_length = (uint32_t)place.length;
	}
}

/*
 * Judges the members that the commit did not write, such as a log. A unit that is a directory needs
 * no such look: any real change to it also writes a file that the commit wrote.
 */
static enum conflict judge_unwritten(const struct undo *undo, const struct change *first)
{
	struct unit_place place = {unit_kind_at(first->unit_kind), first->unit_length};
	enum conflict conflict = CONFLICT_NONE;
	struct entry host;

	for (size_t i = 0; i < UNIT_SUFFIXES && place.kind->suffixes[i]; i++) {
		AUTO(mem)
		char *path = text_format("%.*s%s", (int)place.length, first->path,
					 place.kind->suffixes[i]);

		if (!could_read(fs_stat(AT_FDCWD, path, &host), path))
			continue;
		if (open_files_include(AT_FDCWD, path, OPEN_AT_ALL))
			return CONFLICT_OPEN;

		bool is_unwritten =
			!changes_find(&undo->changes, path) && !unit_is_derived(place, path);

		if (is_unwritten && host.size > 0 && !entry_is_older(&host, undo->commit.began))
			conflict = CONFLICT_UNIT;
	}
	return conflict;
}

static void judge(struct undo *undo, struct change *first)
{
	struct changes *changes = &undo->changes;
	bool was_changed = false, is_new_output = false, is_anywhere = false;

	for (const struct change *part = first; part; part = file_unit_next(changes, part)) {
		const struct step *step = undo_step_of(undo, part);

		was_changed |= part->conflict != CONFLICT_NONE;
		is_anywhere |= part->host.mode != 0;
		if (strlen(part->path) == first->unit_length)
			is_new_output = !step->old.mode && (step->flags & STEP_IGNORED);
	}

	enum conflict conflict = judge_unwritten(undo, first);
	const struct change *top = strlen(first->path) == first->unit_length ? first : NULL;
	bool was_added_and_deleted = !is_anywhere && top && !top->upper.mode;

	if (!conflict && (!was_changed || was_added_and_deleted))
		return;

	bool just_stays = is_new_output && (was_changed || conflict == CONFLICT_UNIT);

	for (struct change *part = first; part; part = file_unit_next(changes, part)) {
		part->hold = conflict == CONFLICT_OPEN ? HOLD_OPEN : HOLD_BOTH_CHANGED;
		part->conflict = conflict ? conflict : CONFLICT_UNIT;
		if (just_stays)
			part->conflict = CONFLICT_NONE;
	}
}

void undo_judge_units(struct undo *undo)
{
	struct changes *changes = &undo->changes;

	for (int layer = 0; layer < (int)changes->session->layout.layers.count; layer++)
		if (changes_root(changes, layer, SIDE_SESSION) >= 0)
			mark_units(undo, layer);
	ARRAY_EACH(change, changes)
		if (change->unit_kind && file_unit_starts_at(changes, change))
			judge(undo, change);
}

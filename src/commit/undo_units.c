#include "commit/undo_units.h"

#include <string.h>

#include "base/open_files.h"
#include "changes/baseline.h"
#include "changes/unit_kinds.h"

struct member {
	const struct step *step;
	struct unit_place place;
};

struct members {
	struct member *items;
	size_t count, capacity;
};

static void members_cleanup(struct members *members)
{
	free(members->items);
}

/* The units are found anew, since a journal need not say which its steps belong to. */
static void find_members(const struct transaction *commit, int layer, struct members *members)
{
	const char *root = commit->session->layout.layers.items[layer].root;
	AUTO(fd) int host = fs_open_dir(AT_FDCWD, root);
	AUTO(fd) int upper = session_open_layer(commit->session, (size_t)layer, "upper");
	AUTO(unit_finder) struct unit_finder finder = {.root = root, .host = host, .upper = upper};

	ARRAY_EACH(step, &commit->steps) {
		if (step->layer != layer || (step->flags & (STEP_FOREVER | STEP_LOCK)))
			continue;

		struct unit_place place = unit_find(&finder, step->path, &step->old, &step->new);

		if (place.kind)
			*ARRAY_PUSH(members) = (struct member){step, place};
	}
}

static int compare_units(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	if (a->place.length != b->place.length)
		return a->place.length < b->place.length ? -1 : 1;
	return strncmp(a->step->path, b->step->path, a->place.length);
}

static bool has_step(const struct members *unit, const char *path)
{
	ARRAY_EACH(member, unit)
		if (text_equal(member->step->path, path))
			return true;
	return false;
}

static int refuse_open(const struct member *member, struct error *err)
{
	(void)error_refuse(err, "nothing was undone: a program on the host has the %s %.*s open",
			   member->place.kind->what, (int)member->place.length, member->step->path);
	return error_hint(err, "end that program, and undo again");
}

/*
 * Gives 1 if a file that the commit did not write has been written since, as a log is. Any real
 * change to a unit that is a directory also writes a file that the commit wrote.
 */
static int check_company(const struct transaction *commit, const struct members *unit,
			 struct error *err)
{
	const struct member *first = unit->items;
	const char *const *suffixes = first->place.kind->suffixes;
	bool has_news = false;
	struct entry host;

	for (size_t i = 0; i < UNIT_SUFFIXES && suffixes[i]; i++) {
		AUTO(mem)
		char *path = text_format("%.*s%s", (int)first->place.length, first->step->path,
					 suffixes[i]);

		if (fs_stat(AT_FDCWD, path, &host) < 0)
			return error_errno(err, "cannot look at %s", path);
		if (open_files_include(AT_FDCWD, path, OPEN_AT_ALL))
			return refuse_open(first, err);
		has_news |= host.size > 0 && !has_step(unit, path) &&
			    !unit_is_derived(first->place, path) &&
			    !entry_is_older(&host, commit->began);
	}
	return has_news;
}

static int align(const struct transaction *commit, const struct members *unit, uint8_t *states,
		 struct error *err)
{
	bool was_changed = false, is_new_output = false;

	ARRAY_EACH(member, unit) {
		const struct step *step = member->step;
		uint8_t *state = &states[step - commit->steps.items];

		if (!unit_is_derived(member->place, step->path))
			was_changed |= *state != STATE_AS_COMMITTED;
		else if (*state == STATE_TOUCHED)
			*state = STATE_LEFT;
		if (strlen(step->path) == member->place.length)
			is_new_output = !step->old.mode && (step->flags & STEP_IGNORED);
	}

	int has_news = was_changed && is_new_output ? 0 : check_company(commit, unit, err);

	if (has_news < 0)
		return -1;
	ARRAY_EACH(member, unit)
		if (was_changed || has_news)
			states[member->step - commit->steps.items] =
				is_new_output ? STATE_LEFT : STATE_TOUCHED;
	return 0;
}

int undo_units_align(const struct transaction *commit, uint8_t *states, struct error *err)
{
	AUTO(members) struct members all = {0};

	for (int layer = 0; layer < (int)commit->session->layout.layers.count; layer++)
		find_members(commit, layer, &all);
	mem_sort(all.items, all.count, sizeof(*all.items), compare_units);
	for (size_t first = 0, end = 0; first < all.count; first = end) {
		while (end < all.count && compare_units(&all.items[first], &all.items[end]) == 0)
			end++;
		if (align(commit,
			  &(struct members){.items = all.items + first, .count = end - first},
			  states, err) < 0)
			return -1;
	}
	return 0;
}

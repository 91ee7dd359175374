#include "review/tui/choices.h"

#include <string.h>

#include "base/advice.h"

void choices_begin(struct choices *choices, const struct changes *changes)
{
	*choices = (struct choices){.digest = text_copy(changes->digest),
				    .count = changes_item_count(changes),
				    .taken = mem_zeroed(changes_item_count(changes), sizeof(bool))};
	memset(choices->taken, true, choices->count);
}

struct split_file *choices_find_split(const struct choices *choices, size_t change)
{
	ARRAY_EACH(split, &choices->splits)
		if (split->change == change)
			return split;
	return NULL;
}

static void release(struct split_file *split)
{
	strings_cleanup(&split->taken);
	bytes_cleanup(&split->content);
}

void choices_set(struct choices *choices, size_t change, bool take)
{
	struct split_file *split = choices_find_split(choices, change);

	choices->taken[change] = take;
	if (!split)
		return;
	release(split);
	*split = choices->splits.items[--choices->splits.count];
}

size_t choices_count_taken(const struct choices *choices, size_t change,
			   const struct strings *names, struct edit_range range)
{
	const struct split_file *split = choices_find_split(choices, change);
	size_t count = 0;

	if (!split)
		return choices->taken[change] ? range.end - range.first : 0;
	for (size_t i = range.first; i < range.end; i++)
		count += strings_search(&split->taken, names->items[i]);
	return count;
}

void choices_take_only(struct choices *choices, size_t change, const struct strings *names,
		       const struct strings *wanted)
{
	struct strings taken = {0};

	ARRAY_EACH(name, names)
		if (strings_search(wanted, *name))
			strings_add(&taken, *name);
	strings_sort(&taken);
	choices_set(choices, change, taken.count > 0);
	if (taken.count == 0 || taken.count == names->count)
		strings_cleanup(&taken);
	else
		*ARRAY_PUSH(&choices->splits) =
			(struct split_file){.change = change, .taken = taken};
}

void choices_set_edits(struct choices *choices, size_t change, const struct strings *names,
		       struct edit_range range, bool take)
{
	AUTO(strings) struct strings wanted = {0};

	for (size_t i = 0; i < names->count; i++) {
		bool was_taken =
			choices_count_taken(choices, change, names, (struct edit_range){i, i + 1});

		if (i >= range.first && i < range.end ? take : was_taken)
			strings_add(&wanted, names->items[i]);
	}
	strings_sort(&wanted);
	choices_take_only(choices, change, names, &wanted);
}

bool choices_can_split(const struct delta *delta, const struct comparison *comparison)
{
	const struct change *change = delta->change;
	bool is_edit = delta->old == delta->new &&S_ISREG(change->host.mode) &&
		       S_ISREG(change->upper.mode);

	return is_edit && comparison->form == FORM_TEXT && !comparison->encoding && !change->blobs;
}

static int refuse_stale(const struct changes *changes, struct error *err)
{
	(void)error_refuse(
		err, "nothing was committed: the changes are no longer those that you reviewed");
	return error_advise(err, "look again:", "review", changes->session->name, NULL);
}

int choices_check(const struct choices *choices, const struct changes *changes, struct error *err)
{
	bool are_same = text_equal(choices->digest, changes->digest) &&
			choices->count == changes_item_count(changes);

	return are_same ? 0 : refuse_stale(changes, err);
}

static int compose(struct split_file *split, const struct changes *changes, struct error *err)
{
	AUTO(comparison) struct comparison comparison = {0};
	AUTO(edits) struct edits edits = {0};
	AUTO(strings) struct strings names = {0};
	struct delta delta = delta_of(&changes->items[split->change]);
	size_t found = 0;

	if (comparison_make(&comparison, changes, &delta, READING_LIMIT, err) < 0)
		return -1;
	edits_of_hunks(&edits, &comparison.hunks);
	edits_name(&edits, &comparison.before, &comparison.after, &names);

	AUTO(mem) bool *taken = mem_zeroed(edits.count + 1, sizeof(bool));

	for (size_t i = 0; i < edits.count; i++) {
		taken[i] = strings_search(&split->taken, names.items[i]);
		found += taken[i];
	}
	if (found != split->taken.count)
		return refuse_stale(changes, err);
	bytes_truncate(&split->content, 0);
	edits_apply(&edits, &comparison.before, &comparison.after, taken, &split->content);
	return 0;
}

int choices_apply(struct choices *choices, struct selection *selection, struct error *err)
{
	const struct changes *changes = selection->changes;

	if (choices_check(choices, changes, err) < 0)
		return -1;
	memcpy(selection->chosen, choices->taken, choices->count);
	ARRAY_EACH(split, &choices->splits) {
		if (compose(split, changes, err) < 0)
			return -1;
		selection_set_content(selection, split->change, &split->content);
	}
	return 0;
}

void choices_cleanup(struct choices *choices)
{
	ARRAY_EACH(split, &choices->splits)
		release(split);
	free(choices->splits.items);
	free(choices->taken);
	free(choices->digest);
	*choices = (struct choices){0};
}

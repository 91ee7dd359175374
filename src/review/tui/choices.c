#include "review/tui/choices.h"

#include <string.h>

#include "base/advice.h"
#include "review/diff/comparison.h"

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
	free(split->taken);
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

bool choices_has_hunk(const struct choices *choices, size_t change, size_t hunk)
{
	const struct split_file *split = choices_find_split(choices, change);

	return split ? hunk < split->hunk_count && split->taken[hunk] : choices->taken[change];
}

void choices_set_hunk(struct choices *choices, size_t change, size_t hunk, size_t hunk_count,
		      bool take)
{
	bool *taken = mem_zeroed(hunk_count, sizeof(bool));
	size_t agreeing = 0;

	for (size_t i = 0; i < hunk_count; i++) {
		taken[i] = i == hunk ? take : choices_has_hunk(choices, change, i);
		agreeing += taken[i] == take;
	}
	choices_set(choices, change, take || agreeing < hunk_count);
	if (agreeing == hunk_count)
		free(taken);
	else
		*ARRAY_PUSH(&choices->splits) = (struct split_file){
			.change = change, .taken = taken, .hunk_count = hunk_count};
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
	struct delta delta = delta_of(&changes->items[split->change]);

	if (comparison_make(&comparison, changes, &delta, READING_LIMIT, err) < 0)
		return -1;
	if (comparison.hunks.count != split->hunk_count)
		return refuse_stale(changes, err);
	bytes_truncate(&split->content, 0);
	hunks_apply(&comparison.hunks, &comparison.before, split->taken, &split->content);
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

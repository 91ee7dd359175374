#include "changes/count.h"

#include "base/path.h"

bool count_is_history(const struct changes *changes, const struct change *change)
{
	if (change->sensitive || change->git != GIT_NOTE)
		return change->repository >= 0 && !change->sensitive;
	/* COMMIT_EDITMSG and its like are not worth a choice of their own. */
	ARRAY_EACH(repository, &changes->session->repositories)
		if (path_below(change->path, repository->common_dir))
			return true;
	return false;
}

bool count_has_delta(const struct deltas *deltas, const struct delta *delta)
{
	if (count_is_history(deltas->changes, delta->change))
		return false;
	if (!delta_is_rename(delta) || !delta_is_dir(delta))
		return !delta_is_implied(deltas, delta);

	/* A directory that moved with its entries is implied by them too. */
	struct delta departure = delta_of(delta->old), arrival = delta_of(delta->new);

	return !delta_is_implied(deltas, &departure) || !delta_is_implied(deltas, &arrival);
}

static bool has_history(const struct changes *changes, const bool *chosen)
{
	for (size_t item = 0; item < changes_item_count(changes); item++)
		if (chosen[item] &&
		    (item >= changes->count || count_is_history(changes, &changes->items[item])))
			return true;
	return false;
}

size_t count_among(const struct deltas *deltas, const bool *chosen)
{
	const struct change *first = deltas->changes->items;
	size_t count = has_history(deltas->changes, chosen);

	ARRAY_EACH(delta, deltas) {
		bool is_chosen =
			chosen[delta->change - first] || (delta->old && chosen[delta->old - first]);

		count += is_chosen && count_has_delta(deltas, delta);
	}
	return count;
}

size_t count_selected(const struct selection *selection)
{
	AUTO(selection) struct selection all = selection_new(selection->changes, true);
	AUTO(deltas) struct deltas deltas = {0};

	deltas_build(&deltas, &all);
	return count_among(&deltas, selection->chosen);
}

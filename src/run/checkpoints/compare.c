#include "run/checkpoints/compare.h"

#include "checkpoint/restore.h"
#include "run/checkpoints/commits.h"

static int64_t time_of(const struct session *state)
{
	if (!state->checkpoint)
		return INT64_MAX;
	return text_equal(state->checkpoint, "@0") ? 0 : state->ended;
}

int compare_states(struct changes *changes, const struct session *old, const struct session *new,
		   struct error *err)
{
	AUTO(past_commits) struct past_commits commits = {0};
	AUTO(strings) struct strings skipped = {0};
	struct between between = {
		{old, new}, .times = {time_of(old), time_of(new)}, .skipped = &skipped};

	if (text_equal(old->id, new->id)) {
		if (past_commits_load(&commits, new, 0, err) < 0)
			return -1;
		between.replaced = &commits.replaced;
	}
	if (checkpoint_list_left_out(old, &skipped, err) < 0 ||
	    checkpoint_list_left_out(new, &skipped, err) < 0)
		return -1;
	strings_sort(&skipped);
	return between_read(changes, &between, err);
}

int compare_states_to_show(struct changes *changes, const struct session *old,
			   const struct session *new, struct error *err)
{
	return compare_states(changes, old, new, err) < 0 ? -1 : between_judge(changes, err);
}

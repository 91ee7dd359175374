#include "changes/given.h"

#include "baseline/compare.h"
#include "changes/internal.h"
#include "overlay/lowers.h"

void given_set_aside(struct changes *changes, struct change *change)
{
	*ARRAY_PUSH(&changes->state->on_host) = *change;
}

/* Gives whether the two sides differ. */
static bool take_given_side(const struct changes *changes, struct change *change)
{
	if (change->merged)
		change->upper = change->merge->own;
	change->merged = false;
	change->conflict = CONFLICT_NONE;
	change->given_at = lowers_locate(changes->session, change->path, &change->host);

	unsigned differences = compare_versions(changes_version(changes, change, SIDE_SESSION),
						changes_version(changes, change, SIDE_HOST));

	change->kind = change_kind_of(&change->host, &change->upper, differences);
	change->attrs_differ = differences & DIFFER_ATTRS;
	change->same_content =
		S_ISREG(change->upper.mode) && !(differences & (DIFFER_TYPE | DIFFER_CONTENT));
	return differences != 0;
}

void given_add_changes(struct changes *changes)
{
	struct changes_state *state = changes->state;

	if (state->on_host.count == 0)
		return;
	ARRAY_EACH(change, &state->on_host) {
		change->is_on_host = true;
		if (take_given_side(changes, change))
			*ARRAY_PUSH(changes) = *change;
		else
			change_release(change);
	}
	state->on_host.count = 0;
	changes_sort(changes);
}

void given_use_as_old_side(struct changes *changes)
{
	size_t count = 0;

	ARRAY_EACH(change, changes) {
		bool remains =
			!change->is_given || change->is_on_host || take_given_side(changes, change);

		change->is_on_host = false;
		if (remains)
			changes->items[count++] = *change;
		else
			change_release(change);
	}
	changes->count = count;
}

/* Hard links that the session made to files that it did not change. */
#include "base/path.h"
#include "changes/internal.h"

/* By inode; within one, the unchanged names come first. */
static int compare_linked(const void *left, const void *right)
{
	const struct linked *a = left, *b = right;

	if (a->change.upper.inode != b->change.upper.inode)
		return a->change.upper.inode < b->change.upper.inode ? -1 : 1;
	if (a->unchanged != b->unchanged)
		return a->unchanged ? -1 : 1;
	return path_compare(a->change.path, b->change.path);
}

void links_resolve(struct changes *changes)
{
	struct changes_state *state = changes->state;
	const struct linked *anchor = NULL;
	size_t known = changes->count;

	mem_sort(state->linked.items, state->linked.count, sizeof(struct linked), compare_linked);
	ARRAY_EACH(name, &state->linked) {
		if (!anchor || anchor->change.upper.inode != name->change.upper.inode) {
			anchor = name;
		} else if (name->unchanged &&
			   name->change.host.inode != anchor->change.host.inode) {
			struct change *change = ARRAY_PUSH(changes);

			*change = name->change;
			change->path = text_copy(name->change.path);
			change->link_to = text_copy(anchor->change.path);
		} else if (!name->unchanged && anchor->unchanged) {
			const struct changes sorted = {.items = changes->items, .count = known};

			changes_find(&sorted, name->change.path)->link_to =
				text_copy(anchor->change.path);
		}
	}
	if (changes->count > known)
		changes_sort(changes);
}

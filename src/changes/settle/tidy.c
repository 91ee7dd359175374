#include "changes/settle/tidy.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/path.h"
#include "overlay/marks.h"

/* In the order that keeps each step harmless. */
enum tidy_action {
	TIDY_WHITEOUT, /* make a deletion explicit that an opaque mark implied */
	TIDY_MARK,     /* move an opaque mark down to where it cannot be made explicit */
	TIDY_UNMARK,
	TIDY_DROP, /* remove an entry that changes nothing */
	TIDY_ACTION_COUNT
};

struct tidy_step {
	char *path;
	int layer;
	enum tidy_action action;
};

static void add_step(struct tidy_list *list, const struct node *node, enum tidy_action action)
{
	*ARRAY_PUSH(list) = (struct tidy_step){text_copy(node->path), node->layer, action};
}

static bool can_lose_mark(const struct node *dir)
{
	return dir && S_ISDIR(dir->upper.mode) && !dir->keeps_mark;
}

void tidy_list_hear(struct tidy_list *list, const struct node *node, enum finding finding)
{
	switch (finding) {
	case FOUND_ENTERED:
		if (node->is_opaque && node->parent && can_lose_mark(node))
			add_step(list, node, TIDY_UNMARK);
		break;
	case FOUND_MISSING:
		if (can_lose_mark(node->parent))
			add_step(list, node, TIDY_WHITEOUT);
		break;
	case FOUND_UNJUDGED:
		if (S_ISDIR(node->upper.mode))
			add_step(list, node, TIDY_MARK);
		else if (!node_is_in_layer(node) && node->host.mode && node->zone != ZONE_FOREIGN)
			add_step(list, node, TIDY_WHITEOUT);
		break;
	case FOUND_NO_WORK:
		if (node_is_in_layer(node))
			add_step(list, node, TIDY_DROP);
		break;
	case FOUND_WORK:
		break;
	}
}

void tidy_defer(struct deferred *deferred, const struct node *node, enum finding finding)
{
	AUTO(tidy_list) struct tidy_list steps = {0};
	bool is_under_mark = can_lose_mark(node->parent) && node->parent->is_opaque;

	if (is_under_mark && node->upper.mode && finding != FOUND_ENTERED)
		strings_add(&deferred->deleted_if_absent, node->path);
	tidy_list_hear(&steps, node, finding);
	ARRAY_EACH(step, &steps) {
		if (step->action == TIDY_WHITEOUT)
			strings_add(&deferred->deleted_if_absent, step->path);
		else if (step->action == TIDY_MARK)
			strings_add(&deferred->marked, step->path);
		else if (step->action == TIDY_UNMARK)
			strings_add(&deferred->unmarked, step->path);
	}
}

static int drop_entry(int dir, const char *name)
{
	if (unlinkat(dir, name, 0) == 0)
		return 0;
	if (errno != EISDIR)
		return -1;
	return unlinkat(dir, name, AT_REMOVEDIR) == 0 || errno == ENOTEMPTY ? 0 : -1;
}

static int apply_step(int dir, const char *name, enum tidy_action action)
{
	switch (action) {
	case TIDY_WHITEOUT:
		return marks_make_whiteout(dir, name);
	case TIDY_MARK:
		return marks_set_opaque(dir, name);
	case TIDY_UNMARK:
		return marks_clear_opaque(dir, name);
	default:
		return drop_entry(dir, name);
	}
}

static int apply_all(const struct tidy_list *list, const struct changes *changes,
		     enum tidy_action action, struct error *err)
{
	AUTO(cursor) struct cursor cursor = CURSOR_AT(-1);

	ARRAY_EACH(step, list) {
		if (step->action != action)
			continue;

		int upper = changes_root(changes, step->layer, SIDE_SESSION);
		const char *root = changes->session->layout.layers.items[step->layer].root;
		int dir = cursor_parent_in(&cursor, upper, path_below(step->path, root));

		if (dir < 0 || apply_step(dir, path_name(step->path), action) < 0)
			return error_errno(err, "cannot settle %s in session %s", step->path,
					   changes->session->name);
	}
	return 0;
}

int tidy_list_apply(const struct tidy_list *list, const struct changes *changes, struct error *err)
{
	for (enum tidy_action action = 0; action < TIDY_ACTION_COUNT; action++)
		if (apply_all(list, changes, action, err) < 0)
			return -1;
	return 0;
}

void tidy_list_cleanup(struct tidy_list *list)
{
	ARRAY_EACH(step, list)
		free(step->path);
	free(list->items);
}

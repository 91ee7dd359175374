#include "changes/stored.h"

#include "base/failure.h"
#include "changes/internal.h"

int stored_begin(struct changes *changes, const struct session *session, int dir, struct error *err)
{
	if (changes_begin(changes, session, err) < 0)
		return -1;
	changes->state->stored = dir;
	return 0;
}

struct change *stored_add(struct changes *changes, const char *path, int layer)
{
	struct change *change = ARRAY_PUSH(changes);

	*change =
		(struct change){.path = text_copy(path), .layer = (int16_t)layer, .repository = -1};
	return change;
}

void stored_sort(struct changes *changes)
{
	changes_sort(changes);
}

int stored_open_layer(struct changes *changes, int layer, struct error *err)
{
	if (changes_root(changes, layer, SIDE_SESSION) >= 0)
		return 0;
	fd_cleanup(&changes->state->roots[SIDE_HOST][layer]);
	return changes_open_layer(changes, layer, err);
}

static bool has_conflict(const struct changes *changes)
{
	ARRAY_EACH(change, changes)
		if (change->conflict)
			return true;
	return false;
}

int stored_settle_ignored(struct changes *changes, struct error *err)
{
	const struct layout *layout = &changes->session->layout;

	if (!layout->git_dir || !has_conflict(changes))
		return 0;
	strings_add(&changes->state->work_trees, layout->workspace);
	if (ignored_classify(changes, err) < 0)
		return -1;
	ignored_settle_conflicts(changes);
	return 0;
}

bool stored_find_text(struct changes *changes, const struct base *base, struct bytes *text)
{
	return texts_find(&changes->state->texts, base, text);
}

void stored_merge(struct changes *changes, struct change *change, uint32_t base_mode,
		  const struct bytes *base_text)
{
	/* A change that the host has made already stays in the set, and writes the same text. */
	if (texts_is_text(bytes_text(base_text), base_text->size))
		merge_with_base(changes, change, base_mode, base_text);
}

/* Which files git stores in UTF-8 and checks out in another encoding. It is asked at first need. */
#include <sys/stat.h>

#include "base/path.h"
#include "changes/internal.h"
#include "git/attributes.h"

/* Adds each such path, then a NUL and its encoding. */
static void ask(const struct changes *changes, const char *tree, struct strings *encodings)
{
	AUTO(bytes) struct bytes input = {0};
	AUTO(strings) struct strings found = {0};

	ARRAY_EACH(change, changes)
		if (change->git == GIT_NONE && path_below(change->path, tree) &&
		    (S_ISREG(change->upper.mode) || S_ISREG(change->host.mode)))
			bytes_add_field(&input, path_below(change->path, tree));
	attributes_find(tree, &input, ATTRIBUTES("working-tree-encoding"), &found);
	ARRAY_EACH(entry, &found)
		strings_take(encodings, text_format("%s/%s%c%s", tree, *entry, '\0',
						    attributes_value(*entry)));
}

const char *changes_encoding(const struct changes *changes, const struct change *change)
{
	struct changes_state *state = changes->state;

	if (change->blobs)
		return NULL;
	if (!state->has_encodings) {
		ARRAY_EACH(tree, &state->work_trees)
			ask(changes, *tree, &state->encodings);
		strings_sort(&state->encodings);
		state->has_encodings = true;
	}

	const char *entry = strings_find(&state->encodings, change->path);

	return entry ? attributes_value(entry) : NULL;
}

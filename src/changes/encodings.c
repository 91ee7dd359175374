/* Which files git stores in UTF-8 and checks out in another encoding. It is asked at first need. */
#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "changes/internal.h"
#include "git/run.h"

/* Adds each such path, then a NUL and its encoding. */
static void ask(const struct changes *changes, const char *tree, struct strings *encodings)
{
	AUTO(bytes) struct bytes input = {0};
	AUTO(bytes) struct bytes out = {0};
	size_t at = 0;

	ARRAY_EACH(change, changes)
		if (change->git == GIT_NONE && path_below(change->path, tree) &&
		    (S_ISREG(change->upper.mode) || S_ISREG(change->host.mode)))
			bytes_add_field(&input, path_below(change->path, tree));
	if (input.size == 0 ||
	    git_ask(&(struct git_call){.work_tree = tree, .input = &input, .out = &out},
		    GIT("check-attr", "-z", "--stdin", "working-tree-encoding")) != 0)
		return;
	for (const char *name, *value; (name = bytes_next(&out, &at, '\0')) &&
				       bytes_next(&out, &at, '\0') &&
				       (value = bytes_next(&out, &at, '\0'));) {
		struct bytes entry = {0};

		if (text_equal(value, "unspecified") || text_equal(value, "unset"))
			continue;
		bytes_printf(&entry, "%s/%s%c%s", tree, name, '\0', value);
		strings_take(encodings, entry.data);
	}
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

	return entry ? entry + strlen(entry) + 1 : NULL;
}

#include "sandbox/layer_paths.h"

#include <errno.h>
#include <unistd.h>

#include "base/failure.h"

struct stacks stacks_new(const struct layout *layout)
{
	return (struct stacks){
		.layers = mem_zeroed(layout->layers.count, sizeof(struct sandbox_layer))};
}

char *stacks_path(struct stacks *stacks, const struct session *session, size_t layer,
		  const char *part)
{
	char *path = session_layer_path(session, layer, part);

	strings_take(&stacks->paths, path);
	if (access(path, F_OK) == 0)
		return path;
	if (errno != ENOENT)
		failure_note_read(path);
	return NULL;
}

static bool add_lower(struct sandbox_layer *layer, char *path)
{
	for (size_t i = 0; path && i < LENGTH(layer->lowers); i++) {
		if (!layer->lowers[i]) {
			layer->lowers[i] = path;
			return true;
		}
	}
	return false;
}

void stacks_add(struct stacks *stacks, const struct session *session, size_t layer,
		const char *part)
{
	add_lower(&stacks->layers[layer], stacks_path(stacks, session, layer, part));
}

void stacks_add_stand_ins(struct stacks *stacks, const struct session *session, size_t layer)
{
	if (add_lower(&stacks->layers[layer], stacks_path(stacks, session, layer, LAYER_SKELETON)))
		stacks->layers[layer].without_host = true;
	else
		stacks_add(stacks, session, layer, LAYER_ADOPTED);
}

void stacks_cleanup(struct stacks *stacks)
{
	free(stacks->layers);
	strings_cleanup(&stacks->paths);
}

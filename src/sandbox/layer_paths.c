#include "sandbox/layer_paths.h"

#include <errno.h>
#include <unistd.h>

#include "base/failure.h"

struct layer_paths layer_paths_new(const struct layout *layout)
{
	return (struct layer_paths){
		.layers = mem_zeroed(layout->layers.count, sizeof(struct sandbox_layer))};
}

char *layer_paths_path(struct layer_paths *layer_paths, const struct session *session, size_t layer,
		       const char *part)
{
	char *path = session_layer_path(session, layer, part);

	strings_take(&layer_paths->paths, path);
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

void layer_paths_add(struct layer_paths *layer_paths, const struct session *session, size_t layer,
		     const char *part)
{
	add_lower(&layer_paths->layers[layer], layer_paths_path(layer_paths, session, layer, part));
}

void layer_paths_add_host_copies(struct layer_paths *layer_paths, const struct session *session,
				 size_t layer)
{
	if (add_lower(&layer_paths->layers[layer],
		      layer_paths_path(layer_paths, session, layer, LAYER_SKELETON)))
		layer_paths->layers[layer].without_host = true;
	else
		layer_paths_add(layer_paths, session, layer, LAYER_ADOPTED);
}

void layer_paths_cleanup(struct layer_paths *layer_paths)
{
	free(layer_paths->layers);
	strings_cleanup(&layer_paths->paths);
}

#include "sandbox/layer_paths.h"

#include <errno.h>
#include <unistd.h>

#include "base/failure.h"

struct layer_paths layer_paths_new(const struct layout *layout)
{
	return (struct layer_paths){
		.layers = mem_zeroed(layout->layers.count, sizeof(struct sandbox_layer))};
}

/* Takes over path. */
static char *keep_if_there(struct layer_paths *layer_paths, char *path)
{
	strings_take(&layer_paths->paths, path);
	if (access(path, F_OK) == 0)
		return path;
	if (errno != ENOENT && errno != ENOTDIR)
		failure_note_read(path);
	return NULL;
}

char *layer_paths_path(struct layer_paths *layer_paths, const struct session *session, size_t layer,
		       const char *part)
{
	return keep_if_there(layer_paths, session_layer_path(session, layer, part));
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

void layer_paths_add_lowers(struct layer_paths *layer_paths, const struct session *session,
			    size_t layer)
{
	char *checkout = session_checkout_path(session, layer);

	layer_paths_add(layer_paths, session, layer, LAYER_PIN);
	if (!checkout)
		return;
	add_lower(&layer_paths->layers[layer], keep_if_there(layer_paths, checkout));
	layer_paths_add(layer_paths, session, layer, LAYER_MASK);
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

struct sandbox_bind *layer_paths_bind(struct layer_paths *layer_paths, const char *source,
				      const char *path)
{
	struct sandbox_bind bind = {.source = text_copy(source), .path = text_copy(path)};

	strings_take(&layer_paths->paths, (char *)bind.source);
	strings_take(&layer_paths->paths, (char *)bind.path);
	*ARRAY_PUSH(&layer_paths->binds) = bind;
	return &layer_paths->binds.items[layer_paths->binds.count - 1];
}

void layer_paths_cleanup(struct layer_paths *layer_paths)
{
	free(layer_paths->layers);
	free(layer_paths->binds.items);
	strings_cleanup(&layer_paths->paths);
}

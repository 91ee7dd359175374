/* Describes a session's layer directories to the sandbox. */
#pragma once

#include "sandbox/sandbox.h"
#include "session/session.h"

struct layer_paths {
	struct sandbox_layer *layers;
	struct {
		struct sandbox_bind *items;
		size_t count, capacity;
	} binds;
	struct strings paths; /* what they point to */
};

struct layer_paths layer_paths_new(const struct layout *layout);
/* The path of one directory of a session's layer, or NULL if there is none. */
char *layer_paths_path(struct layer_paths *layer_paths, const struct session *session, size_t layer,
		       const char *part);
/* Puts that directory, if there is one, below the lower directories that the layer has so far. */
void layer_paths_add(struct layer_paths *layer_paths, const struct session *session, size_t layer,
		     const char *part);
/* The same for those of overlay/lowers.h. */
void layer_paths_add_lowers(struct layer_paths *layer_paths, const struct session *session,
			    size_t layer);
/* The same for the copies that stand in for the host's entries, which come last. */
void layer_paths_add_host_copies(struct layer_paths *layer_paths, const struct session *session,
				 size_t layer);
/* Adds a read-only bind of source at path. */
struct sandbox_bind *layer_paths_bind(struct layer_paths *layer_paths, const char *source,
				      const char *path);
void layer_paths_cleanup(struct layer_paths *layer_paths);

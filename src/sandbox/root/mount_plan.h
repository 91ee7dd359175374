/* Decides how each rule of a layout, and each fixed part of the root, is put into place. */
#pragma once

#include <sys/types.h>

#include "sandbox/sandbox.h"

enum place_kind {
	PLACE_NOTHING,	/* what lies above it already does the job */
	PLACE_TMPFS,	/* empty and writable */
	PLACE_COVER,	/* empty and read-only, over a path that a bind would show */
	PLACE_PRIVATE,	/* a bind of a private layer's upper */
	PLACE_OVERLAY,	/* writable if its layer has an upper */
	PLACE_BIND,	/* of the host's file or tree; writable only for an rw rule */
	PLACE_COPY,	/* of a symlink, a file in a hidden directory, or editable content */
	PLACE_WHITEOUT, /* in the shim of its holder */
	PLACE_IDENTITY, /* a generated file */
	PLACE_PROC,
	PLACE_DEV,
};

struct place {
	const char *path;
	enum place_kind kind;
	mode_t mode;			   /* of a tmpfs; for a given file, its bits beyond 0644 */
	const struct rule *rule;	   /* NULL for a fixed part */
	const struct sandbox_layer *layer; /* never NULL for an overlay or a private directory */
	const struct bytes *content;	   /* of a file from the caller */
	const char *source;		   /* of a bind from the caller */
	bool is_writable;		   /* likewise */
	bool is_added;			   /* see struct sandbox_file */
	bool overrules;			   /* see struct sandbox_file */
	bool is_editable;		   /* see struct sandbox_file */
	bool is_tree;			   /* an overlay for sudo; see struct sandbox_tree */
	struct place *holder;		   /* the mount that it lies in; NULL for the root */
	mode_t host_mode;		   /* 0 if the host has nothing there */
	bool hidden;			   /* a whiteout lies between its holder and it */
};

/* In tree order, so a holder comes before what it holds. */
struct plan {
	struct place *items;
	size_t count, capacity;
};

MUST_CHECK int plan_make(struct plan *plan, const struct sandbox *sandbox, struct error *err);
void plan_cleanup(struct plan *plan);

/* Whether the host's entries show in a mount. Where they do, nothing may be created in it. */
bool place_shows_host(const struct place *place);
/* Whether an overlay has the host's directory as its lowest layer. */
bool place_layer_paths_on_host(const struct place *place);
/* Whether it narrows a directory that is writable for real. See sandbox/root/covers.h. */
bool place_needs_guard(const struct place *place);
bool place_is_dir(const struct place *place);

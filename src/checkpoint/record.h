/* A session's checkpoints, as they are stored. docs/formats.md has the format. */
#pragma once

#include "snapshot/tree.h"

#define CHECKPOINTS_DIR "checkpoints" /* in the session */

/* What it was made before. The numbers are stored. */
enum checkpoint_kind {
	CHECKPOINT_MANUAL = 1, /* the label is the user's, or NULL */
	CHECKPOINT_TURN,       /* the prompt */
	CHECKPOINT_RESUME,     /* the command */
	CHECKPOINT_REWIND,     /* "@N", and any paths */
	CHECKPOINT_KIND_END
};

struct checkpoint {
	uint64_t number; /* 0 for a state that is not stored */
	enum checkpoint_kind kind;
	char *label;
	int64_t time;
	bool was_running;   /* then it is settled whenever it is restored */
	bool has_own_files; /* otherwise it surely holds no work on files */
	/* From the session's record. */
	int64_t started, booted;
	struct bytes is_unsure; /* a flag for each repository */

	uint64_t pack_size;
	struct tree_node top; /* its entries are named by their paths in a session's directory */
};

struct checkpoints {
	struct checkpoint *items; /* oldest first */
	size_t count, capacity;
};

/* Sets *number to the highest, or 0 if there is none. */
MUST_CHECK int checkpoint_find_latest(const struct session *session, uint64_t *number,
				      struct error *err);
/* It is an error if there is no such checkpoint. */
MUST_CHECK int checkpoint_load(struct checkpoint *checkpoint, const struct session *session,
			       uint64_t number, struct error *err);
/* One that is damaged is passed over with a notice. */
MUST_CHECK int checkpoints_load(struct checkpoints *all, const struct session *session,
				struct error *err);
MUST_CHECK int checkpoint_save(const struct checkpoint *checkpoint, const struct session *session,
			       struct error *err);
/* The node of one directory of a layer, such as "upper", in a top that is loaded; or NULL. */
struct tree_node *checkpoint_layer(const struct checkpoint *checkpoint, size_t layer,
				   const char *part);
void checkpoint_cleanup(struct checkpoint *checkpoint);
void checkpoints_cleanup(struct checkpoints *all);

/* The content of a session's checkpoints. */
struct checkpoint_store {
	const struct session *session;
	int dir;
	struct content_store content;
};

#define CHECKPOINT_STORE_INIT ((struct checkpoint_store){.dir = -1, .content = CONTENT_STORE_INIT})

/* For reading what is stored. It does nothing if the store is open. */
MUST_CHECK int checkpoint_store_open(struct checkpoint_store *store, const struct session *session,
				     struct error *err);
/* Reads the checkpoint's top. */
MUST_CHECK int checkpoint_open(struct checkpoint *checkpoint, const struct checkpoint_store *store,
			       struct error *err);
/* Frees what was read of its tree. */
void checkpoint_close(struct checkpoint *checkpoint);
/* For a failure of the content store, with errno set. Gives -1. */
int checkpoint_store_failed(const struct checkpoint_store *store, struct error *err);
void checkpoint_store_cleanup(struct checkpoint_store *store);

/* Changes to refs, as data. */
#pragma once

#include "session/table.h"

#define STASH_REF "refs/stash"

/* A value is an object id, "ref: TARGET", or NULL for none. */
struct git_move {
	char *name; /* STASH_REF stands once for each entry that was added or dropped */
	char *old, *new;
	char *message; /* of a stash entry */
};

struct git_moves {
	struct git_move *items;
	size_t count, capacity;
};

struct git_move git_move_copy(const struct git_move *move);
void git_move_cleanup(struct git_move *move);

void git_moves_add(struct git_moves *moves, const char *name, const char *old, const char *new,
		   const char *message);
void git_moves_add_copy(struct git_moves *moves, const struct git_move *move);
/* Adds each object id that a move leads to. */
void git_moves_list_ids(const struct git_moves *moves, struct strings *ids);
void git_moves_put(struct bytes *out, const struct git_moves *moves);
void git_moves_get(struct table *table, struct git_moves *moves);
void git_moves_cleanup(struct git_moves *moves);

bool git_move_is_stash(const struct git_move *move);
/* Whether only git's bookkeeping moves: ORIG_HEAD and its like, which are refs under reftable. */
bool git_move_is_note(const struct git_move *move);

/* The ref that a value points to, or NULL if it is an object id. */
const char *git_symbolic_target(const char *value);
/* NULL is not. */
bool git_is_object_id(const char *text);
/* Below refs/. Enough to make a name safe as a word and as a path; git checks the rest. */
bool git_is_ref_name(const char *name);
/* HEAD, ORIG_HEAD and their like. */
bool git_is_root_ref_name(const char *name);
/* "main" for refs/heads/main; any other name as it is. */
const char *git_brief_name(const char *name);

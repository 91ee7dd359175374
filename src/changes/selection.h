/* The part of a change set that a command is about: named by paths, or taken in a review. */
#pragma once

#include "base/path_set.h"
#include "changes/changes.h"

struct selection {
	const struct changes *changes;
	bool *chosen; /* for each item; see changes_item_count */
	struct path_set
		named;	/* for showing git's content: the absolute paths that were asked for */
	bool *is_split; /* for each repository: paths named only some of its refs */
	/*
	 * For each change, if only some of its hunks are taken, the content that they give.
	 * Borrowed.
	 */
	const struct bytes **contents; /* NULL until there is one */
};

/* Every change, or none. A selection is void once its changes are read anew. */
struct selection selection_new(const struct changes *changes, bool with_all);
struct selection selection_copy(const struct selection *selection);
void selection_cleanup(struct selection *selection);

static inline bool selection_has(const struct selection *selection, const struct change *change)
{
	return selection->chosen[change - selection->changes->items];
}

static inline bool selection_has_repository(const struct selection *selection,
					    const struct repository_change *repository)
{
	return selection->chosen[changes_item_of(selection->changes, repository)];
}

/* NULL where a change is taken or left whole. */
const struct bytes *selection_content(const struct selection *selection,
				      const struct change *change);
void selection_set_content(struct selection *selection, size_t change, const struct bytes *content);
/* Whether it has a path of git's content, with all of that or by name. */
bool selection_has_content(const struct selection *selection, const struct git_content *content,
			   const char *path);
/* For a message: a repository counts by its refs and packs. */
size_t selection_count(const struct selection *selection);
bool selection_is_everything(const struct selection *selection);

/*
 * Adds what lies at or below the absolute paths, and the units that they name. Gives the first path
 * that covers no change, or NULL.
 */
const char *selection_try_paths(struct selection *selection, const struct strings *paths);
/* The same, and it adds each such path to unchanged. */
void selection_take_paths(struct selection *selection, const struct strings *paths,
			  struct strings *unchanged);
/* The same, where such a path is an error. */
MUST_CHECK int selection_add_paths(struct selection *selection, const struct strings *paths,
				   struct error *err);
/* For showing them: the same, where a path may also be one of git's content alone. */
MUST_CHECK int selection_show_paths(struct selection *selection, const struct strings *paths,
				    struct error *err);
/* For showing them: adds the other half of each rename. */
void selection_add_renames(struct selection *selection);
/* For discarding them: where a file's new name goes, its old one comes back. */
void selection_add_old_names(struct selection *selection);
/* Fails if it has only a part of a repository's refs and index, or of a unit of files. */
MUST_CHECK int selection_check_whole(const struct selection *selection, struct error *err);

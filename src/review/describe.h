/* A delta in a few words. All that these functions add to out is escaped. */
#pragma once

#include "changes/content/content.h"
#include "review/diff/comparison.h"

/* "brisk-otter", or "brisk-otter@3" for a checkpoint. */
char *describe_state(const struct session *state);
/* A, M, D, R or T. */
char describe_kind(enum change_kind kind);
char describe_letter(const struct delta *delta);
/* "file", "directory", "symlink", "FIFO"... */
const char *describe_type(uint32_t mode);
/* Relative to the workspace; outside it, from "~" or absolute. */
void describe_path(struct bytes *out, const struct changes *changes, const char *path);
/* An absolute path, from "~" where it can be. */
void describe_place(struct bytes *out, const struct changes *changes, const char *path);
/* The path, or "OLD -> NEW" for a rename. A directory ends with a slash. */
void describe_name(struct bytes *out, const struct changes *changes, const struct delta *delta);
/* All that lines cannot show (types, modes, sizes, targets), each after words_comma. */
void describe_facts(struct bytes *out, const struct delta *delta,
		    const struct comparison *comparison);
/* " in GIT-DIR", unless it is the workspace's. */
void describe_repository(struct bytes *out, const struct changes *changes,
			 const struct repository_change *repository);
/* A ref's short name, and then its repository. */
void describe_ref(struct bytes *out, const struct changes *changes,
		  const struct repository_change *repository, const struct ref_change *ref);
/* What became of a ref: 2 new commits: "First", "Second". tip may be NULL. */
void describe_move(struct bytes *out, const struct ref_change *ref, const struct content_tip *tip);
/* "main", "tag v1", "stash". */
void describe_ref_name(struct bytes *out, const char *name);
/* "3 new commits and 12 fetched", after words_comma; nothing if there are none. */
void describe_commit_counts(struct bytes *out, size_t made, size_t fetched);
/* Where in git a path is, and how that differs from the changes: "only on side". */
void describe_difference(struct bytes *out, const struct git_content *content,
			 const struct content_path *path);

struct detail {
	size_t added, removed; /* lines */
	struct bytes facts;
};

/* Reads the files. If that fails, the facts say so. */
void describe_detail(struct detail *detail, const struct changes *changes,
		     const struct delta *delta);
void detail_cleanup(struct detail *detail);

/* Where git can be asked about the objects that a session brings, without running what it wrote. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "session/session.h"

/*
 * For one of the host's repositories, that is the host's git with the quarantine. A git directory
 * that the session made arrives as plain files, so git reads those in a view.
 */
struct git_source {
	const struct session *session;
	const struct repository *repository;
	int index; /* among the session's repositories; -1 for one that it made */
};

/* argv starts with "git". Any status but 0 gives -1. */
MUST_CHECK int source_ask(const struct git_source *source, const char *const *argv,
			  const struct bytes *input, struct bytes *out, struct error *err);
/* The same in a view, where git also sees the session's refs, reflogs and index. */
MUST_CHECK int source_ask_inside(const struct git_source *source, const char *const *argv,
				 const struct bytes *input, struct bytes *out, struct error *err);
/* Sets the id of the empty tree, which the caller frees. */
MUST_CHECK int source_find_empty_tree(const struct git_source *source, char **id,
				      struct error *err);

/* One file in the output of "git diff-tree -z --raw". The old side is the first parent's. */
struct raw_file {
	const char *name;
	const char *ids[2]; /* old and new; NULL for none */
	uint32_t modes[2];  /* git's */
};

/* Fills all but the name from a field that starts with a colon, which it cuts up. */
bool raw_file_parse(struct raw_file *file, char *field);
/* Adds "MODE ID NAME" for each of the names that any of the trees has. The result is sorted. */
MUST_CHECK int source_list_versions(const struct git_source *source, const struct strings *trees,
				    const struct strings *names, struct strings *versions,
				    struct error *err);
char *source_version(uint32_t mode, const char *id, const char *name)
	__attribute__((returns_nonnull));

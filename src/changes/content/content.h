/*
 * What a session's git work holds: the commits, tags and staged files that would be new to the
 * host. A file can be there without being among the changes, and a push would publish it.
 */
#pragma once

#include "changes/changes.h"
#include "git/source.h"

#define GITLINK_MODE 0160000

enum revision_kind {
	REVISION_INDEX,
	REVISION_TAG, /* a tag object, or a ref that names a tree or a blob */
	REVISION_COMMIT,
};

/* A version of one file. Of a merge, only those that differ from every parent. */
struct revision_file {
	struct raw_file raw;
	const char *sensitive;
	uint32_t added, removed; /* lines; not counted in what was fetched, staged or is large */
	size_t revision, path;	 /* indexes into the content's lists */
};

struct revision {
	enum revision_kind kind;
	const char *id; /* NULL for the index */
	const char *subject;
	size_t first_parent, parent_count; /* in the content's list of those that are new too */
	size_t first_file, file_count;
	size_t tip; /* the first one that leads to it */
	bool is_fetched;
	bool is_on_head; /* the session's HEAD leads to it */
	bool is_local;	 /* so does any tip that is no remote's branch */
};

/* A ref's new value, or a commit that a stopped merge or rebase names; and what it leads to. */
struct content_tip {
	char *name, *id;
	long revision;		      /* -1 if it is not new */
	size_t made, fetched;	      /* commits */
	size_t files, added, removed; /* in those that were made */
	bool is_sensitive;
};

/* How the versions of a path differ from what the changes show; from the least to the most telling.
 */
enum content_difference {
	DIFFERENCE_NONE,
	DIFFERENCE_FETCHED,
	DIFFERENCE_EARLIER,
	DIFFERENCE_OTHER_VERSION,
	DIFFERENCE_NO_CHANGE,
	DIFFERENCE_STAGED,
	DIFFERENCE_OTHER_REF,
	DIFFERENCE_REMOVED,
	DIFFERENCE_IGNORED,
	DIFFERENCE_COUNT
};

struct content_path {
	char *path;		      /* absolute */
	struct revision_file **files; /* its versions, in the order of the revisions */
	size_t count;
	enum content_difference difference;
	const struct revision_file *telling; /* the version with that difference */
	const char *sensitive;		     /* of any version */
};

struct git_content {
	struct git_source source;
	struct repository made; /* the source's, if the session made it */
	char *tree;		/* the work tree; the git directory if there is none */
	char *head;		/* the commit that the session's HEAD is at, or NULL */
	char *failure;		/* why git could not list it all, or NULL */
	size_t cloned; /* commits that a repository of the session's making fetched; not listed */
	struct {
		struct content_tip *items;
		size_t count, capacity;
	} tips;
	struct {
		struct revision *items; /* tags, commits before their parents, the index */
		size_t count, capacity;
	} revisions;
	struct {
		size_t *items;
		size_t count, capacity;
	} parents;
	struct {
		struct revision_file *items; /* by revision */
		size_t count, capacity;
	} files;
	struct {
		struct content_path *items; /* in tree order */
		size_t count, capacity;
	} paths;
	struct revision_file **by_path;
	struct strings texts; /* what git printed; the above points into it */
};

#define UNREADABLE_CONTENT "git cannot list what its commits hold"

/* The item with which it is taken or left; see changes_item_count. */
size_t content_item(const struct changes *changes, const struct git_content *content);
/* That of one of the session's repositories, or NULL. */
const struct git_content *content_of_repository(const struct changes *changes, size_t index);
const struct content_path *content_find_path(const struct git_content *content, const char *path);
/* NULL if the ref leads to nothing. */
const struct content_tip *content_find_tip(const struct git_content *content,
					   const struct ref_change *ref);
enum change_kind revision_file_kind(const struct revision_file *file);
/* A stable word for JSON: "staged". */
const char *difference_name(enum content_difference difference);
void content_cleanup(struct git_content *content);

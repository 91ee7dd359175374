/*
 * A session keeps the HEAD that it started with, but sees the host's files as they are. What the
 * host has committed since looks like uncommitted work there, and "git stash" or "git reset" takes
 * it out, as it does what the user saved during the run. The baseline cannot tell that from an
 * edit; git can.
 */
#include <stdio.h>
#include <string.h>

#include "base/path.h"
#include "changes/state.h"
#include "changes/threeway.h"
#include "git/host.h"

enum {
	COMPARED_LIMIT = 16 << 20
};

static bool has_old_version(const struct changes *changes, const struct change *change,
			    const char *git_dir, const char *id)
{
	AUTO(bytes) struct bytes ours = {0};
	AUTO(bytes) struct bytes old = {0};
	struct error ignored;

	if (id[strspn(id, "0")] == '\0' || !change->upper.mode)
		return id[strspn(id, "0")] == '\0' && !change->upper.mode;
	return fs_read(changes_root(changes, change->layer, SIDE_SESSION),
		       changes_relative(changes, change), COMPARED_LIMIT, &ours) == 0 &&
	       git_run(&(struct git_call){.git_dir = git_dir, .out = &old},
		       GIT("cat-file", "blob", id), &ignored) == 0 &&
	       bytes_equal(&ours, &old);
}

static char *work_tree_of(const struct session *session, const char *git_dir)
{
	if (text_equal(git_dir, session->layout.git_dir))
		return text_copy(session->layout.workspace);
	return text_equal(path_name(git_dir), ".git") ? path_parent(git_dir) : NULL;
}

void reverts_flag(struct changes *changes, int repository, const char *from, const char *to)
{
	const char *git_dir = changes->session->repositories.items[repository].git_dir;
	AUTO(mem) char *tree = work_tree_of(changes->session, git_dir);
	AUTO(bytes) struct bytes out = {0};
	struct error ignored;
	char id[66];
	size_t at = 0;

	if (!tree || git_run(&(struct git_call){.git_dir = git_dir, .out = &out},
			     GIT("diff-tree", "-r", "-z", "--no-renames", from, to), &ignored) < 0)
		return;
	changes_sort(changes);
	for (const char *line, *name;
	     (line = bytes_next(&out, &at, '\0')) && (name = bytes_next(&out, &at, '\0'));) {
		AUTO(mem) char *path = path_join(tree, name);
		struct change *change = changes_find(changes, path);

		if (change && !change->conflict && sscanf(line, ":%*s %*s %65s", id) == 1 &&
		    has_old_version(changes, change, git_dir, id))
			change->conflict = CONFLICT_REVERTS;
	}
}

static bool read_side(const struct changes *changes, const struct change *change, enum side side,
		      struct bytes *text)
{
	struct error ignored;
	AUTO(fd) int fd = changes_open(changes, change, side, &ignored);

	return fd >= 0 && fd_read_all(fd, COMPARED_LIMIT, text) == 0;
}

static bool is_in_hosts_head(const struct changes *changes, const struct change *change)
{
	AUTO(mem) char *object = text_format("HEAD:%s", changes_name(changes, change));
	struct error ignored;

	return git_run(&(struct git_call){.git_dir = changes->session->layout.git_dir},
		       GIT("cat-file", "-e", object), &ignored) == 0;
}

/* Lines that the host changed are back as git has them, so a merge would change them again. */
static bool takes_save_back(struct changes *changes, const struct change *change)
{
	AUTO(bytes) struct bytes old = {0};
	AUTO(bytes) struct bytes host = {0};
	AUTO(bytes) struct bytes ours = {0};
	AUTO(bytes) struct bytes merged = {0};

	if (!clean_read_blob(&changes->state->clean, changes->session, change->path, &old))
		return change->kind == CHANGE_DELETED && is_in_hosts_head(changes, change);
	if (change->same_content || !read_side(changes, change, SIDE_SESSION, &ours))
		return false;
	return bytes_equal(&ours, &old) ||
	       (read_side(changes, change, SIDE_HOST, &host) &&
		threeway_merge(&old, &host, &ours, "", &merged) == THREEWAY_CLEAN &&
		!bytes_equal(&merged, &ours));
}

void reverts_flag_saves(struct changes *changes)
{
	ARRAY_EACH(change, changes)
		if (change->saved_meanwhile && !change->conflict &&
		    changes->session->layout.git_dir && changes_in_workspace(changes, change) &&
		    takes_save_back(changes, change))
			change->conflict = CONFLICT_REVERTS;
}

/*
 * What the user saves during a run looks like uncommitted work inside, and "git stash" or "git
 * reset" takes it out, even if the user has committed it since. The baseline cannot tell that from
 * an edit; git can.
 */
#include <stdio.h>
#include <string.h>

#include "base/path.h"
#include "changes/internal.h"
#include "changes/threeway.h"
#include "git/blob_reader.h"
#include "git/convert.h"
#include "git/repository.h"
#include "git/run.h"

enum {
	COMPARED_LIMIT = 16 << 20
};

/* What the session's git wrote, if it had the host's filters; or else the blob itself. */
struct old_file {
	struct bytes as_file, as_stored;
};

static void old_file_cleanup(struct old_file *old)
{
	bytes_cleanup(&old->as_file);
	bytes_cleanup(&old->as_stored);
}

static bool read_old(struct old_file *old, struct blob_reader *reader,
		     const struct session *session, const struct repository *repository,
		     const struct change *change, const char *id)
{
	AUTO(mem) char *tree = repository_work_tree(session, repository->git_dir);

	return blob_reader_checked_out(reader, session, repository, path_below(change->path, tree),
				       id, &old->as_file) &&
	       blob_reader_stored(reader, session, repository, id, &old->as_stored);
}

static bool session_has(const struct changes *changes, const struct change *change,
			const struct bytes *text)
{
	AUTO(bytes) struct bytes ours = {0};

	return change->upper.size == text->size && !change->merged &&
	       changes_read_side(changes, change, SIDE_SESSION, text->size, &ours) &&
	       bytes_equal(&ours, text);
}

static bool session_has_old(const struct changes *changes, const struct change *change,
			    const struct old_file *old)
{
	return session_has(changes, change, &old->as_file) ||
	       session_has(changes, change, &old->as_stored);
}

/* Where git cannot give the old version, the user is asked. */
static bool has_old_version(const struct changes *changes, const struct change *change,
			    struct blob_reader *reader, const struct repository *repository,
			    const char *id)
{
	AUTO(old_file) struct old_file old = {0};
	bool was_absent = id[strspn(id, "0")] == '\0';

	if (was_absent || !change->upper.mode)
		return was_absent && !change->upper.mode;
	if (!S_ISREG(change->upper.mode))
		return false;
	return !read_old(&old, reader, changes->session, repository, change, id) ||
	       session_has_old(changes, change, &old);
}

void reverts_flag(struct changes *changes, int repository, const char *from, const char *to)
{
	const char *git_dir = changes->session->repositories.items[repository].git_dir;
	AUTO(mem) char *tree = repository_work_tree(changes->session, git_dir);
	AUTO(bytes) struct bytes out = {0};
	AUTO(blob_reader) struct blob_reader reader = {0};
	char id[66];
	size_t at = 0;

	if (!tree || git_ask(&(struct git_call){.git_dir = git_dir, .out = &out},
			     GIT("diff-tree", "-r", "-z", "--no-renames", from, to)) != 0)
		return;
	for (const char *line, *name;
	     (line = bytes_next(&out, &at, '\0')) && (name = bytes_next(&out, &at, '\0'));) {
		AUTO(mem) char *path = path_join(tree, name);
		struct change *change = changes_find(changes, path);

		if (change && !change->conflict && !change->hold &&
		    sscanf(line, ":%*s %*s %65s", id) == 1 &&
		    has_old_version(changes, change, &reader,
				    &changes->session->repositories.items[repository], id))
			change->conflict = CONFLICT_REVERTS;
	}
}

static bool read_side(const struct changes *changes, const struct change *change, enum side side,
		      struct bytes *text)
{
	if (!changes_read_side(changes, change, side, COMPARED_LIMIT, text))
		return false;
	/* An editor may save a file with other line endings than a checkout gives it. */
	convert_endings(text, false);
	return true;
}

static bool is_in_hosts_head(const struct changes *changes, const struct change *change)
{
	AUTO(mem) char *object = text_format("HEAD:%s", changes_name(changes, change));
	return git_ask(&(struct git_call){.git_dir = changes->session->layout.git_dir},
		       GIT("cat-file", "-e", object)) == 0;
}

/*
 * Whether the session undid a save that the user made during the run, as "git restore" does. The
 * sign is that merging the user's change into the session's file would change that file.
 */
static bool takes_save_back(struct changes *changes, const struct change *change)
{
	const char *id =
		git_base_find_id(&changes->state->evidence.git, changes->session, change->path);
	AUTO(old_file) struct old_file old = {0};
	AUTO(bytes) struct bytes host = {0};
	AUTO(bytes) struct bytes ours = {0};
	AUTO(bytes) struct bytes merged = {0};

	if (!id)
		return change->kind == CHANGE_DELETED && is_in_hosts_head(changes, change);
	if (change->same_content || !S_ISREG(change->upper.mode))
		return false;
	if (!read_old(&old, &changes->state->evidence.git.reader, changes->session,
		      repository_of_workspace(changes->session), change, id) ||
	    session_has_old(changes, change, &old))
		return true;
	if (!read_side(changes, change, SIDE_SESSION, &ours) ||
	    !read_side(changes, change, SIDE_HOST, &host))
		return false;
	convert_endings(&old.as_file, false);
	if (bytes_equal(&ours, &old.as_file))
		return true;
	return threeway_merge(&old.as_file, &host, &ours, "", &merged) == THREEWAY_CLEAN &&
	       !bytes_equal(&merged, &ours);
}

void reverts_flag_saves(struct changes *changes)
{
	if (!changes->session->layout.git_dir)
		return;
	ARRAY_EACH(change, changes) {
		if (!change->saved_meanwhile || change->conflict || change->hold)
			continue;
		if (changes_in_workspace(changes, change) && takes_save_back(changes, change))
			change->conflict = CONFLICT_REVERTS;
	}
}

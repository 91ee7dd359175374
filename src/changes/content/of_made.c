/*
 * The content of each repository and worktree that the session made. What such a one fetched is
 * only counted: listing the history of a large clone would take minutes, at every look.
 */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "changes/content/reading.h"
#include "changes/internal.h"
#include "git/names.h"
#include "git/repository.h"
#include "git/run.h"
#include "git/view.h"

enum {
	REFLOG_LIMIT = 16 << 20
};

/* The git directory of which this is the new HEAD, or NULL. */
static char *git_dir_of(const struct changes *changes, const struct change *change)
{
	const struct session *session = changes->session;

	if (change->git != GIT_FILE || !change->git_from || change->kind != CHANGE_ADDED ||
	    !text_equal(change->path + change->git_from, "HEAD") ||
	    session->layout.layers.items[change->layer].kind != LAYER_OVERLAY)
		return NULL;

	AUTO(mem) char *git_dir = path_parent(change->path);

	return repository_find(session, git_dir) ? NULL : text_copy(git_dir);
}

/* Adds the git directory that each new .git file names, then a NUL and the directory of that file.
 */
static void list_links(const struct changes *changes, struct strings *links)
{
	ARRAY_EACH(change, changes) {
		AUTO(bytes) struct bytes text = {0};
		struct bytes link = {0};

		if (!text_equal(path_name(change->path), ".git") ||
		    !changes_read_side(changes, change, SIDE_SESSION, PATH_MAX, &text))
			continue;

		const char *line = bytes_next(&text, &(size_t){0}, '\n');
		const char *target = line ? text_after(line, "gitdir: ") : NULL;
		AUTO(mem) char *tree = path_parent(change->path);
		AUTO(mem) char *git_dir = target ? path_absolute(tree, target) : NULL;

		if (!git_dir)
			continue;
		bytes_add_field(&link, git_dir);
		bytes_add_text(&link, tree);
		strings_take(links, link.data);
	}
	strings_sort(links);
}

static char *tree_of(const char *git_dir, const struct strings *links)
{
	const char *link = strings_find(links, git_dir);

	if (link)
		return text_copy(link + strlen(link) + 1);
	return text_equal(path_name(git_dir), ".git") ? path_parent(git_dir) : text_copy(git_dir);
}

static const struct change *find_in(const struct changes *changes, const char *dir,
				    const char *name)
{
	AUTO(mem) char *path = path_join(dir, name);

	return changes_find(changes, path);
}

static int count_cloned(struct git_content *content, struct error *err)
{
	AUTO(bytes) struct bytes count = {0};

	if (source_ask(&content->source, GIT("rev-list", "--count", "--remotes"), NULL, &count,
		       err) < 0)
		return -1;
	content->cloned = strtoul(bytes_text(&count), NULL, 10);
	return 0;
}

/* A worktree's branches are those of its repository, which is read by itself. */
static int read_made(struct git_content *content, bool is_worktree, struct error *err)
{
	static const char *const of_repository[] = {"--remotes", NULL};
	static const char *const of_worktree[] = {"--remotes", "--branches", "--tags", NULL};
	AUTO(git_state) struct git_state own = {0};
	bool has_remote = false;

	if (git_state_of_view(&own, content->source.session, &content->made, VIEW_SESSION, err) < 0)
		return -1;
	content->head = text_copy_optional(own.checkout.tip);
	ARRAY_EACH(ref, &own.refs)
		has_remote |= !is_worktree && text_after(ref->name, "refs/remotes/");
	ARRAY_EACH(ref, &own.refs) {
		bool is_cloned = has_remote && (text_after(ref->name, "refs/remotes/") ||
						text_after(ref->name, "refs/tags/"));

		if (git_is_object_id(ref->value) && !is_cloned &&
		    (!is_worktree || git_ref_is_per_worktree(ref->name)))
			content_add_tip(content, ref->name, ref->value);
	}
	ARRAY_EACH(entry, &own.stash)
		if (!is_worktree)
			content_add_tip(content, STASH_REF, entry->value);
	if (content_read_revisions(content, is_worktree ? of_worktree : of_repository, err) < 0 ||
	    (has_remote && count_cloned(content, err) < 0))
		return -1;
	return content_read_staged(content, &own, NULL, err);
}

static void count_as_source(const struct changes *changes, const char *tree, const char *name)
{
	struct change *change = (struct change *)find_in(changes, tree, name);

	if (change)
		change->ignored_from = 0;
}

/* Below an ignored directory, a clone as it came is bulk. What the session wrote in it is not. */
static int find_edits(const struct changes *changes, const struct git_content *content,
		      struct error *err)
{
	AUTO(bytes) struct bytes names = {0};
	struct view_call call = {.view = VIEW_SESSION,
				 .script = "git -c lfs.storage=/tmp/ephemeral.lfs ls-files -z -m "
					   "-o --exclude-standard",
				 .work_tree = content->tree,
				 .out = &names};
	size_t at = 0;

	if (view_run(changes->session, &content->made, &call, err) < 0 && git_met_fault(err))
		return -1;
	for (const char *name; (name = bytes_next(&names, &at, '\0'));)
		count_as_source(changes, content->tree, name);
	ARRAY_EACH(file, &content->files)
		count_as_source(changes, content->tree, file->raw.name);
	return 0;
}

/* A build may clone dozens of repositories, and each takes several sandboxes to read. */
static bool was_only_cloned(const struct changes *changes, const char *git_dir)
{
	const struct change *log = find_in(changes, git_dir, "logs/HEAD");
	AUTO(bytes) struct bytes text = {0};

	return log && changes_read_side(changes, log, SIDE_SESSION, REFLOG_LIMIT, &text) &&
	       strstr(bytes_text(&text), "\tclone: ") && !strstr(bytes_text(&text), "\tcommit");
}

static int add_made(struct changes *changes, const char *git_dir, const struct strings *links,
		    struct error *err)
{
	struct git_content *content = contents_add(changes, NULL, -1);
	bool is_worktree = find_in(changes, git_dir, "commondir") != NULL;

	content->made = (struct repository){.git_dir = text_copy(git_dir),
					    .common_dir = text_copy(git_dir)};
	content->source.repository = &content->made;
	content->tree = tree_of(git_dir, links);

	const struct change *tree = changes_find(changes, content->tree);
	bool is_ignored = tree && tree->ignored_from;
	bool is_bulk = is_ignored && was_only_cloned(changes, git_dir);

	if (content_finish(content, is_bulk ? 0 : read_made(content, is_worktree, err), err) < 0)
		return -1;
	return is_ignored ? find_edits(changes, content, err) : 0;
}

int contents_read_of_made(struct changes *changes, struct error *err)
{
	AUTO(strings) struct strings git_dirs = {0};
	AUTO(strings) struct strings links = {0};

	if (changes->session->state == SESSION_RUNNING || changes->session->is_unsettled)
		return 0;
	ARRAY_EACH(change, changes) {
		char *git_dir = git_dir_of(changes, change);

		if (git_dir)
			strings_take(&git_dirs, git_dir);
	}
	if (git_dirs.count > 0)
		list_links(changes, &links);
	ARRAY_EACH(git_dir, &git_dirs)
		if (add_made(changes, *git_dir, &links, err) < 0)
			return -1;
	return 0;
}

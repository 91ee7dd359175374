/*
 * A yes must stay rare, or nobody reads the question. What one of the user's own branches has at
 * the same path needs none, since "git switch" would bring it anyway.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/failure.h"
#include "base/path.h"
#include "changes/content/content.h"
#include "changes/git/refs.h"
#include "changes/internal.h"
#include "changes/sensitive/verdict.h"
#include "git/blob.h"
#include "git/history.h"
#include "git/repository.h"
#include "git/run.h"

enum {
	COMPARED_LIMIT = 16 << 20
};

/* One of the host's repositories. */
struct known_versions {
	struct changes *changes;
	struct git_source source;
	char *tree;
	struct git_content *content; /* or NULL */
	struct strings names;	     /* the sensitive ones */
	struct strings on_branches;  /* as source_list_versions gives them */
};

static void known_versions_cleanup(struct known_versions *known)
{
	free(known->tree);
	strings_cleanup(&known->names);
	strings_cleanup(&known->on_branches);
}

static bool is_sensitive_name(const struct known_versions *known, const char *name)
{
	AUTO(mem) char *path = path_join(known->tree, name);

	return places_judge(known->changes, &(struct subject){path, 0, S_IFREG}).reason != NULL;
}

/* Its name in the work tree, if it is a sensitive file that git could have there; else NULL. */
static const char *name_of(const struct known_versions *known, const struct change *change)
{
	if (!change->sensitive || change->git != GIT_NONE || change->merged ||
	    (change->upper.mode & (S_ISUID | S_ISGID | S_IWOTH) && !S_ISLNK(change->upper.mode)))
		return NULL;
	const char *name = path_below(change->path, known->tree);

	/* A new worktree or clone has its files by the same names. */
	ARRAY_EACH(content, &known->changes->contents) {
		const char *inner = (*content)->source.index < 0
					    ? path_below(change->path, (*content)->tree)
					    : NULL;

		if (inner && (!name || strlen(inner) < strlen(name)) &&
		    is_sensitive_name(known, inner))
			name = inner;
	}
	return name;
}

static int list_trees(const struct known_versions *known, const char *pattern,
		      struct strings *trees, struct error *err)
{
	AUTO(strings) struct strings all = {0};
	AUTO(bytes) struct bytes out = {0};
	size_t at = 0;

	if (source_ask(&known->source, GIT("for-each-ref", "--format=%(tree)", pattern), NULL, &out,
		       err) < 0)
		return -1;
	for (const char *id; (id = bytes_next(&out, &at, '\n'));)
		if (git_is_object_id(id))
			strings_add(&all, id);
	strings_sort(&all);
	ARRAY_EACH(id, &all)
		if (id == all.items || !text_equal(id[-1], *id))
			strings_add(trees, *id);
	return 0;
}

static bool has_file(const struct known_versions *known, const struct change *change,
		     const char *name)
{
	uint32_t mode = S_ISLNK(change->upper.mode)
				? S_IFLNK
				: S_IFREG | (change->upper.mode & S_IXUSR ? 0755 : 0644);
	AUTO(bytes) struct bytes content = {0};

	if (S_ISDIR(change->upper.mode) ||
	    !could_read_own(version_read(changes_version(known->changes, change, SIDE_SESSION),
					 COMPARED_LIMIT, &content),
			    change->path))
		return false;
	ARRAY_EACH(version, &known->on_branches) {
		char *id = strchr(*version, ' ') + 1, *own_name = strchr(id, ' ') + 1;

		if (!text_equal(own_name, name) || strtoul(*version, NULL, 8) != mode)
			continue;

		AUTO(mem) char *wanted = text_copy_n(id, (size_t)(own_name - id - 1));

		if (blob_is_of_file(wanted, &content))
			return true;
	}
	return false;
}

/* Nearly any old branch lacks a file. So a deletion counts only for the one that the session
 * switched to. */
static int waive_deletions(struct known_versions *known, struct error *err)
{
	const struct git_work *work = changes_git_work(known->changes, (size_t)known->source.index);
	const char *branch = git_symbolic_target(work->after.head);
	AUTO(strings) struct strings trees = {0};
	AUTO(strings) struct strings versions = {0};
	AUTO(strings) struct strings present = {0};

	if (!branch || text_equal(work->before.head, work->after.head))
		return 0;
	if (list_trees(known, branch, &trees, err) < 0 ||
	    source_list_versions(&known->source, &trees, &known->names, &versions, err) < 0)
		return -1;
	ARRAY_EACH(version, &versions)
		strings_add(&present, history_version_path(history_version_path(*version)));
	strings_sort(&present);
	ARRAY_EACH(change, known->changes)
		if (trees.count == 1 && !change->upper.mode && name_of(known, change) &&
		    !strings_search(&present, name_of(known, change)))
			change->sensitive = NULL;
	return 0;
}

/* A rebase makes the user's own commits anew, with each version that those had. */
static int waive_in_content(struct known_versions *known, struct error *err)
{
	AUTO(strings) struct strings replaced = {0};
	AUTO(strings) struct strings earlier = {0};

	ARRAY_EACH(ref, &changes_find_repository(known->changes, (size_t)known->source.index)->refs)
		if (ref->lost > 0 && ref->move.new &&text_after(ref->move.name, "refs/heads/") &&
		    !ref->conflict)
			strings_add(&replaced, ref->move.old);
	if (history_list_recent_versions(known->changes->session, (size_t)known->source.index,
					 &replaced, &earlier, err) < 0)
		return -1;
	ARRAY_EACH(file, &known->content->files) {
		const struct raw_file *raw = &file->raw;

		if (!file->sensitive || !raw->ids[1])
			continue;

		AUTO(mem) char *version = source_version(raw->modes[1], raw->ids[1], raw->name);
		bool was_replaced = revision_file_kind(file) != CHANGE_MODE &&
				    strings_search(&earlier, history_version_path(version));

		if (was_replaced || strings_search(&known->on_branches, version))
			file->sensitive = NULL;
	}
	return 0;
}

static void list_names(struct known_versions *known)
{
	ARRAY_EACH(change, known->changes)
		if (name_of(known, change))
			strings_add(&known->names, name_of(known, change));
	if (!known->content)
		return;
	ARRAY_EACH(path, &known->content->paths) {
		bool is_sensitive = false;

		for (size_t i = 0; i < path->count; i++)
			is_sensitive |= path->files[i]->sensitive != NULL;
		if (is_sensitive)
			strings_add(&known->names, path->files[0]->raw.name);
	}
}

static int waive_in(struct changes *changes, size_t index, struct error *err)
{
	const struct repository *repository = &changes->session->repositories.items[index];
	AUTO(strings) struct strings trees = {0};
	AUTO(known_versions)
	struct known_versions known = {
		.changes = changes,
		.source = {changes->session, repository, (int)index},
		.tree = repository_work_tree(changes->session, repository->git_dir),
		.content = (struct git_content *)content_of_repository(changes, index)};

	if (!known.tree)
		return 0;
	list_names(&known);
	if (known.names.count == 0)
		return 0;
	if (list_trees(&known, "refs/heads/", &trees, err) < 0 ||
	    source_list_versions(&known.source, &trees, &known.names, &known.on_branches, err) < 0)
		return -1;
	ARRAY_EACH(change, changes)
		if (change->upper.mode && name_of(&known, change) &&
		    has_file(&known, change, name_of(&known, change)))
			change->sensitive = NULL;
	if (waive_deletions(&known, err) < 0)
		return -1;
	return known.content ? waive_in_content(&known, err) : 0;
}

/* Where git cannot say, the question is asked. */
int known_waive(struct changes *changes, struct error *err)
{
	for (size_t i = 0; i < changes->session->repositories.count; i++)
		if (waive_in(changes, i, err) < 0 && git_met_fault(err))
			return -1;
	return 0;
}

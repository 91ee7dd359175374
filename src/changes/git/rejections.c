#include "changes/git/rejections.h"

#include "base/failure.h"
#include "base/path.h"
#include "changes/git/refs.h"
#include "git/history.h"
#include "git/rejected.h"
#include "git/repository.h"
#include "overlay/lowers.h"

enum {
	NAMED_AT_MOST = 5
};

/* The versions of files that a repository's change brings. */
struct brought_versions {
	struct strings list;
	char *work_tree;
};

static void brought_versions_cleanup(struct brought_versions *versions)
{
	strings_cleanup(&versions->list);
	free(versions->work_tree);
}

static int list_brought(const struct changes *changes, const struct repository_change *repository,
			struct brought_versions *versions, struct error *err)
{
	const struct session *session = changes->session;

	versions->work_tree = repository_work_tree(
		session, session->repositories.items[repository->index].git_dir);
	if (!versions->work_tree || repository->is_blocked)
		return 0;
	return rejected_list_candidates(session, repository->index,
					changes_git_work(changes, repository->index),
					&versions->list, err);
}

static char *path_of(const struct brought_versions *versions, const char *version)
{
	return path_join(versions->work_tree, history_version_path(version));
}

static void drop_repeats(struct strings *paths)
{
	AUTO(strings) struct strings all = *paths;

	*paths = (struct strings){0};
	strings_sort(&all);
	ARRAY_EACH(path, &all)
		if (path == all.items || !text_equal(path[-1], *path))
			strings_add(paths, *path);
}

int rejections_find(struct changes *changes, struct repository_change *repository,
		    struct error *err)
{
	const struct session *session = changes->session;
	AUTO(brought_versions) struct brought_versions versions = {0};
	AUTO(strings) struct strings by_user = {0};
	AUTO(strings) struct strings as_hosts = {0};
	struct strings *rejected = &repository->rejected;

	if (rejected_load(session, repository->index, REJECTED_BY_USER, &by_user, err) < 0 ||
	    rejected_load(session, repository->index, REJECTED_AS_HOSTS, &as_hosts, err) < 0)
		return -1;
	if (by_user.count + as_hosts.count > 0 &&
	    list_brought(changes, repository, &versions, err) < 0)
		return -1;
	ARRAY_EACH(version, &versions.list) {
		AUTO(mem) char *path = path_of(&versions, *version);
		/* A session that wrote the file itself, by a merge or by hand, meant that version.
		 */
		bool slipped_in = strings_search(&as_hosts, *version) &&
				  !lowers_are_written_over(session, path);

		if (slipped_in || strings_search(&by_user, *version))
			strings_add(rejected, path);
	}
	drop_repeats(rejected);
	if (rejected->count > 0)
		strings_take(&changes->notices,
			     text_format("the session's commits or index hold a change to %s%s "
					 "that its files do not",
					 changes_name_of(changes, rejected->items[0]),
					 rejected->count > 1 ? " and others" : ""));
	return 0;
}

void rejections_name_unlisted(struct changes *changes)
{
	ARRAY_EACH(repository, &changes->repositories) {
		AUTO(brought_versions) struct brought_versions versions = {0};
		AUTO(strings) struct strings paths = {0};
		AUTO(bytes) struct bytes names = {0};
		struct error err;

		if (repository->rejected.count == 0 &&
		    list_brought(changes, repository, &versions, &err) < 0)
			failure_note_fault(&err);
		ARRAY_EACH(version, &versions.list) {
			AUTO(mem) char *path = path_of(&versions, *version);

			if (!changes_find(changes, path) &&
			    !lowers_are_written_over(changes->session, path))
				strings_add(&paths, path);
		}
		drop_repeats(&paths);
		for (size_t i = 0; i < paths.count && i < NAMED_AT_MOST; i++)
			bytes_printf(&names, "%s%s", i ? ", " : "",
				     changes_name_of(changes, paths.items[i]));
		if (paths.count > NAMED_AT_MOST)
			bytes_printf(&names, " and %zu more", paths.count - NAMED_AT_MOST);
		if (paths.count > 0)
			strings_take(&changes->notices,
				     text_format("the session's commits or index also change %s, "
						 "which it left as it found them",
						 names.data));
	}
}

int rejections_note(const struct selection *discarded, struct error *err)
{
	const struct changes *changes = discarded->changes;

	ARRAY_EACH(repository, &changes->repositories) {
		AUTO(brought_versions) struct brought_versions versions = {0};
		AUTO(strings) struct strings rejected = {0};

		if (selection_has_repository(discarded, repository))
			continue;
		if (list_brought(changes, repository, &versions, err) < 0 || failure_check(err) < 0)
			return -1;
		ARRAY_EACH(version, &versions.list) {
			AUTO(mem) char *path = path_of(&versions, *version);
			const struct change *change = changes_find(changes, path);

			if (change && selection_has(discarded, change))
				strings_add(&rejected, *version);
		}
		if (rejected_add(changes->session, repository->index, REJECTED_BY_USER, &rejected,
				 err) < 0)
			return -1;
	}
	return 0;
}

int rejections_list(const struct selection *selection, struct strings *paths, struct error *err)
{
	const struct changes *changes = selection->changes;

	ARRAY_EACH(repository, &changes->repositories) {
		AUTO(brought_versions) struct brought_versions versions = {0};

		if (!selection_has_repository(selection, repository))
			continue;
		strings_add_all(paths, (const char *const *)repository->rejected.items);
		if (!selection_is_everything(selection) &&
		    list_brought(changes, repository, &versions, err) < 0)
			return -1;
		ARRAY_EACH(version, &versions.list) {
			AUTO(mem) char *path = path_of(&versions, *version);
			const struct change *change = changes_find(changes, path);

			if (change && (!selection_has(selection, change) ||
				       selection_content(selection, change)))
				strings_add(paths, path);
		}
	}
	drop_repeats(paths);
	return 0;
}

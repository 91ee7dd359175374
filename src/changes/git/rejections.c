#include "changes/git/rejections.h"

#include <string.h>

#include "changes/content/content.h"
#include "git/rejected.h"
#include "overlay/lowers.h"

/* Adds the versions, as git/rejected.h has them, but for those that only a remote's branch has. */
static void list_versions(const struct git_content *content, const struct content_path *path,
			  struct strings *versions)
{
	for (size_t i = 0; i < path->count; i++) {
		const struct raw_file *raw = &path->files[i]->raw;

		if (!content->revisions.items[path->files[i]->revision].is_local)
			continue;
		if (raw->ids[1])
			strings_take(versions, text_format("%s %s", raw->ids[1], raw->name));
		else if (raw->ids[0])
			strings_take(versions, text_format("%0*d %s", (int)strlen(raw->ids[0]), 0,
							   raw->name));
	}
}

static bool has_any(const struct strings *sorted, const struct strings *versions)
{
	ARRAY_EACH(version, versions)
		if (strings_search(sorted, *version))
			return true;
	return false;
}

static int find_in(struct changes *changes, struct repository_change *repository,
		   const struct git_content *content, struct error *err)
{
	const struct session *session = changes->session;
	AUTO(strings) struct strings by_user = {0};
	AUTO(strings) struct strings as_hosts = {0};
	struct strings *rejected = &repository->rejected;

	if (rejected_load(session, repository->index, REJECTED_BY_USER, &by_user, err) < 0 ||
	    rejected_load(session, repository->index, REJECTED_AS_HOSTS, &as_hosts, err) < 0)
		return -1;
	if (by_user.count + as_hosts.count == 0)
		return 0;
	ARRAY_EACH(path, &content->paths) {
		AUTO(strings) struct strings versions = {0};

		list_versions(content, path, &versions);
		/* A session that wrote the file itself, by a merge or by hand, meant that version.
		 */
		if (has_any(&by_user, &versions) || (has_any(&as_hosts, &versions) &&
						     !lowers_are_written_over(session, path->path)))
			strings_add(rejected, path->path);
	}
	if (rejected->count > 0)
		strings_take(&changes->notices,
			     text_format("the session's commits or index hold a change to %s%s "
					 "that its files do not",
					 changes_name_of(changes, rejected->items[0]),
					 rejected->count > 1 ? " and others" : ""));
	return 0;
}

int rejections_find(struct changes *changes, struct error *err)
{
	ARRAY_EACH(repository, &changes->repositories) {
		const struct git_content *content =
			content_of_repository(changes, repository->index);

		if (content && find_in(changes, repository, content, err) < 0)
			return -1;
	}
	return 0;
}

int rejections_note(const struct selection *discarded, struct error *err)
{
	const struct changes *changes = discarded->changes;

	ARRAY_EACH(repository, &changes->repositories) {
		const struct git_content *content =
			content_of_repository(changes, repository->index);
		AUTO(strings) struct strings rejected = {0};

		if (!content || selection_has_repository(discarded, repository))
			continue;
		ARRAY_EACH(path, &content->paths) {
			const struct change *change = changes_find(changes, path->path);

			if (change && selection_has(discarded, change))
				list_versions(content, path, &rejected);
		}
		if (rejected_add(changes->session, repository->index, REJECTED_BY_USER, &rejected,
				 err) < 0)
			return -1;
	}
	return 0;
}

void rejections_list(const struct selection *selection, struct strings *paths)
{
	const struct changes *changes = selection->changes;

	ARRAY_EACH(repository, &changes->repositories) {
		const struct git_content *content =
			content_of_repository(changes, repository->index);
		size_t next = 0;

		if (!content || !selection_has_repository(selection, repository))
			continue;
		ARRAY_EACH(path, &content->paths) {
			const struct change *change = changes_find(changes, path->path);
			AUTO(strings) struct strings versions = {0};
			bool is_rejected = next < repository->rejected.count &&
					   text_equal(repository->rejected.items[next], path->path);

			if (change && (!selection_has(selection, change) ||
				       selection_content(selection, change)))
				list_versions(content, path, &versions);
			if (is_rejected || versions.count > 0)
				strings_add(paths, path->path);
			next += is_rejected;
		}
	}
}

#include "git/repository.h"

#include <limits.h>

#include "base/failure.h"
#include "base/path.h"
#include "git/run.h"

bool repository_is_reviewed(const struct layout *layout, const struct repository *repository)
{
	const struct rule *common = layout_rule_for(layout, repository->common_dir);
	const struct rule *own = layout_rule_for(layout, repository->git_dir);

	if (!common || !own || common->access != ACCESS_COW)
		return false;

	int overlay = layout_overlay_for(layout, repository->common_dir);

	return overlay >= 0 && common->layer == overlay && own->layer == overlay;
}

int repository_layer(const struct session *session, const struct repository *repository)
{
	return layout_overlay_for(&session->layout, repository->common_dir);
}

size_t repository_index(const struct session *session, const struct repository *repository)
{
	return (size_t)(repository - session->repositories.items);
}

size_t repository_first(const struct session *session, size_t index)
{
	const struct repository *items = session->repositories.items;
	size_t first = 0;

	while (!text_equal(items[first].common_dir, items[index].common_dir))
		first++;
	return first;
}

struct repository *repository_find(const struct session *session, const char *git_dir)
{
	ARRAY_EACH(repository, &session->repositories)
		if (text_equal(repository->git_dir, git_dir))
			return repository;
	return NULL;
}

struct repository *repository_of_workspace(const struct session *session)
{
	return repository_find(session, session->layout.git_dir);
}

char *repository_path_in(const struct session *session, const struct repository *repository,
			 const char *part, const char *path)
{
	int layer = repository_layer(session, repository);
	AUTO(mem) char *root = session_layer_path(session, (size_t)layer, part);

	return path_join(root, path_below(path, session->layout.layers.items[layer].root));
}

int repository_open_upper(const struct session *session, const struct repository *repository,
			  const char *dir)
{
	int layer = repository_layer(session, repository);
	AUTO(fd) int upper = session_open_layer(session, (size_t)layer, "upper");

	return fs_open_dir(upper, path_below(dir, session->layout.layers.items[layer].root));
}

bool repository_is_written_in(const struct session *session, const struct repository *repository,
			      const char *dir, enum git_name_kind kind)
{
	AUTO(fd) int upper = repository_open_upper(session, repository, dir);
	AUTO(strings) struct strings names = {0};

	if (fs_list(upper, &names) < 0)
		failure_note_read(dir);
	ARRAY_EACH(name, &names)
		if (git_name_kind_of(*name) == kind)
			return true;
	return false;
}

bool repository_is_written(const struct session *session, const struct repository *repository,
			   enum git_name_kind kind)
{
	return repository_is_written_in(session, repository, repository->common_dir, kind) ||
	       repository_is_written_in(session, repository, repository->git_dir, kind);
}

bool repository_any_is_written(const struct session *session)
{
	ARRAY_EACH(repository, &session->repositories)
		if (repository_is_written(session, repository, NAME_STATE) ||
		    repository_is_written(session, repository, NAME_OBJECTS))
			return true;
	return false;
}

bool git_dir_has(int dir, const char *path)
{
	struct entry entry;

	return could_read(fs_stat(dir, path, &entry), path) && entry.mode && !entry.whiteout;
}

bool repository_lost_worktree(const struct repository *repository)
{
	return !text_equal(repository->git_dir, repository->common_dir) &&
	       !git_dir_has(AT_FDCWD, repository->git_dir);
}

const char *repository_host_dir(const struct repository *repository)
{
	return repository_lost_worktree(repository) ? repository->common_dir : repository->git_dir;
}

static char *path_in_line(const char *dir, struct bytes *text)
{
	const char *line = bytes_next(text, &(size_t){0}, '\n');

	return line && *line ? path_absolute(dir, line) : NULL;
}

char *repository_work_tree(const struct session *session, const char *git_dir)
{
	AUTO(mem) char *link = path_join(git_dir, "gitdir");
	AUTO(bytes) struct bytes text = {0};

	if (text_equal(git_dir, session->layout.git_dir))
		return text_copy(session->layout.workspace);
	if (text_equal(path_name(git_dir), ".git"))
		return path_parent(git_dir);
	if (could_read(fs_read(AT_FDCWD, link, PATH_MAX, &text), link)) {
		AUTO(mem) char *dot_git = path_in_line(git_dir, &text);

		return dot_git ? path_parent(dot_git) : NULL;
	}
	if (git_ask(&(struct git_call){.git_dir = git_dir, .out = &text},
		    GIT("config", "core.worktree")) != 0)
		return NULL;
	return path_in_line(git_dir, &text);
}

char *repository_common_dir_of(const char *git_dir)
{
	AUTO(mem) char *parent = path_parent(git_dir);
	AUTO(mem) char *link = path_join(git_dir, "commondir");

	if (text_equal(path_name(parent), "worktrees") && git_dir_has(AT_FDCWD, link))
		return path_parent(parent);
	return text_copy(git_dir);
}

#include "config/workspace.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "base/programs.h"
#include "config/expand.h"
#include "config/gitconfig.h"

/* As git does, this passes over a .git that somebody else put above the user's directory. */
static bool is_top_level(const char *dir, uid_t owner)
{
	AUTO(mem) char *git = path_join(dir, ".git");
	AUTO(mem) char *head = path_join(git, "HEAD");
	struct stat status;

	if (!could_read(stat(git, &status), git) ||
	    (status.st_uid != owner && status.st_uid != geteuid()))
		return false;
	return S_ISREG(status.st_mode) || could_read(lstat(head, &status), head);
}

static bool is_too_wide(const char *dir, const char *home)
{
	return text_equal(dir, "/") || (home && path_below(home, dir));
}

/* A repository of dot files in $HOME does not make the whole home one project. */
static char *top_level_of(const char *cwd, const char *home)
{
	char *dir = text_copy(cwd);
	struct stat status = {0};

	could_read(stat(cwd, &status), cwd);
	while (!is_too_wide(dir, home)) {
		if (is_top_level(dir, status.st_uid))
			return dir;

		AUTO(mem) char *below = dir;

		dir = path_parent(below);
	}
	free(dir);
	return text_copy(cwd);
}

static char *named_workspace(const char *path, struct error *err)
{
	AUTO(fd) int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0)
		return fs_real_path(path);
	(void)error_errno(err, "cannot use %s as the workspace", path);
	return NULL;
}

int workspace_find(const struct settings *settings, char **workspace, struct error *err)
{
	AUTO(mem) char *written_home = expand_home();
	AUTO(mem) char *home = written_home ? fs_real_path(written_home) : NULL;
	AUTO(mem)
	char *start =
		settings->workspace ? named_workspace(settings->workspace, err) : expand_cwd(err);

	if (!start)
		return -1;
	if (is_too_wide(start, home)) {
		(void)error_set(err, "%s cannot be the workspace: it %s your home directory", start,
				text_equal(start, home) ? "is" : "holds");
		return error_hint(err,
				  "change to a project's directory, or name one with --workspace");
	}
	*workspace = settings->workspace ? text_copy(start) : top_level_of(start, home);
	programs_distrust(*workspace);
	return failure_check(err);
}

/* The path in a one-line file of git's, made absolute against dir; or NULL. */
static char *read_pointer(const char *dir, const char *name, const char *prefix)
{
	AUTO(mem) char *file = path_join(dir, name);
	AUTO(bytes) struct bytes text = {0};

	if (!could_read(fs_read(AT_FDCWD, file, PATH_MAX, &text), file))
		return NULL;
	while (text.size > 0 && strchr("\r\n", text.data[text.size - 1]))
		bytes_truncate(&text, text.size - 1);

	const char *path = text_after(bytes_text(&text), prefix);

	return path && *path ? path_absolute(dir, path) : NULL;
}

static bool leads_to(const char *path, const char *real)
{
	AUTO(mem) char *found = path ? fs_real_path(path) : NULL;

	return text_equal(found, real);
}

static bool is_worktree_of(const struct git_dirs *dirs, const char *workspace)
{
	AUTO(mem) char *back = read_pointer(dirs->own, "gitdir", "");
	AUTO(mem) char *top = back ? path_parent(back) : NULL;
	AUTO(mem) char *list = path_join(dirs->common, "worktrees");
	AUTO(mem) char *parent = path_parent(dirs->own);

	return text_equal(parent, list) && leads_to(top, workspace);
}

static bool is_submodule_at(const char *git_dir, const char *workspace)
{
	static const char *const files[] = {"config", "config.worktree"};
	AUTO(mem) char *top = NULL;

	programs_distrust(workspace);
	for (size_t i = 0; i < LENGTH(files); i++) {
		AUTO(mem) char *path = path_join(git_dir, files[i]);
		AUTO(gitconfig) struct gitconfig config = {0};

		gitconfig_read(&config, path, (const char *const[]){"worktree", NULL}, NULL);
		for (size_t j = 0; j < config.keys.count; j++) {
			if (!text_equal(config.keys.items[j], "core.worktree"))
				continue;
			free(top);
			top = path_absolute(git_dir, config.values.items[j]);
		}
	}
	return top && leads_to(top, workspace);
}

void git_dirs_find(struct git_dirs *dirs, const char *workspace)
{
	char *pointed = read_pointer(workspace, ".git", "gitdir: ");

	*dirs = (struct git_dirs){.asked = pointed ? pointed : path_join(workspace, ".git")};

	AUTO(mem) char *head = path_join(dirs->asked, "HEAD");
	struct stat status;

	if (!pointed && !could_read(lstat(head, &status), head))
		return;
	dirs->own = fs_real_path(dirs->asked);

	AUTO(mem) char *common = read_pointer(dirs->own, "commondir", "");

	dirs->common = fs_real_path(common ? common : dirs->own);
	if (path_below(dirs->own, workspace) && path_below(dirs->common, workspace))
		dirs->belong = could_read(lstat(head, &status), head);
	else
		dirs->belong = common ? is_worktree_of(dirs, workspace)
				      : is_submodule_at(dirs->own, workspace);
}

void git_dirs_cleanup(struct git_dirs *dirs)
{
	free(dirs->own);
	free(dirs->common);
	free(dirs->asked);
	*dirs = (struct git_dirs){0};
}

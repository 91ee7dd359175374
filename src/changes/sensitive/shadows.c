/* Programs that the user would run in place of those that they mean. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "changes/sensitive/reach.h"
#include "session/session.h"

/* No package installs these. An environment brings its own python and pytest, which shadow by
 * design. */
static const char *const everyday_programs[] = {
	"awk", "bash",	    "cat",  "cd",     "chmod", "claude", "codex", "cp",	  "curl", "docker",
	"env", "ephemeral", "find", "gemini", "gh",    "git",	 "gpg",	  "grep", "head", "less",
	"ls",  "mkdir",	    "mv",   "nano",   "nvim",  "rm",	 "scp",	  "sed",  "sh",	  "ssh",
	"su",  "sudo",	    "tail", "tar",    "uname", "vi",	 "vim",	  "zsh"};

void shadows_read_path(struct reach *reach)
{
	AUTO(mem) char *list = text_copy_optional(getenv("PATH"));

	for (char *rest = list, *dir; (dir = strsep(&rest, ":"));) {
		AUTO(mem)
		char *path = path_absolute(reach->changes->session->layout.workspace, dir);

		strings_take(&reach->search_path, fs_real_path(path));
	}
}

/* A virtual environment's python is a link to the very program that it shadows. */
// NOLINTNEXTLINE(misc-no-recursion): it ends with hops
static char *resolve(const struct changes *changes, const char *path, int hops)
{
	const struct change *change = changes_find(changes, path);
	AUTO(bytes) struct bytes target = {0};

	if (!change)
		return fs_real_path(path);
	if (hops == 0 || !S_ISLNK(change->upper.mode) ||
	    !could_read_own(
		    version_read(changes_version(changes, change, SIDE_SESSION), PATH_MAX, &target),
		    path))
		return text_copy(path);

	AUTO(mem) char *parent = path_parent(path);
	AUTO(mem) char *next = path_absolute(parent, bytes_text(&target));

	return resolve(changes, next, hops - 1);
}

static bool shadows_another(const struct reach *reach, const char *dir, const char *path)
{
	AUTO(mem) char *own = resolve(reach->changes, path, 4);
	bool has_other = false;
	struct stat status;

	ARRAY_EACH(other_dir, &reach->search_path) {
		AUTO(mem) char *other = path_join(*other_dir, path_name(path));

		if (text_equal(*other_dir, dir) || !could_read(stat(other, &status), other) ||
		    !S_ISREG(status.st_mode))
			continue;

		AUTO(mem) char *real = fs_real_path(other);

		if (text_equal(own, real))
			return false;
		has_other = true;
	}
	return has_other;
}

/* Activating it, or any "npm run", puts such a directory first on PATH. */
static bool joins_path_later(const struct changes *changes, const char *dir)
{
	static const char *const marks[] = {"../pyvenv.cfg", "../conda-meta"};

	if (text_ends_with(dir, "/node_modules/.bin"))
		return true;
	for (size_t i = 0; text_equal(path_name(dir), "bin") && i < LENGTH(marks); i++) {
		AUTO(mem) char *mark = path_absolute(dir, marks[i]);

		if (changes_find(changes, mark) || could_read(access(mark, F_OK), mark))
			return true;
	}
	return text_ends_with(dir, "venv/bin");
}

static bool is_everyday(const char *name)
{
	for (size_t i = 0; i < LENGTH(everyday_programs); i++)
		if (text_equal(name, everyday_programs[i]))
			return true;
	return false;
}

const char *shadows_judge(const struct reach *reach, const struct subject *subject)
{

	if (!S_ISLNK(subject->new_mode) && !(subject->new_mode & 0111))
		return NULL;

	AUTO(mem) char *dir = path_parent(subject->path);
	bool is_found =
		strings_contain(&reach->search_path, dir) ||
		(is_everyday(path_name(subject->path)) && joins_path_later(reach->changes, dir));

	return is_found && shadows_another(reach, dir, subject->path)
		       ? "shadows another program on PATH"
		       : NULL;
}

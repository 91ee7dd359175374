#include "base/programs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs/symlinks.h"
#include "base/path.h"
#include "base/shell_words.h"

/* What our scripts, git and the ready-made hooks look up by name. */
static const char *const looked_up[] = {"cat", "comm", "git",  "gpg", "less",	    "python3", "rm",
					"sed", "sh",   "sort", "ssh", "ssh-keygen", "xargs"};
/* Further lists of directories from which code is loaded. */
static const char *const other_lists[] = {"GIT_EXEC_PATH", "LD_LIBRARY_PATH", "NODE_PATH",
					  "PERL5LIB", "PYTHONPATH"};

static struct strings distrusted;
static char *search_path; /* PATH without them; NULL until it is needed */

void programs_distrust(const char *path)
{
	if (strings_contain(&distrusted, path))
		return;
	strings_add(&distrusted, path);
	free(search_path);
	search_path = NULL;
}

const struct strings *programs_distrusted(void)
{
	return &distrusted;
}

static void list_writable(const struct layout *layout, bool with_scratch, struct strings *places)
{
	strings_add(places, layout->workspace);
	ARRAY_EACH(rule, &layout->rules)
		if (rule->access == ACCESS_COW || rule->access == ACCESS_RW ||
		    (with_scratch && rule->access == ACCESS_SCRATCH))
			strings_add(places, rule->path);
}

void programs_distrust_layout(const struct layout *layout)
{
	AUTO(strings) struct strings places = {0};

	list_writable(layout, false, &places);
	ARRAY_EACH(place, &places)
		programs_distrust(*place);
}

static bool leads_through(const struct strings *places, const char *path)
{
	AUTO(route) struct route route = {0};

	route_find(&route, path, NULL);
	ARRAY_EACH(place, places)
		if (path_below(path, *place) || path_below(route.target, *place) ||
		    route_has_link_in(&route, *place))
			return true;
	return false;
}

bool programs_is_writable(const struct layout *layout, const char *path)
{
	AUTO(strings) struct strings places = {0};

	list_writable(layout, false, &places);
	return leads_through(&places, path);
}

/* A script cannot be told to pass over one program, so the whole directory goes. */
static bool is_unsafe(const struct strings *places, const char *dir)
{
	struct stat status;

	if (*dir != '/' || leads_through(places, dir))
		return true;
	for (size_t i = 0; i < LENGTH(looked_up); i++) {
		AUTO(mem) char *path = path_join(dir, looked_up[i]);

		if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode) &&
		    leads_through(places, path))
			return true;
	}
	return false;
}

/* Adds each directory of a list to safe, or else to unsafe, with a colon behind it. */
static void sort_out(const struct strings *places, const char *list, struct bytes *safe,
		     struct bytes *unsafe)
{
	AUTO(mem) char *copy = text_copy_optional(list);

	for (char *rest = copy, *dir; (dir = strsep(&rest, ":"));)
		bytes_printf(is_unsafe(places, dir) ? unsafe : safe, "%s:", dir);
}

static char *without_distrusted(const char *list)
{
	AUTO(bytes) struct bytes safe = {0};
	AUTO(bytes) struct bytes unsafe = {0};

	sort_out(&distrusted, list, &safe, &unsafe);
	return safe.size > 0 ? text_copy_n(safe.data, safe.size - 1) : NULL;
}

static const char *cleaned_path(void)
{
	if (!search_path)
		search_path = without_distrusted(getenv("PATH"));
	return search_path ? search_path : SYSTEM_PATH;
}

void programs_clean_environment(struct strings *changes)
{
	strings_take(changes, text_format("PATH=%s", cleaned_path()));
	for (size_t i = 0; i < LENGTH(other_lists); i++) {
		AUTO(mem) char *list = without_distrusted(getenv(other_lists[i]));

		strings_take(changes, list ? text_format("%s=%s", other_lists[i], list)
					   : text_copy(other_lists[i]));
	}
}

char *programs_find(const char *name)
{
	AUTO(mem) char *list = text_copy(cleaned_path());
	struct stat status;

	for (char *rest = list, *dir; (dir = strsep(&rest, ":"));) {
		AUTO(mem) char *path = path_join(dir, name);

		if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
			return text_copy(path);
	}
	return NULL;
}

char *programs_find_distrusted(const char *command)
{
	AUTO(strings) struct strings words = {0};
	AUTO(mem) char *cwd = getcwd(NULL, 0);
	struct stat status;

	shell_words_split(command, &words);
	ARRAY_EACH(word, &words) {
		AUTO(mem) char *program = strchr(*word, '/') ? NULL : programs_find(*word);
		AUTO(mem) char *path = shell_words_path(program ? program : *word, cwd ? cwd : "/");

		if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
		    leads_through(&distrusted, path))
			return text_copy(*word);
	}
	return NULL;
}

char *programs_path_for_view(const struct layout *layout)
{
	AUTO(strings) struct strings places = {0};
	AUTO(bytes) struct bytes unsafe = {0};
	struct bytes path = {0};

	list_writable(layout, true, &places);
	sort_out(&places, getenv("PATH"), &path, &unsafe);
	bytes_printf(&path, SYSTEM_PATH ":%s", bytes_text(&unsafe));
	bytes_truncate(&path, path.size - 1);
	return path.data;
}

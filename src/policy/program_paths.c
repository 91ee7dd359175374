/*
 * These rules are derived, and not asked for, so they show as little as they can. Nothing that a
 * session can write steers them: neither a link nor a "#!" line that lies in a writable path.
 */
#include "policy/program_paths.h"

#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"

enum {
	MOST_INTERPRETERS = 4
};

/* The sandbox has empty ones of these, and the host's hold sockets and other programs' files. */
static const char *const private_dirs[] = {"/tmp", "/var/tmp", "/run/user", "/dev", "/sys"};
/* What a program in PREFIX/bin looks for in PREFIX. */
static const char *const prefix_parts[] = {"lib",     "lib64",	    "libexec",
					   "include", "pyvenv.cfg", "share"};

static bool has_entry(const char *dir, const char *name)
{
	AUTO(mem) char *path = path_join(dir, name);

	return could_read(access(path, F_OK), path);
}

static bool is_writable(const struct draft *draft, const char *path)
{
	const struct draft_rule *item = draft_rule_for(draft, path);

	/*
	 * A path in the workspace counts as writable even under an ro rule: an earlier session may
	 * have written it.
	 */
	if (path_below(path, draft->layout->workspace))
		return true;
	return item && (access_is_layered(item->rule.access) || item->rule.access == ACCESS_RW);
}

static bool is_steerable(const struct draft *draft, const struct route *route)
{
	ARRAY_EACH(hop, &route->hops) {
		const struct draft_rule *item = draft_rule_for(draft, hop->path);

		if (is_writable(draft, hop->path) || (item && item->rank == RANK_NARROWING))
			return true;
	}
	return false;
}

static bool is_too_wide(const struct draft *draft, const char *path)
{
	AUTO(mem) char *parent = path_parent(path);

	for (size_t i = 0; i < LENGTH(private_dirs); i++)
		if (path_below(private_dirs[i], path))
			return true;
	return path_below(draft->layout->home, path) ||
	       path_below(draft->layout->workspace, path) || text_equal(parent, "/run/user") ||
	       has_entry(path, ".git");
}

static bool is_unclaimed(const struct draft *draft, const char *path)
{
	const struct draft_rule *item = draft_rule_for(draft, path);

	return !item || item->rule.access == ACCESS_PRIVATE;
}

/* Gives whether the target had no rule before. */
static bool show_route(struct draft *draft, const struct route *route)
{
	struct request request = {ACCESS_RO, route->target, RANK_DERIVED, "PATH or the command"};
	const struct draft_rule *item = draft_rule_for(draft, route->target);
	bool unclaimed = is_unclaimed(draft, route->target);
	struct error ignored;

	bool is_hidden = item && item->rule.access == ACCESS_HIDE;

	if (!route->mode || is_hidden || is_steerable(draft, route))
		return false;
	if (unclaimed && is_too_wide(draft, route->target))
		return false;
	ARRAY_EACH(hop, &route->hops)
		if (is_unclaimed(draft, hop->path))
			draft_put(draft,
				  &(struct request){ACCESS_RO, hop->path, RANK_HOP, request.origin},
				  RULE_LINK, NULL);
	/* Nobody asked for this rule, so a refusal of it is no error. */
	if (unclaimed)
		best_effort(draft_add(draft, &request, &ignored));
	return unclaimed;
}

static void show(struct draft *draft, const char *path)
{
	AUTO(route) struct route route = {0};

	route_find(&route, path, draft->layout->home);
	show_route(draft, &route);
}

static void show_prefix(struct draft *draft, const char *prefix)
{
	AUTO(mem) char *local = path_join(draft->layout->home, ".local");

	if (path_below(draft->layout->home, prefix))
		return;
	for (size_t i = 0; i < LENGTH(prefix_parts); i++) {
		AUTO(mem) char *part = path_join(prefix, prefix_parts[i]);

		/* ~/.local/share holds every application's data. */
		if (!text_equal(prefix, local) || !text_equal(prefix_parts[i], "share"))
			show(draft, part);
	}
}

/* dir is on PATH, or holds the command. A project's bin on PATH does not bring its sources. */
static void show_installation(struct draft *draft, const char *dir, bool for_command)
{
	AUTO(mem) char *inside = text_format("%s/", dir);
	AUTO(mem) char *prefix = path_parent(dir);
	char *modules = strstr(inside, "/node_modules/");

	if (modules) {
		modules[strlen("/node_modules")] = '\0';
		show(draft, inside);
	} else if (text_equal(path_name(dir), "bin") || text_equal(path_name(dir), "sbin")) {
		show(draft, dir);
		if (for_command || !has_entry(prefix, ".git"))
			show_prefix(draft, prefix);
	}
}

static void show_search_dir(struct draft *draft, const char *dir)
{
	AUTO(route) struct route route = {0};

	route_find(&route, dir, draft->layout->home);
	if (S_ISDIR(route.mode) && show_route(draft, &route))
		show_installation(draft, route.target, false);
}

static bool is_program(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static char *find_program(const struct strings *dirs, const char *name, const char *cwd)
{
	if (strchr(name, '/'))
		return path_absolute(cwd, name);
	ARRAY_EACH(dir, dirs) {
		char *path = path_join(*dir, name);

		if (is_program(path))
			return path;
		free(path);
	}
	return NULL;
}

/* The program that a "#!" line names, looking through env. */
static char *read_interpreter(const char *path)
{
	AUTO(fd) int fd = fs_open_file(AT_FDCWD, path);
	char line[256] = "", *rest;

	if (fd < 0 || fd_read(fd, line, sizeof(line) - 1) < 0 || !text_after(line, "#!"))
		return NULL;
	line[strcspn(line, "\r\n")] = '\0';

	const char *word = strtok_r(line + 2, " \t", &rest);

	if (word && text_equal(path_name(word), "env"))
		do
			word = strtok_r(NULL, " \t", &rest);
		while (word && (*word == '-' || strchr(word, '=')));
	return text_copy_optional(word);
}

/* Gives the name of its interpreter, if that should be shown too. */
static char *show_program(struct draft *draft, const char *path, bool for_command)
{
	AUTO(route) struct route route = {0};

	route_find(&route, path, draft->layout->home);
	if (!S_ISREG(route.mode) || is_steerable(draft, &route) ||
	    (!for_command && !is_program(path)))
		return NULL;

	const struct draft_rule *item = draft_rule_for(draft, route.target);
	AUTO(mem) char *dir = path_parent(route.target);
	bool is_ours = !item || item->rank <= RANK_HOME;

	if (item && item->rule.access == ACCESS_HIDE)
		return NULL;
	if (is_unclaimed(draft, route.target) || (item && item->rank == RANK_DERIVED))
		show_installation(draft, dir, true);
	show_route(draft, &route);

	char *interpreter = read_interpreter(route.target);

	/* A bare name only picks among the programs on PATH. */
	if (interpreter && strchr(interpreter, '/') && !is_ours &&
	    is_writable(draft, route.target)) {
		free(interpreter);
		return NULL;
	}
	return interpreter;
}

void program_paths_add_rules(struct draft *draft, const char *search_path, const char *program,
			     const char *cwd)
{
	AUTO(strings) struct strings dirs = {0};
	AUTO(mem) char *list = text_copy(search_path);
	AUTO(mem) char *name = text_copy(program);

	for (char *rest = list, *dir; (dir = strsep(&rest, ":"));) {
		strings_take(&dirs, path_absolute(cwd, dir));
		if (*dir == '/')
			show_search_dir(draft, dirs.items[dirs.count - 1]);
	}
	for (int depth = 0; name && depth <= MOST_INTERPRETERS; depth++) {
		AUTO(mem) char *path = find_program(&dirs, name, cwd);

		free(name);
		name = path ? show_program(draft, path, depth == 0) : NULL;
	}
}

/*
 * These rules are derived, and not asked for, so they show as little as they can. Nothing that a
 * session can write steers them: neither a link nor a "#!" line that lies in a writable path.
 */
#include "policy/program_paths.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "base/fs/memo.h"
#include "base/path.h"

#define ORIGIN "PATH or the command"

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

	return memo_stat(path) != 0;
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
	/* What a session writes to a scratch path never reaches the host's files, which are read
	 * here. */
	return item && item->rule.access != ACCESS_SCRATCH &&
	       (access_is_layered(item->rule.access) || item->rule.access == ACCESS_RW);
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

bool program_paths_is_too_wide(const struct draft *draft, const char *path)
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

void program_paths_add_links(struct draft *draft, const struct route *route)
{
	ARRAY_EACH(hop, &route->hops)
		if (is_unclaimed(draft, hop->path))
			draft_put(draft, &(struct request){ACCESS_RO, hop->path, RANK_HOP, ORIGIN},
				  RULE_LINK, NULL);
}

/* Gives whether the target had no rule before. */
static bool show_route(struct draft *draft, const struct route *route, enum access access)
{
	struct request request = {access, route->target, RANK_DERIVED, ORIGIN};
	const struct draft_rule *item = draft_rule_for(draft, route->target);
	bool unclaimed = is_unclaimed(draft, route->target);
	struct error ignored;

	bool is_hidden = item && item->rule.access == ACCESS_HIDE;

	if (!route->mode || is_hidden || is_steerable(draft, route))
		return false;
	if (unclaimed && program_paths_is_too_wide(draft, route->target))
		return false;
	program_paths_add_links(draft, route);
	/* Nobody asked for this rule, so a refusal of it is no error. */
	if (unclaimed)
		best_effort(draft_add(draft, &request, &ignored));
	return unclaimed;
}

static void show_as(struct draft *draft, const char *path, enum access access)
{
	AUTO(route) struct route route = {0};

	route_find(&route, path, draft->layout->home);
	show_route(draft, &route, access);
}

static void show(struct draft *draft, const char *path)
{
	show_as(draft, path, ACCESS_RO);
}

/* Where a package manager installs for the user, an install works and is dropped. */
static void show_managed_prefix(struct draft *draft, const char *dir)
{
	AUTO(mem) char *prefix = path_parent(dir);
	AUTO(mem) char *lib = path_join(prefix, "lib");
	const char *in_home = path_below(prefix, draft->layout->home);

	if (!in_home || !*in_home || text_equal(in_home, ".local") || has_entry(prefix, ".git"))
		return;
	if (has_entry(prefix, "conda-meta")) {
		show_as(draft, prefix, ACCESS_SCRATCH);
	} else if (has_entry(lib, "node_modules")) {
		show_as(draft, dir, ACCESS_SCRATCH);
		show_as(draft, lib, ACCESS_SCRATCH);
	}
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
	/* conda's bin/mvn, for one, is a link into opt. */
	if (has_entry(prefix, "conda-meta")) {
		AUTO(mem) char *opt = path_join(prefix, "opt");

		show(draft, opt);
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
	if (!S_ISDIR(route.mode))
		return;

	bool was_unclaimed = is_unclaimed(draft, route.target);

	if (was_unclaimed && !is_steerable(draft, &route) && text_ends_with(route.target, "bin"))
		show_managed_prefix(draft, route.target);
	if (show_route(draft, &route, ACCESS_RO) ||
	    (was_unclaimed && draft_shows(draft, route.target)))
		show_installation(draft, route.target, false);
}

static bool is_program(const char *path)
{
	return S_ISREG(memo_stat(path)) && access(path, X_OK) == 0;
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
	show_route(draft, &route, ACCESS_RO);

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

/* As ~/apps/tool-1.0 for tool.sh. ~/Downloads is not, and neither is a checkout. */
static bool is_programs_own(const struct draft *draft, const char *dir, const char *program)
{
	AUTO(mem) char *stem = text_copy_n(program, strcspn(program, ".-_"));
	AUTO(mem) char *parent = path_parent(dir);

	return strlen(stem) > 1 && strncasecmp(path_name(dir), stem, strlen(stem)) == 0 &&
	       !isalpha((unsigned char)path_name(dir)[strlen(stem)]) &&
	       !path_below(draft->layout->home, parent) && !has_entry(dir, ".env") &&
	       !has_entry(parent, ".git") && !strstr(dir, "/.config/");
}

void program_paths_add_installation(struct draft *draft, const char *path, const char *target)
{
	AUTO(mem) char *called_in = path_parent(path);
	AUTO(mem) char *environment = path_parent(called_in);
	AUTO(mem) char *dir = path_parent(target);
	AUTO(mem) char *top = text_equal(path_name(dir), "bin") ? path_parent(dir) : text_copy(dir);

	/* A virtual environment's python is a link to the system's. */
	if (has_entry(environment, "pyvenv.cfg"))
		show_installation(draft, called_in, true);
	if (!is_unclaimed(draft, target))
		return;
	if (strstr(target, "/node_modules/") || has_entry(top, "pyvenv.cfg"))
		show_installation(draft, dir, true);
	else if (is_programs_own(draft, top, path_name(target)))
		show(draft, top);
}

void program_paths_add_needs(struct draft *draft, const char *path, bool is_binary)
{
	AUTO(mem) char *dir = path_parent(path);
	AUTO(mem) char *prefix = path_parent(dir);
	AUTO(mem) char *interpreter = read_interpreter(path);

	if (is_binary && text_equal(path_name(dir), "bin"))
		show_prefix(draft, prefix);
	if (!interpreter || *interpreter != '/')
		return;

	AUTO(route) struct route route = {0};

	route_find(&route, interpreter, draft->layout->home);
	if (!is_steerable(draft, &route) && is_program(interpreter)) {
		program_paths_add_installation(draft, interpreter, route.target);
		free(show_program(draft, interpreter, false));
	}
}

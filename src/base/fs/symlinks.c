#include "base/fs/symlinks.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/fs/memo.h"
#include "base/path.h"

enum {
	MOST_HOPS = 40
};

/* Moves to the parent or a child of route->target. */
static void step(struct route *route, const char *name)
{
	char *next = *name == '.' && (!name[1] || text_equal(name, ".."))
			     ? path_absolute(route->target, name)
			     : path_join(route->target, name);

	free(route->target);
	route->target = next;
	if (route->failure)
		return;
	route->mode = memo_lstat(next);
	route->failure = route->mode ? 0 : errno;
}

/* Steps back from the link at route->target, and gives what is then left to walk. */
static char *follow(struct route *route, const char *rest)
{
	char link[PATH_MAX] = "";
	char *from = route->target;

	if (route->hops.count == MOST_HOPS ||
	    !could_read(readlink(from, link, sizeof(link) - 1), from)) {
		route->failure = ELOOP;
		route->mode = 0;
		return text_copy(rest);
	}
	*ARRAY_PUSH(&route->hops) = (struct hop){.path = from, .final = !*rest};
	route->target = *link == '/' ? text_copy("/") : path_parent(from);
	route->mode = S_IFDIR;
	return path_join(link + strspn(link, "/"), rest);
}

void route_find(struct route *route, const char *path, const char *real)
{
	const char *start = real && path_below(path, real) ? real : "/";
	AUTO(mem) char *pending = text_copy(path_below(path, start));

	*route = (struct route){.target = text_copy(start), .mode = S_IFDIR};
	for (char *rest = pending; *rest;) {
		char *name = rest;

		rest = strchrnul(rest, '/');
		while (*rest == '/')
			*rest++ = '\0';
		step(route, name);
		if (S_ISLNK(route->mode)) {
			rest = follow(route, rest);
			free(pending);
			pending = rest;
		}
	}
}

char *route_real_path(const char *path, const char *real)
{
	AUTO(route) struct route route = {0};

	route_find(&route, path, real);
	if (route.hops.count > 0 || !text_equal(route.target, path))
		return fs_real_path(path);
	return text_copy(path);
}

bool route_has_link_in(const struct route *route, const char *dir)
{
	ARRAY_EACH(hop, &route->hops)
		if (path_below(hop->path, dir))
			return true;
	return false;
}

bool route_leaves(const struct route *route, const char *dir)
{
	return route_has_link_in(route, dir) && !path_below(route->target, dir);
}

void route_cleanup(struct route *route)
{
	ARRAY_EACH(hop, &route->hops)
		free(hop->path);
	free(route->hops.items);
	free(route->target);
	*route = (struct route){0};
}

enum rule_type rule_type_of(mode_t mode)
{
	if (S_ISDIR(mode))
		return RULE_DIR;
	if (S_ISLNK(mode))
		return RULE_LINK;
	return mode ? RULE_FILE : RULE_ABSENT;
}

#include "changes/sensitive/reach.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/fs/symlinks.h"
#include "base/path.h"

enum {
	MOST_ALIASES =
		4 /* in a row. Past that, as in a loop of links, all is taken for sensitive */
};

static const char *const script_endings[] = {".bash", ".cjs", ".js", ".mjs", ".php", ".pl",
					     ".py",   ".rb",  ".sh", ".ts",  ".zsh"};

void reach_add(struct reach *reach, enum reach_kind kind, const char *path, const char *other,
	       struct path_verdict verdict)
{
	ARRAY_EACH(place, reach)
		if (place->kind == kind && text_equal(place->path, path) &&
		    text_equal(place->other, other))
			return;
	*ARRAY_PUSH(reach) =
		(struct reached){kind, text_copy(path), text_copy_optional(other), verdict};
}

/* A link may dangle until the commit creates what it names. */
void reach_add_route(struct reach *reach, enum reach_kind kind, const char *path,
		     const char *reason)
{
	AUTO(route) struct route route = {0};
	const struct path_verdict verdict = {reason, TEST_NONE};

	route_find(&route, path, NULL);
	reach_add(reach, kind, path, NULL, verdict);
	reach_add(reach, kind, route.target, NULL, verdict);
	ARRAY_EACH(hop, &route.hops)
		reach_add(reach, REACH_FILE, hop->path, NULL, verdict);
}

/* Installing a project's packages puts back what its hooks have always called. */
static bool is_script(const struct subject *subject)
{
	if (!subject->old_mode &&
	    (places_is_installed(subject->path) || strstr(subject->path, "venv/")))
		return false;
	for (size_t i = 0; i < LENGTH(script_endings); i++)
		if (text_ends_with(subject->path, script_endings[i]))
			return true;
	return (subject->old_mode | subject->new_mode) & S_IXUSR;
}

static bool matches_below(const char *rest, const char *pattern)
{
	if (places_is_installed(rest))
		return false;
	for (; rest; rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL)
		if (fnmatch(pattern, rest, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
			return true;
	return false;
}

static bool covers(const struct reached *place, const struct subject *subject, const char *rest)
{
	/* A link in place of a directory on the way can supply the place itself. */
	if (!rest)
		return place->kind != REACH_PATTERN && S_ISLNK(subject->new_mode) &&
		       path_below(place->path, subject->path);
	if (place->kind == REACH_PATTERN)
		return matches_below(rest, place->other);
	if (place->kind == REACH_SCRIPT)
		return !*rest && is_script(subject);
	return place->kind != REACH_FILE || !*rest;
}

/* A verdict without a test outranks one with. */
// NOLINTNEXTLINE(misc-no-recursion): it ends at MOST_ALIASES
static struct path_verdict judge(const struct reach *reach, const struct subject *subject,
				 int depth)
{
	struct path_verdict found = places_judge(reach->changes, subject);

	ARRAY_EACH(place, reach) {
		const char *rest = path_below(subject->path, place->path);
		struct path_verdict verdict = place->verdict;

		if (found.reason && found.test == TEST_NONE)
			break;
		if (!covers(place, subject, rest))
			continue;
		if (place->kind == REACH_ALIAS && rest && depth < MOST_ALIASES) {
			AUTO(mem) char *path = path_join(place->other, rest);

			verdict =
				judge(reach,
				      &(struct subject){path, subject->old_mode, subject->new_mode},
				      depth + 1);
		}
		if (verdict.reason)
			found = verdict;
	}
	return found;
}

struct path_verdict reach_judge(const struct reach *reach, const struct subject *subject)
{
	return judge(reach, subject, 0);
}

void reach_cleanup(struct reach *reach)
{
	ARRAY_EACH(place, reach) {
		free(place->path);
		free(place->other);
	}
	free(reach->items);
	strings_cleanup(&reach->links);
	strings_cleanup(&reach->search_path);
}

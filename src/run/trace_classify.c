/* The command chose the paths, and may have done so in the hope of a rule that shows too much. */
#include "run/trace_classify.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "base/fs/mountinfo.h"
#include "base/fs/symlinks.h"
#include "base/path.h"

enum {
	MOST_KEPT = 1000,
	FEWEST_FOLDED = 4
};

/* The profiles know the usual places. These catch a user's own. */
static const char *const secret_names[] = {
	"*secret*",    "*credential*", "*password*", "token",	  "token.*",
	"*[._-]token", "*.env",	       ".env.*",     ".envrc",	  "*.key",
	"*[_-]key",    "*[_-]key.*",   "*.p12",	     "id_rsa*",	  "id_ecdsa*",
	"id_ed25519*", "*shadow",      "*shadow-",   "*_history",
};

struct judge {
	const struct layout *layout;
	struct strings credentials, mounts;
};

static void judge_cleanup(struct judge *judge)
{
	strings_cleanup(&judge->credentials);
	strings_cleanup(&judge->mounts);
}

static struct miss *find(const struct missing *missing, const char *path)
{
	ARRAY_EACH(miss, missing)
		if (text_equal(miss->path, path))
			return miss;
	return NULL;
}

/* What cannot be read outside either, or lies in the host's /proc, no rule can show. */
static bool is_on_host(const char *path, bool *is_dir)
{
	AUTO(route) struct route route = {0};

	if (access(path, R_OK) < 0)
		return false;
	route_find(&route, path, NULL);
	*is_dir = S_ISDIR(route.mode);
	return route.mode && !path_below(route.target, "/proc") &&
	       (!*is_dir || access(path, X_OK) == 0);
}

static struct miss *add(struct missing *missing, const char *path, enum need need, bool is_dir)
{
	struct miss *miss = find(missing, path);

	if (!miss) {
		miss = ARRAY_PUSH(missing);
		*miss = (struct miss){.path = text_copy(path), .is_dir = is_dir};
	}
	if (need > miss->need)
		miss->need = need;
	return miss;
}

void missing_note(struct missing *missing, const char *path, enum need need)
{
	bool is_dir;

	if (!is_on_host(path, &is_dir))
		return;
	if (missing->count < MOST_KEPT || find(missing, path))
		add(missing, path, need, is_dir);
	else
		missing->overflowed = true;
}

static bool has_secret_name(const char *path, const char *home)
{
	AUTO(mem) char *names = text_copy(path_below(path, home) ? path_below(path, home) : path);

	for (char *rest = names; rest;) {
		const char *name = strsep(&rest, "/");

		for (size_t i = 0; i < LENGTH(secret_names); i++)
			if (fnmatch(secret_names[i], name, FNM_CASEFOLD) == 0)
				return true;
	}
	return false;
}

static bool is_credential(const struct judge *judge, const char *path)
{
	ARRAY_EACH(credential, &judge->credentials)
		if (path_below(path, *credential))
			return true;
	return has_secret_name(path, judge->layout->home);
}

static bool is_hidden(const struct judge *judge, const char *path)
{
	const struct rule *rule = layout_rule_for(judge->layout, path);

	return rule && rule->access == ACCESS_HIDE;
}

static bool anywhere_on(const struct judge *judge, const struct route *route,
			bool (*test)(const struct judge *judge, const char *path))
{
	ARRAY_EACH(hop, &route->hops)
		if (test(judge, hop->path))
			return true;
	return test(judge, route->target);
}

/* A rule for it would show much that was not asked for, or change what other rules mean. */
static bool is_too_wide(const struct judge *judge, const struct route *route)
{
	const char *dir = route->target;

	ARRAY_EACH(credential, &judge->credentials)
		if (path_below(*credential, dir))
			return true;
	ARRAY_EACH(rule, &judge->layout->rules)
		if (path_below(rule->path, dir))
			return true;
	return !strchr(dir + 1, '/') || route->mode & S_ISVTX ||
	       mountinfo_lie_below(&judge->mounts, dir);
}

static void classify(const struct judge *judge, struct miss *miss)
{
	AUTO(route) struct route route = {0};

	route_find(&route, miss->path, NULL);

	const struct rule *rule = layout_rule_for(judge->layout, route.target);
	bool is_written = miss->need == NEED_WRITE && access(miss->path, W_OK) == 0;

	miss->access = is_written ? ACCESS_COW : ACCESS_RO;
	miss->kind = miss->is_dir ? MISS_DIRECTORY : MISS_FILE;
	if (is_written)
		miss->kind = MISS_WRITTEN;
	if (anywhere_on(judge, &route, is_credential))
		miss->kind = MISS_CREDENTIAL;
	else if (anywhere_on(judge, &route, is_hidden))
		miss->kind = MISS_HIDDEN;
	else if (!S_ISREG(route.mode) && !miss->is_dir)
		miss->kind = MISS_SPECIAL;
	else if (rule && rule->access != ACCESS_PRIVATE)
		miss->access = rule->access; /* only a link to it is missing */
	else if (miss->is_dir && is_too_wide(judge, &route))
		miss->kind = MISS_TOO_WIDE;
}

static bool is_suggested(const struct miss *miss)
{
	return miss->kind < MISS_SPECIAL;
}

static size_t count_suggested_in(const struct missing *missing, const char *dir)
{
	size_t count = 0;

	ARRAY_EACH(miss, missing) {
		const char *name = path_below(miss->path, dir);

		count += is_suggested(miss) && name && *name && !strchr(name, '/');
	}
	return count;
}

/* The directories that this adds are folded in their turn. */
static void fold(const struct judge *judge, struct missing *missing)
{
	for (size_t i = 0; i < missing->count; i++) {
		AUTO(mem) char *parent = path_parent(missing->items[i].path);
		struct miss whole = {.path = parent, .need = NEED_READ, .is_dir = true};

		if (count_suggested_in(missing, parent) < FEWEST_FOLDED)
			continue;
		classify(judge, &whole);
		if (is_suggested(&whole) && access(parent, R_OK) == 0)
			classify(judge, add(missing, parent, NEED_READ, true));
	}
}

/* Behind a link in a directory lies something that a rule for the directory does not show. */
static bool shows(const struct miss *dir, const struct miss *inner)
{
	AUTO(route) struct route outer_route = {0};
	AUTO(route) struct route inner_route = {0};

	route_find(&outer_route, dir->path, NULL);
	route_find(&inner_route, inner->path, NULL);
	return inner_route.hops.count == outer_route.hops.count;
}

/* A directory that was only looked at lay on the way to what is in it. */
static void drop_repeats(struct missing *missing)
{
	struct miss *end = missing->items + missing->count;

	for (struct miss *dir = missing->items; dir < end; dir++) {
		for (struct miss *inner = dir + 1;
		     inner < end && path_below(inner->path, dir->path); inner++) {
			if (dir->need == NEED_LOOK) {
				dir->kind = MISS_COVERED;
			} else if (is_suggested(dir) && is_suggested(inner) && shows(dir, inner)) {
				if (inner->kind == MISS_WRITTEN && dir->kind != MISS_WRITTEN) {
					dir->kind = MISS_WRITTEN;
					dir->access = inner->access;
				}
				inner->kind = MISS_COVERED;
			}
		}
	}
}

static int compare_misses(const void *a, const void *b)
{
	return path_compare(((const struct miss *)a)->path, ((const struct miss *)b)->path);
}

static void list_credentials(struct judge *judge, const struct policy *policy,
			     const struct missing *missing)
{
	ARRAY_EACH(path, &policy->credentials)
		strings_take(&judge->credentials, fs_real_path(*path));
	ARRAY_EACH(miss, missing)
		if (has_secret_name(miss->path, judge->layout->home))
			strings_take(&judge->credentials, fs_real_path(miss->path));
}

void missing_judge(struct missing *missing, const struct policy *policy)
{
	AUTO(judge) struct judge judge = {.layout = &policy->layout};

	if (missing->count == 0)
		return;
	list_credentials(&judge, policy, missing);
	mountinfo_list(&judge.mounts);
	ARRAY_EACH(miss, missing)
		classify(&judge, miss);
	fold(&judge, missing);
	mem_sort(missing->items, missing->count, sizeof(*missing->items), compare_misses);
	drop_repeats(missing);
}

void missing_cleanup(struct missing *missing)
{
	ARRAY_EACH(miss, missing)
		free(miss->path);
	free(missing->items);
	*missing = (struct missing){0};
}

#include "policy/rule_requests.h"

#include <fnmatch.h>
#include <string.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"

static struct draft_rule *rule_at(const struct draft *draft, const char *path)
{
	struct draft_rule *item = draft_rule_for(draft, path);

	return item && text_equal(item->rule.path, path) ? item : NULL;
}

/* A layer needs a directory on the host to commit into. Where there is none, nothing shows. */
static int add_private(struct draft *draft, struct wish wish, const struct route *route,
		       struct error *err)
{
	if (!route->mode && wish.rank == RANK_FLAG)
		return error_set(err, "--private %s: %s", wish.path, strerror(route->failure));
	if (!route->mode)
		wish.access = ACCESS_SCRATCH;
	else if (!S_ISDIR(route->mode) && rank_is_users(wish.rank))
		return error_set(err, "%s: private %s: it is not a directory", wish.origin,
				 wish.path);
	else if (!S_ISDIR(route->mode))
		return 0;
	return draft_add(draft, &wish, err);
}

/* It is admitted as a scratch directory would be, which need not exist. */
static int add_made(struct draft *draft, struct wish wish, const struct route *route,
		    struct error *err)
{
	wish.access = route->mode ? ACCESS_RW : ACCESS_SCRATCH;
	if (draft_add(draft, &wish, err) < 0)
		return -1;

	struct draft_rule *item = rule_at(draft, route->target);

	if (item && item->origin == wish.origin && !route->mode) {
		item->rule.access = ACCESS_RW;
		item->rule.type = RULE_DIR;
		item->rule.made = true;
	}
	return 0;
}

/* The one place where a profile may keep part of the workspace out of the review. */
static int add_git_litter(struct draft *draft, struct wish wish, struct error *err)
{
	const struct draft_rule *item = draft_rule_for(draft, wish.path);

	if (!item || item->rule.access != ACCESS_COW || draft->stored)
		return 0;
	wish.rank = RANK_CONFIG;
	return draft_add(draft, &wish, err);
}

static void mark_as_agents(const struct draft *draft, const char *path)
{
	struct draft_rule *item = rule_at(draft, path);

	if (item && item->rule.access == ACCESS_COW)
		item->rule.of_agent = true;
}

static int add_agent_setting(struct draft *draft, const struct wish *wish,
			     const struct route *route, struct error *err)
{
	if (draft_add(draft, wish, err) < 0)
		return -1;
	mark_as_agents(draft, route->target);
	ARRAY_EACH(hop, &route->hops)
		mark_as_agents(draft, hop->path);
	return 0;
}

static int add_one(struct draft *draft, const struct wish *wish, const struct setting *setting,
		   struct error *err)
{
	bool is_made = wish->access == ACCESS_RW && !setting->is_flag &&
		       strstr(setting->value, "${workspace_id}");
	bool is_agents = wish->access == ACCESS_COW && wish->rank == RANK_BUILT_IN &&
			 !text_equal(setting->profile, "default");
	AUTO(route) struct route route = {0};

	if (!is_made && !is_agents && wish->access != ACCESS_PRIVATE)
		return draft_add(draft, wish, err);
	route_find(&route, wish->path, draft->layout->home);
	if (is_agents)
		return add_agent_setting(draft, wish, &route, err);
	return is_made ? add_made(draft, *wish, &route, err)
		       : add_private(draft, *wish, &route, err);
}

static int add_matches(struct draft *draft, struct wish wish, const struct setting *setting,
		       struct error *err)
{
	const char *pattern = path_name(setting->value);
	AUTO(mem) char *parent = path_parent(wish.path);
	AUTO(mem) char *real = fs_real_path(parent);
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, real);
	AUTO(strings) struct strings names = {0};

	could_read(fs_list(dir, &names), real);
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *path = path_join(parent, *name);

		wish.path = path;
		if (fnmatch(pattern, *name, 0) == 0 && add_one(draft, &wish, setting, err) < 0)
			return -1;
	}
	return 0;
}

int wishes_add(struct draft *draft, const struct wish *wish, const struct setting *setting,
	       struct error *err)
{
	bool is_built_in = wish->rank == RANK_BUILT_IN;

	if (is_built_in && strchr(path_name(setting->value), '*'))
		return add_matches(draft, *wish, setting, err);
	if (is_built_in && wish->access == ACCESS_SCRATCH &&
	    text_after(setting->value, "${git_dir}/"))
		return add_git_litter(draft, *wish, err);
	return add_one(draft, wish, setting, err);
}

#include "policy/rule_requests.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "base/fs/memo.h"
#include "base/path.h"

static struct draft_rule *rule_at(const struct draft *draft, const char *path)
{
	struct draft_rule *item = draft_rule_for(draft, path);

	return item && text_equal(item->rule.path, path) ? item : NULL;
}

/* A layer needs a directory on the host to commit into. Where there is none, nothing shows. */
static int add_private(struct draft *draft, struct request request, const struct route *route,
		       struct error *err)
{
	if (!route->mode && request.rank == RANK_FLAG)
		return error_set(err, "--private %s: %s", request.path, strerror(route->failure));
	if (!route->mode)
		request.access = ACCESS_SCRATCH;
	else if (!S_ISDIR(route->mode) && rank_is_users(request.rank))
		return error_set(err, "%s: private %s: it is not a directory", request.origin,
				 request.path);
	else if (!S_ISDIR(route->mode))
		return 0;
	return draft_add(draft, &request, err);
}

/* It is admitted as a scratch directory would be, which need not exist. */
static int add_made(struct draft *draft, struct request request, const struct route *route,
		    struct error *err)
{
	request.access = route->mode ? ACCESS_RW : ACCESS_SCRATCH;
	if (draft_add(draft, &request, err) < 0)
		return -1;

	struct draft_rule *item = rule_at(draft, route->target);

	if (item && item->origin == request.origin && !route->mode) {
		item->rule.access = ACCESS_RW;
		item->rule.type = RULE_DIR;
		item->rule.made = true;
	}
	return 0;
}

/* The one place where a profile may keep part of the workspace out of the review. */
static int add_scratch_in_git_dir(struct draft *draft, struct request request, struct error *err)
{
	const struct draft_rule *item = draft_rule_for(draft, request.path);

	if (!item || item->rule.access != ACCESS_COW || draft->stored)
		return 0;
	request.rank = RANK_CONFIG;
	return draft_add(draft, &request, err);
}

static void mark_as_agents(const struct draft *draft, const char *path)
{
	struct draft_rule *item = rule_at(draft, path);

	if (item && item->rule.access == ACCESS_COW)
		item->rule.of_agent = true;
}

static int add_agent_setting(struct draft *draft, const struct request *request,
			     const struct route *route, struct error *err)
{
	if (draft_add(draft, request, err) < 0)
		return -1;
	mark_as_agents(draft, route->target);
	ARRAY_EACH(hop, &route->hops)
		mark_as_agents(draft, hop->path);
	return 0;
}

/* A profile of the user's may also name a second project, which is no dot file. */
static bool is_agents_setting(const struct draft *draft, const struct request *request,
			      const struct setting *setting)
{
	const char *in_home = path_below(request->path, draft->layout->home);
	bool is_dot_file = in_home ? *in_home == '.' : *path_name(request->path) == '.';

	if (request->access != ACCESS_COW || !setting->profile ||
	    text_equal(setting->profile, "default"))
		return false;
	return request->rank == RANK_BUILT_IN || is_dot_file;
}

static int add_one(struct draft *draft, const struct request *request,
		   const struct setting *setting, struct error *err)
{
	bool is_made = request->access == ACCESS_RW && !setting->is_flag &&
		       strstr(setting->value, "${workspace_id}");
	bool is_agents = is_agents_setting(draft, request, setting);
	AUTO(route) struct route route = {0};

	if (!is_made && !is_agents && request->access != ACCESS_PRIVATE)
		return draft_add(draft, request, err);
	route_find(&route, request->path, draft->layout->home);
	if (is_agents)
		return add_agent_setting(draft, request, &route, err);
	return is_made ? add_made(draft, *request, &route, err)
		       : add_private(draft, *request, &route, err);
}

static int add_matches(struct draft *draft, struct request request, const struct setting *setting,
		       struct error *err)
{
	const char *pattern = path_name(setting->value);
	AUTO(mem) char *parent = path_parent(request.path);
	AUTO(strings) struct strings names = {0};

	memo_list(parent, &names);
	ARRAY_EACH(name, &names) {
		if (fnmatch(pattern, *name, 0) != 0)
			continue;

		AUTO(mem) char *path = path_join(parent, *name);

		request.path = path;
		if (add_one(draft, &request, setting, err) < 0)
			return -1;
	}
	return 0;
}

int rule_requests_add(struct draft *draft, const struct request *request,
		      const struct setting *setting, struct error *err)
{
	bool is_built_in = request->rank == RANK_BUILT_IN;

	if (is_built_in && strchr(path_name(setting->value), '*'))
		return add_matches(draft, *request, setting, err);
	if (is_built_in && request->access == ACCESS_SCRATCH &&
	    text_after(setting->value, "${git_dir}/"))
		return add_scratch_in_git_dir(draft, *request, err);
	return add_one(draft, request, setting, err);
}

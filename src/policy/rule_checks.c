/* Which paths a rule may name. What a flag cannot have is an error; a profile's is passed over. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "policy/draft.h"

static const char *host_objection(const struct request *request, const struct route *route)
{
	const char *target = route->target;
	mode_t mode = route->mode;

	if (text_equal(target, "/") || text_equal(target, "/dev") || path_below(target, "/proc"))
		return "the sandbox has one of its own";
	if (request->access == ACCESS_HIDE || request->access == ACCESS_PRIVATE)
		return NULL;

	/*
	 * A flag that names nothing is most likely a typo. A login file comes with the first login.
	 */
	bool must_exist = request->rank == RANK_FLAG && request->access != ACCESS_LOGIN;
	bool can_be_made_inside = route->failure == ENOENT && access_is_layered(request->access);

	if (!mode && (must_exist || !can_be_made_inside))
		return strerror(route->failure);
	if (request->access == ACCESS_LOGIN && mode && !S_ISREG(mode))
		return "it is not a regular file";
	if (request->access != ACCESS_RW && mode && !S_ISREG(mode) && !S_ISDIR(mode))
		return "a socket, FIFO or device can only be shown with --rw";
	if (request->access != ACCESS_RW && mode && access(target, S_ISDIR(mode) ? X_OK : R_OK) < 0)
		return strerror(errno);
	return NULL;
}

/* A path that names a hidden place outright is an exception to the hide; a link into it is not. */
static const char *hide_objection(const struct draft *draft, const struct request *request,
				  const char *path, bool linked)
{
	for (const struct draft_rule *item = draft_rule_for(draft, path); item;
	     item = draft_rule_above(draft, item)) {
		const struct rule *rule = &item->rule;

		if (rule->own)
			return "it lies in ephemeral's own state or config";
		if (rule->access != ACCESS_HIDE || request->access == ACCESS_HIDE ||
		    request->access == ACCESS_PRIVATE)
			continue;
		if (request->rank == RANK_WORKSPACE && item->binding &&
		    text_equal(rule->path, path))
			return "a rule hides it";
		if (request->rank == RANK_NARROWING ||
		    (request->rank <= RANK_BUILT_IN && item->binding))
			return "a rule hides it";
		if (linked && !path_below(request->path, rule->path) &&
		    !(rule->alias && path_below(request->path, rule->alias)))
			return "it is a link to a hidden path";
	}
	return NULL;
}

static bool is_reviewed(const struct layout *layout, const struct rule *rule)
{
	while (rule && rule->access == ACCESS_HIDE)
		rule = layout_rule_above(layout, rule);
	return rule && rule->access == ACCESS_COW;
}

/* Nothing that an earlier run wrote may drop out of the review, or be covered by a new mount. */
static const char *session_objection(const struct layout *stored, const struct request *request,
				     const char *path)
{
	const struct rule *rule = layout_rule_for(stored, path);

	if (rule && text_equal(rule->path, path) && rule->access == request->access)
		return NULL;
	if (!rule)
		return NULL;

	bool is_top_of_layer = rule->layer >= 0 && text_equal(rule->path, path);

	if (access_is_layered(rule->access) || is_reviewed(stored, rule) || is_top_of_layer)
		return "the session already has a layer there, and a resume cannot change that";
	ARRAY_EACH(inner, &stored->rules)
		if (request->access != ACCESS_HIDE && inner->layer >= 0 &&
		    path_below(inner->path, path) &&
		    !path_below(stored->layers.items[inner->layer].root, path))
			return "the session holds files beneath it, and a resume cannot cover "
			       "those";
	return NULL;
}

/* Whoever can write the workspace could point a link in it anywhere, and the rule would follow. */
static bool is_steered(const struct draft *draft, const struct request *request,
		       const struct route *route)
{
	const char *workspace = draft->layout->workspace;

	if ((request->rank != RANK_CONFIG && request->rank != RANK_NARROWING) ||
	    request->access == ACCESS_HIDE)
		return false;
	if (request->access == ACCESS_RO && request->rank == RANK_CONFIG)
		return route_leaves(route, workspace);
	return route_has_link_in(route, workspace);
}

static const char *objection(const struct draft *draft, const struct request *request,
			     const struct route *route)
{
	const char *reason = host_objection(request, route);

	if (reason || request->rank == RANK_OWN)
		return reason;
	/* A variable such as GOPATH may point anywhere. */
	if (request->rank <= RANK_BUILT_IN && path_below(draft->layout->home, route->target))
		return "it holds the home directory";
	if (request->rank == RANK_NARROWING && request->access == ACCESS_RO &&
	    text_equal(route->target, draft->layout->workspace))
		return "only a flag changes how the workspace itself is shown";
	if (is_steered(draft, request, route))
		return "it is reached through a link in the workspace; name the target itself";
	reason = hide_objection(draft, request, route->target, route->hops.count > 0);
	ARRAY_EACH(hop, &route->hops)
		reason = reason ? reason : hide_objection(draft, request, hop->path, true);
	if (reason || !draft->stored)
		return reason;
	return session_objection(draft->stored, request, route->target);
}

int draft_admit(struct draft *draft, const struct request *request, const struct route *route,
		struct error *err)
{
	const char *reason = objection(draft, request, route);
	const char *key = access_names[request->access];

	if (!reason)
		return 1;
	if (request->rank == RANK_FLAG)
		return error_set(err, "--%s %s: %s", key, request->path, reason);
	if (request->rank == RANK_WORKSPACE || request->rank == RANK_OWN ||
	    request->rank == RANK_HOME)
		return error_set(err, "cannot use %s as %s: %s", request->path, request->origin,
				 reason);
	/*
	 * One config serves several machines, so a path that is missing here is not worth a word.
	 */
	if (rank_is_users(request->rank) &&
	    (route->failure != ENOENT || request->access == ACCESS_HIDE))
		strings_take(draft->warnings,
			     text_format("%s: %s %s is passed over: %s", request->origin, key,
					 request->path, reason));
	return 0;
}

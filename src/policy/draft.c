#include "policy/draft.h"

#include <string.h>
#include <sys/stat.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"

/* Installed software and its settings, where no service of the user's keeps a socket. */
static const char *const system_dirs[] = {"/usr",    "/etc",  "/opt",	    "/bin",
					  "/sbin",   "/lib",  "/lib32",	    "/lib64",
					  "/libx32", "/snap", "/nix/store", "/gnu/store"};

bool access_is_layered(enum access access)
{
	return access == ACCESS_COW || access == ACCESS_SCRATCH || access == ACCESS_LOGIN;
}

bool rank_is_users(enum rank rank)
{
	return rank == RANK_CONFIG || rank == RANK_NARROWING || rank == RANK_FLAG;
}

static bool is_system(const struct draft *draft, const char *path)
{
	for (size_t i = 0; i < LENGTH(system_dirs); i++)
		if (path_below(path, system_dirs[i]))
			return !path_below(path, draft->layout->home) &&
			       !path_below(path, draft->layout->workspace);
	return false;
}

static struct path_table first_rules(const struct draft *draft, size_t count)
{
	return (struct path_table){draft->items, count, sizeof(*draft->items)};
}

static struct draft_rule *last_covering(const struct draft *draft, size_t count, const char *path)
{
	ptrdiff_t found = path_table_covering(first_rules(draft, count), path);

	return found < 0 ? NULL : &draft->items[found];
}

struct draft_rule *draft_rule_for(const struct draft *draft, const char *path)
{
	return last_covering(draft, draft->count, path);
}

bool draft_shows(const struct draft *draft, const char *path)
{
	const struct draft_rule *item = draft_rule_for(draft, path);

	return item && item->rule.access != ACCESS_PRIVATE && item->rule.access != ACCESS_HIDE;
}

struct draft_rule *draft_rule_above(const struct draft *draft, const struct draft_rule *item)
{
	return last_covering(draft, (size_t)(item - draft->items), item->rule.path);
}

struct draft_rule *draft_rule_around(const struct draft *draft, const struct draft_rule *item)
{
	struct draft_rule *above = draft_rule_above(draft, item);

	while (above && above->rule.access == ACCESS_HIDE)
		above = draft_rule_above(draft, above);
	return above;
}

static struct draft_rule *find_or_insert(struct draft *draft, const char *path, bool *is_new)
{
	size_t at = path_table_position(first_rules(draft, draft->count), path);

	*is_new = at == 0 || !text_equal(draft->items[at - 1].rule.path, path);
	if (!*is_new)
		return &draft->items[at - 1];
	(void)ARRAY_PUSH(draft);
	memmove(draft->items + at + 1, draft->items + at,
		(draft->count - 1 - at) * sizeof(*draft->items));
	draft->items[at] = (struct draft_rule){.rule = {.path = text_copy(path), .layer = -1}};
	return &draft->items[at];
}

static bool gives_way(const struct draft_rule *item, const struct request *request)
{
	/* A stored layer keeps its rule, and a link that only led elsewhere holds nothing. */
	if (item->rank == RANK_STORED && item->rule.layer >= 0)
		return false;
	if (item->rank == RANK_STORED && item->rule.type == RULE_LINK &&
	    item->rule.access == ACCESS_RO)
		return request->rank > RANK_DERIVED;
	if (item->rank != request->rank)
		return item->rank < request->rank;
	/* An agent's profile opens the credential file that the default one hides. */
	if (request->access == ACCESS_LOGIN && request->rank == RANK_BUILT_IN)
		return true;
	/* Two profiles may reach one directory through links; then it had better be reviewed. */
	if (request->rank == RANK_BUILT_IN && item->rule.access == ACCESS_COW)
		return request->access == ACCESS_HIDE;
	return item->rule.access != ACCESS_HIDE;
}

void draft_put(struct draft *draft, const struct request *request, enum rule_type type,
	       const char *alias)
{
	bool is_new;
	struct draft_rule *item = find_or_insert(draft, request->path, &is_new);

	if (!item->rule.alias && request->rank != RANK_NARROWING)
		item->rule.alias = text_copy_optional(alias);
	if (!is_new && !gives_way(item, request))
		return;
	item->rank = request->rank;
	item->origin = request->origin;
	item->binding = request->rank > RANK_HOME && request->rank != RANK_OWN &&
			!access_is_layered(request->access);
	item->rule.access = request->access;
	item->rule.type = type;
	item->rule.own = request->rank == RANK_OWN;
	item->rule.system = request->access == ACCESS_RO && is_system(draft, request->path);
}

/* A link that stands for the path can be replaced like the file itself, as "sed -i" does. */
static void put_hop(struct draft *draft, const struct request *request, const struct hop *hop)
{
	struct request link = *request;
	const struct rule *stored =
		draft->stored ? layout_rule_for(draft->stored, hop->path) : NULL;
	bool is_same = hop->final &&
		       (access_is_layered(request->access) || request->access == ACCESS_HIDE);

	bool is_in_earlier_layer = stored && access_is_layered(stored->access);

	if (is_in_earlier_layer && request->rank != RANK_OWN)
		return;
	if (!is_same && request->access == ACCESS_HIDE)
		return;
	link.path = hop->path;
	if (!is_same) {
		link.access = ACCESS_RO;
		link.rank = RANK_HOP;
	}
	draft_put(draft, &link, RULE_LINK,
		  is_same && !text_equal(hop->path, request->path) ? request->path : NULL);
}

int draft_add(struct draft *draft, const struct request *request, struct error *err)
{
	AUTO(route) struct route route = {0};
	struct request real = *request;

	route_find(&route, request->path, draft->layout->home);

	int admitted = draft_admit(draft, request, &route, err);

	if (admitted <= 0)
		return admitted;
	ARRAY_EACH(hop, &route.hops)
		put_hop(draft, request, hop);
	real.path = route.target;
	draft_put(draft, &real,
		  request->access == ACCESS_PRIVATE ? RULE_DIR : rule_type_of(route.mode),
		  route.hops.count > 0 ? request->path : NULL);
	return 0;
}

/* Whether a writable path is a directory decided its layer, so that much cannot change. */
static enum rule_type present_type(const struct rule *rule)
{
	struct entry entry;

	if (!could_read(fs_stat(AT_FDCWD, rule->path, &entry), rule->path) ||
	    (rule->layer >= 0 && (rule->type == RULE_DIR || S_ISDIR(entry.mode))))
		return rule->type;
	return rule_type_of(entry.mode);
}

void draft_restore(struct draft *draft, const struct layout *stored)
{
	draft->stored = stored;
	ARRAY_EACH(rule, &stored->rules) {
		struct draft_rule *item = ARRAY_PUSH(draft);

		*item = (struct draft_rule){*rule, rule->own ? RANK_OWN : RANK_STORED,
					    "the session", false};
		item->rule.path = text_copy(rule->path);
		item->rule.alias = text_copy_optional(rule->alias);
		item->rule.type = present_type(rule);
	}
}

void draft_remove(struct draft *draft, struct draft_rule *item)
{
	free(item->rule.path);
	free(item->rule.alias);
	draft->count--;
	memmove(item, item + 1, (size_t)(draft->items + draft->count - item) * sizeof(*item));
}

void draft_cleanup(struct draft *draft)
{
	while (draft->count > 0)
		draft_remove(draft, &draft->items[draft->count - 1]);
	free(draft->items);
	draft->items = NULL;
}

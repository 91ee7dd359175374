/* Each rule's meaning depends on the rules around it. This settles that, from the top down. */
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/fs/mountinfo.h"
#include "base/path.h"
#include "config/conf.h"
#include "policy/draft.h"

static bool is_new(const struct draft_rule *item)
{
	return item->rank != RANK_STORED;
}

static bool shows_host(const struct draft_rule *item)
{
	return item && item->rule.access != ACCESS_PRIVATE && item->rule.access != ACCESS_HIDE;
}

static bool is_unlayered(const struct draft_rule *item)
{
	return item && (item->rule.access == ACCESS_RO || item->rule.access == ACCESS_RW);
}

/* A profile's rule must not take part of the user's work out of the review, or out of --live. */
static bool intrudes(const struct draft_rule *item, const struct draft_rule *above)
{
	enum access access = item->rule.access;

	if (item->rank > RANK_BUILT_IN || !shows_host(above) || access == ACCESS_HIDE)
		return false;
	/* An agent's profile knows which part of its own settings is bookkeeping. */
	if (above->rule.of_agent && above->rank == RANK_BUILT_IN && access == ACCESS_SCRATCH)
		return false;
	if (above->rule.access == ACCESS_COW)
		return access == ACCESS_RO || access == ACCESS_SCRATCH || access == ACCESS_PRIVATE;
	return above->binding;
}

static bool is_needless(const struct draft_rule *item, const struct draft_rule *above)
{
	/* In an agent's private directory, a hide keeps transcripts from being copied in. */
	bool is_in_agents_dir =
		above && above->rule.access == ACCESS_PRIVATE && above->rank == RANK_BUILT_IN;

	if (item->rule.access == ACCESS_HIDE)
		return item->rank == RANK_BUILT_IN && !shows_host(above) && !is_in_agents_dir;
	if (item->rule.access != ACCESS_RO || !shows_host(above))
		return false;
	return item->rule.type == RULE_LINK ||
	       (above->rule.access == ACCESS_RO && !rank_is_users(item->rank));
}

static void prune(struct draft *draft)
{
	/* The places of the kept rules that lie above the present one, from the top down. */
	AUTO(mem) size_t *chain = mem_zeroed(draft->count, sizeof(*chain));
	size_t depth = 0;

	for (size_t i = 0; i < draft->count;) {
		struct draft_rule *item = &draft->items[i];

		while (depth > 0 &&
		       !path_below(item->rule.path, draft->items[chain[depth - 1]].rule.path))
			depth--;

		const struct draft_rule *above = depth > 0 ? &draft->items[chain[depth - 1]] : NULL;

		if (is_new(item) && (intrudes(item, above) || is_needless(item, above)))
			draft_remove(draft, item);
		else
			chain[depth++] = i++;
	}
}

static char *nearest_existing_parent(const char *path)
{
	char *parent = path_parent(path);
	struct stat status;

	while (!could_read(lstat(parent, &status), parent) && *path_name(parent)) {
		AUTO(mem) char *missing = parent;

		parent = path_parent(missing);
	}
	return parent;
}

/* Programs save by rename, so a writable file needs a writable directory around it. */
static bool needs_home(const struct draft *draft, const struct draft_rule *item)
{
	if (!is_new(item) || !access_is_layered(item->rule.access) || item->rule.type == RULE_DIR)
		return false;

	const struct draft_rule *around = draft_rule_around(draft, item);

	return !around || is_unlayered(around);
}

/* Gives a writable file a writable directory around it, or drops the file's rule. */
static int find_home(struct draft *draft, struct draft_rule *item, struct error *err)
{
	struct draft_rule *around = draft_rule_around(draft, item);
	AUTO(mem) char *parent = nearest_existing_parent(item->rule.path);
	const struct draft_rule *there = draft_rule_for(draft, parent);

	if (around && around->rank == RANK_DERIVED) {
		around->rule.access = ACCESS_SCRATCH;
		around->rule.system = false;
	} else if (item->rule.type == RULE_LINK && !shows_host(draft_rule_above(draft, item))) {
		item->rule.access = ACCESS_RO;
	} else if (!there && *path_name(parent) &&
		   (item->rule.type != RULE_ABSENT || item->rule.access != ACCESS_SCRATCH)) {
		draft_put(draft, &(struct request){ACCESS_PRIVATE, parent, RANK_HOME, item->origin},
			  RULE_DIR, NULL);
	} else if (rank_is_users(item->rank) && item->rule.type == RULE_FILE) {
		(void)error_set(err, "%s: %s cannot be copy-on-write by itself in %s", item->origin,
				item->rule.path, parent);
		return error_hint(err, "name its directory instead");
	} else {
		draft_remove(draft, item);
	}
	return 0;
}

static int find_homes(struct draft *draft, struct error *err)
{
	for (size_t i = 0; i < draft->count;) {
		if (!needs_home(draft, &draft->items[i]))
			i++;
		else if (find_home(draft, &draft->items[i], err) < 0)
			return -1;
	}
	return 0;
}

/*
 * A mount needs an existing mount point. Without one, the command could write a config with hooks.
 */
static int check_own(const struct draft *draft, struct error *err)
{
	ARRAY_EACH(item, draft) {
		if (!item->rule.own || item->rule.type != RULE_ABSENT)
			continue;

		const struct draft_rule *above = draft_rule_above(draft, item);

		if (!above || above->rule.access != ACCESS_RW)
			continue;
		(void)error_set(err, "%s is writable for real, so the command could create %s",
				above->rule.path, item->rule.path);
		return error_hint(err, "create that directory first; it is then hidden");
	}
	return 0;
}

/* No overlay can reach across a mount, so each directory beside the way to it gets its own. */
static void split_at_mounts(struct draft *draft, const struct strings *mounts)
{
	for (size_t i = 0; i < draft->count; i++) {
		const struct draft_rule whole = draft->items[i];

		if (!is_new(&whole) || !access_is_layered(whole.rule.access) ||
		    whole.rule.type != RULE_DIR || !mountinfo_lie_below(mounts, whole.rule.path))
			continue;

		AUTO(fd) int dir = fs_open_dir(AT_FDCWD, whole.rule.path);
		AUTO(strings) struct strings names = {0};

		could_read(fs_list_dirs(dir, &names), whole.rule.path);
		ARRAY_EACH(name, &names) {
			AUTO(mem) char *path = path_join(whole.rule.path, *name);

			if (!text_equal(draft_rule_for(draft, path)->rule.path, path) &&
			    could_read(access(path, R_OK | X_OK), path))
				draft_put(draft,
					  &(struct request){whole.rule.access, path, whole.rank,
							    whole.origin},
					  RULE_DIR, NULL);
		}
	}
}

static int layer_for(struct draft *draft, const struct draft_rule *item,
		     const struct strings *mounts)
{
	struct layout *layout = draft->layout;
	bool is_private = item->rule.access == ACCESS_PRIVATE;

	if (item->rule.type != RULE_DIR)
		return draft_rule_around(draft, item)->rule.layer;

	const struct draft_rule *above = draft_rule_above(draft, item);

	if (!is_private && above && above->rule.layer >= 0 &&
	    layout->layers.items[above->rule.layer].kind == LAYER_OVERLAY &&
	    !mountinfo_lie_below(mounts, layout->layers.items[above->rule.layer].root))
		return above->rule.layer;
	*ARRAY_PUSH(&layout->layers) = (struct layer){text_copy(item->rule.path),
						      is_private ? LAYER_PRIVATE : LAYER_OVERLAY};
	return (int)layout->layers.count - 1;
}

/*
 * Some software in /opt keeps a database's socket beside it, as XAMPP does. A bind lets that
 * through and an overlay does not, so there is one wherever the kernel surely allows it.
 */
static void close_sockets_in_opt(struct draft *draft, const struct strings *mounts)
{
	struct draft_rule *item = draft_rule_for(draft, "/opt");
	struct statfs filesystem;
	struct stat status;

	if (!item || !item->rule.system || !text_equal(item->rule.path, "/opt") ||
	    !could_read(stat("/opt", &status), "/opt") ||
	    !could_read(statfs("/opt", &filesystem), "/opt"))
		return;

	bool has_no_directory = status.st_nlink == 2;

	item->rule.system = has_no_directory || filesystem.f_type == OVERLAYFS_SUPER_MAGIC ||
			    mountinfo_lie_below(mounts, "/opt");
}

int draft_finish(struct draft *draft, struct error *err)
{
	AUTO(strings) struct strings mounts = {0};

	prune(draft);
	if (find_homes(draft, err) < 0 || check_own(draft, err) < 0)
		return -1;
	mountinfo_list(&mounts);
	split_at_mounts(draft, &mounts);
	close_sockets_in_opt(draft, &mounts);
	ARRAY_EACH(item, draft)
		if (is_new(item) &&
		    (access_is_layered(item->rule.access) || item->rule.access == ACCESS_PRIVATE))
			item->rule.layer = layer_for(draft, item, &mounts);
	ARRAY_EACH(item, draft) {
		*ARRAY_PUSH(&draft->layout->rules) = item->rule;
		if (draft->origins)
			setting_list_add(draft->origins, access_names[item->rule.access],
					 item->rule.path, item->origin);
	}
	draft->count = 0;
	return 0;
}

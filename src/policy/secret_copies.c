#include "policy/secret_copies.h"

#include <fnmatch.h>
#include <string.h>

#include "base/escape.h"
#include "base/failure.h"

#include "base/fs/fs.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "config/values.h"

#define SETTINGS                                                                                   \
	".*|*.env|*.env.*|*.json|*.jsonc|*.toml|*.yml|*.yaml|*.ini|*.cfg|*.conf|*.properties|*."   \
	"tfvars|*.sh"
#define NOT_THE_USERS ".git|.hg|.jj|.svn|node_modules|.venv|venv|site-packages|vendor|target|.cache"

enum {
	FILE_LIMIT = 1 << 20 /* a larger one is no file of keys */
};

/*
 * A start with no flag must not grow with the workspace. So for an agent's key it looks only at the
 * top, and in the dot directories there, such as .claude.
 */
static void list_workspaces_own(const struct layout *layout, bool is_thorough,
				struct strings *paths)
{
	AUTO(tree_walk)
	struct tree_walk walk = tree_walk_below(AT_FDCWD, layout->workspace, layout->workspace);

	while (tree_walk_next(&walk)) {
		bool is_near = walk.depth == 1 && *walk.name == '.';

		if (walk.type == DT_REG && fnmatch("@(" SETTINGS ")", walk.name, FNM_EXTMATCH) == 0)
			strings_add(paths, walk.path);
		if (walk.type == DT_DIR && (is_thorough || is_near) &&
		    !value_is_among(walk.name, NOT_THE_USERS))
			tree_walk_enter(&walk);
	}
	could_read(tree_walk_check(&walk), layout->workspace);
}

static void list_candidates(const struct policy *policy, bool is_thorough, struct strings *paths)
{
	const struct layout *layout = &policy->layout;

	ARRAY_EACH(rule, &layout->rules)
		if (rule->type == RULE_FILE && !rule->system)
			strings_add(paths, rule->path);
	ARRAY_EACH(path, &policy->credentials)
		if (path_below(*path, layout->workspace))
			strings_add(paths, *path);
	list_workspaces_own(layout, is_thorough, paths);
	strings_sort(paths);
}

/* A file that is shown as a copy has the placeholder; see run/clean_text.h. */
static const struct proxied_secret *find_in(const struct policy *policy, const char *path)
{
	AUTO(bytes) struct bytes text = {0};

	if (!layout_shows(&policy->layout, path) || mixed_files_has(&policy->mixed, path) ||
	    !could_read(fs_read(AT_FDCWD, path, FILE_LIMIT, &text), path))
		return NULL;
	ARRAY_EACH(secret, &policy->proxied)
		if (memmem(bytes_text(&text), text.size, secret->value, strlen(secret->value)))
			return secret;
	return NULL;
}

int secret_copies_check(struct policy *policy, size_t named, struct error *err)
{
	AUTO(strings) struct strings paths = {0};

	list_candidates(policy, named > 0, &paths);
	ARRAY_EACH(path, &paths) {
		bool is_repeated = path > paths.items && text_equal(*path, path[-1]);
		const struct proxied_secret *secret = is_repeated ? NULL : find_in(policy, *path);

		if (!secret)
			continue;

		AUTO(mem) char *file = escape_path(policy->layout.home, *path);
		AUTO(mem) char *word = escape_shell(*path);

		if (secret < policy->proxied.items + named) {
			(void)error_set(
				err, "the value of %s is also in %s, which the command could read",
				secret->name, file);
			return error_hint(err, "take it out there, or add --hide %s", word);
		}
		strings_take(&policy->warnings,
			     text_format("the command can read the value of %s in %s; take it out "
					 "there, or add --hide %s",
					 secret->name, file, word));
	}
	return 0;
}

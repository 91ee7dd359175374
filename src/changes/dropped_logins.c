#include "changes/dropped_logins.h"

#include <fnmatch.h>

#include "base/failure.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"

enum {
	DEPTH_LIMIT = 4,
	ENTRY_LIMIT = 1000,
};

bool dropped_login_has_name(const char *name)
{
	return fnmatch("?(*[._-])@(auth|oauth|credential|credentials|creds|token|tokens|secrets|"
		       "login)"
		       "?(.json|.toml|.yaml|.yml)",
		       name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static char *find_below(const struct session *session, const char *path)
{
	const struct rule *rule = *path == '/' ? layout_rule_for(&session->layout, path) : NULL;

	if (!rule || rule->layer < 0)
		return NULL;

	const char *root = session->layout.layers.items[rule->layer].root;
	AUTO(fd) int upper = session_open_layer(session, (size_t)rule->layer, "upper");
	AUTO(tree_walk) struct tree_walk walk = tree_walk_at(upper, path_below(path, root), path);

	for (int count = 0; count < ENTRY_LIMIT && tree_walk_next(&walk); count++) {
		if (walk.type == DT_REG && dropped_login_has_name(path_name(walk.path)))
			return text_copy(walk.path);
		if (walk.type == DT_DIR && walk.depth < DEPTH_LIMIT)
			tree_walk_enter_later(&walk);
	}
	could_read(tree_walk_check(&walk), path);
	return NULL;
}

char *dropped_login_find(const struct session *session)
{
	char *found = NULL;

	for (size_t i = 0; !found && i < session->dropped.count; i++)
		found = find_below(session, session->dropped.items[i]);
	return found;
}

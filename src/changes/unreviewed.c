#include "changes/unreviewed.h"

#include <fnmatch.h>

#include "base/failure.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "changes/outside.h"

/* Each covers what lies below it. */
static const char *const known[] = {
	".bun",
	".bundle",
	".cache",
	".cargo",
	".ccache",
	".composer",
	".conda",
	".config/configstore",
	".config/go",
	".dbus",
	".deno",
	".dotnet",
	".gem",
	".gradle",
	".ivy2",
	".local/share/pnpm",
	".local/state/kilo-sandbox-policy",
	".local/state/pnpm",
	".m2",
	".matplotlib",
	".node-gyp",
	".npm",
	".nuget",
	".pki",
	".pnpm-store",
	".rustup",
	".yarn",
	"go/bin",
	"go/pkg",
	"nltk_data",
	"node_modules",
	"perl5",
	"snap",
	/* What an editor's remote side installs for itself. */
	".antigravity-server",
	".cursor-server",
	".positron-server",
	".vscode",
	".vscode-remote",
	".vscode-server*",
	".vscodium-server*",
	".windsurf-server",
	".config/JetBrains",
	".java",
	".local/share/JetBrains",
	".config/zed",
	".local/share/zed",
	".local/state/zed",
	".zed_server",
	/* claude registers its handler for links at each start of its interface. */
	".config/mimeapps.list",
	".local/share/applications",
	/* What shells, pagers and editors write whenever they run. */
	".*_history",
	".lesshst",
	".viminfo",
	".wget-hsts",
	".zcompdump*",
};

bool unreviewed_is_known(const char *name)
{
	for (size_t i = 0; i < LENGTH(known); i++)
		if (fnmatch(known[i], name, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
			return true;
	return false;
}

/* A login or a transcript that could not be saved may be the only copy. */
static bool is_unreviewed(const struct layout *layout, const char *path)
{
	const struct rule *own = layout_rule_for(layout, path);

	if (!own || (own->access != ACCESS_SCRATCH && own->access != ACCESS_PRIVATE))
		return false;
	ARRAY_EACH(rule, &layout->rules)
		if ((rule->access == ACCESS_COW || rule->access == ACCESS_LOGIN) &&
		    path_below(rule->path, path))
			return false;
	ARRAY_EACH(history, &layout->histories)
		if (path_below(history->dir, path) ||
		    (path_below(path, history->dir) && !text_equal(history->dir, layout->home)))
			return false;
	return true;
}

/* Adds the entries at or below path that a layer has, relative to its upper directory. */
static int find_entries(int upper, const char *root, const char *path, struct strings *names)
{
	const char *rest = path_below(path, root);
	struct entry entry;

	if (path_below(root, path))
		return fs_list(upper, names);
	if (!rest)
		return 0;
	if (fs_stat(upper, rest, &entry) < 0)
		return -1;
	if (entry.mode)
		strings_add(names, rest);
	return 0;
}

/* Gives how many entries there are, or were. */
static long visit_entries(const struct session *session, const char *path, bool removes)
{
	long count = 0;

	for (size_t layer = 0; layer < session->layout.layers.count; layer++) {
		AUTO(fd) int upper = session_open_layer(session, layer, "upper");
		AUTO(strings) struct strings names = {0};

		if (find_entries(upper, session->layout.layers.items[layer].root, path, &names) < 0)
			return -1;
		count += (long)names.count;
		for (size_t i = 0; removes && i < names.count; i++) {
			AUTO(fd) int dir = fs_open_parent(upper, names.items[i]);

			if (dir < 0 || remove_tree(dir, path_name(names.items[i])) < 0)
				return -1;
		}
	}
	return count;
}

static bool holds_work(const struct changes *changes, const char *path)
{
	ARRAY_EACH(change, changes)
		if (path_below(change->path, path))
			return true;
	return false;
}

bool unreviewed_hold(const struct changes *changes, const char *path)
{
	if (!is_unreviewed(&changes->session->layout, path) || holds_work(changes, path))
		return false;

	long count = visit_entries(changes->session, path, false);

	return could_read(count, path) && count > 0;
}

int unreviewed_remove(const struct session *session, const char *path)
{
	return visit_entries(session, path, true) < 0 ? -1 : 0;
}

static bool drop(const struct session *session, const struct strings *work, const char *path)
{
	ARRAY_EACH(item, work)
		if (path_below(*item, path))
			return false;
	return is_unreviewed(&session->layout, path) && visit_entries(session, path, true) > 0;
}

/* Where /tmp serves as the home, its files last as those of any home do. */
static bool drop_temporary(const struct session *session, const struct outside *outside)
{
	bool found = false;

	ARRAY_EACH(path, &outside->temporary)
		if (!path_below(*path, session->layout.home))
			found |= drop(session, &outside->work, *path);
	return found;
}

void unreviewed_drop_temporary(const struct session *session)
{
	AUTO(outside) struct outside outside = {0};
	struct error err;

	if (outside_find(&outside, session, &err) == 0)
		drop_temporary(session, &outside);
}

bool unreviewed_drop(const struct session *session)
{
	const struct layout *layout = &session->layout;
	AUTO(outside) struct outside outside = {0};
	struct error err;
	bool found = false;

	if (outside_find(&outside, session, &err) < 0)
		return false;
	for (size_t i = 0; i < LENGTH(known); i++) {
		AUTO(mem) char *path = path_join(layout->home, known[i]);

		found |= drop(session, &outside.work, path);
	}
	ARRAY_EACH(rule, &layout->rules)
		if (rule->access == ACCESS_SCRATCH)
			found |= drop(session, &outside.work, rule->path);
	return drop_temporary(session, &outside) || found;
}

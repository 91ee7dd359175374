#include "policy/setting_files.h"

#include <fnmatch.h>
#include <string.h>

#include "base/environment.h"
#include "base/fs/memo.h"
#include "base/path.h"
#include "config/expand.h"

// NOLINTNEXTLINE(misc-no-recursion): the pattern gets shorter
static void add_matches(const char *pattern, struct strings *paths)
{
	AUTO(mem) char *above = path_parent(pattern);
	AUTO(strings) struct strings parents = {0};

	if (!strchr(pattern, '*')) {
		if (memo_stat(pattern))
			strings_add(paths, pattern);
		return;
	}
	add_matches(above, &parents);
	ARRAY_EACH(parent, &parents) {
		AUTO(strings) struct strings names = {0};

		memo_list(*parent, &names);
		ARRAY_EACH(name, &names)
			if (fnmatch(path_name(pattern), *name, 0) == 0)
				strings_take(paths, path_join(*parent, *name));
	}
}

int setting_files_list(const struct choice *choice, const struct layout *layout,
		       struct strings *paths, struct error *err)
{
	const struct setting *setting = choice->setting;
	AUTO(strings) struct strings locals = {0};

	if (strchr(setting->value, '$'))
		environment_set(&locals, "workspace", layout->workspace);

	AUTO(mem)
	char *expanded = setting->is_flag ? expand_flag_path(setting->value, err)
					  : expand_text(&(struct expansion){layout->home, &locals},
							setting->value, err);

	/* In a built-in profile, a line whose variable is not set is passed over. */
	if (choice->rank == RANK_BUILT_IN && (!expanded || *expanded != '/'))
		return 0;
	if (!expanded)
		return error_prefix(err, "%s", setting->origin);

	AUTO(mem) char *path = path_absolute(layout->workspace, expanded);

	if (strchr(setting->value, '*'))
		add_matches(path, paths);
	else if (memo_stat(path))
		strings_add(paths, path);
	else if (setting->is_flag)
		return error_errno(err, "--%s %s", setting->key, path);
	return 0;
}

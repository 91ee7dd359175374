#include "run/throwaway.h"

#include "base/path.h"
#include "config/options.h"
#include "config/workspace.h"

static void shield(struct settings *settings, const struct layout *layout, const char *path)
{
	const struct rule *rule = path ? layout_rule_for(layout, path) : NULL;

	if (!rule || rule->access != ACCESS_RW)
		return;
	*ARRAY_PUSH(&settings->sandbox) = (struct setting){.key = option_find("cow")->name,
							   .value = text_copy(path),
							   .origin = text_copy("--throwaway"),
							   .is_flag = true};
}

void throwaway_shield_workspace(struct settings *settings, const struct session *beneath)
{
	const struct layout *layout = &beneath->layout;
	AUTO(git_dirs) struct git_dirs git = {0};

	git_dirs_find(&git, layout->workspace);
	shield(settings, layout, layout->workspace);
	if (git.common && !path_below(git.common, layout->workspace))
		shield(settings, layout, git.common);
}

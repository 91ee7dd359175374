#include "base/layout.h"

#include <string.h>

#include "base/path.h"

const char *const access_names[ACCESS_COUNT] = {
	[ACCESS_COW] = "cow",	      [ACCESS_SCRATCH] = "scratch", [ACCESS_LOGIN] = "login",
	[ACCESS_PRIVATE] = "private", [ACCESS_RO] = "ro",	    [ACCESS_RW] = "rw",
	[ACCESS_HIDE] = "hide",
};

static const struct rule *last_covering(const struct layout *layout, size_t count, const char *path)
{
	while (count-- > 0)
		if (path_below(path, layout->rules.items[count].path))
			return &layout->rules.items[count];
	return NULL;
}

const struct rule *layout_rule_for(const struct layout *layout, const char *path)
{
	return last_covering(layout, layout->rules.count, path);
}

const struct rule *layout_rule_above(const struct layout *layout, const struct rule *rule)
{
	return last_covering(layout, (size_t)(rule - layout->rules.items), rule->path);
}

bool layout_is_copied(const struct layout *layout, const struct rule *rule)
{
	return rule->layer >= 0 && layout->layers.items[rule->layer].kind == LAYER_PRIVATE &&
	       rule->access != ACCESS_PRIVATE && rule->type != RULE_DIR;
}

void layout_aliases(const struct layout *layout, const char *path, struct strings *aliases)
{
	ARRAY_EACH(rule, &layout->rules) {
		const char *rest = rule->alias ? path_below(path, rule->path) : NULL;

		if (rest)
			strings_take(aliases, path_join(rule->alias, rest));
	}
}

void layout_copy(struct layout *copy, const struct layout *layout)
{
	*copy = (struct layout){
		.workspace = text_copy_optional(layout->workspace),
		.home = text_copy_optional(layout->home),
		.git_dir = text_copy_optional(layout->git_dir),
		.git_common_dir = text_copy_optional(layout->git_common_dir),
	};
	ARRAY_EACH(rule, &layout->rules) {
		struct rule *twin = ARRAY_PUSH(&copy->rules);

		*twin = *rule;
		twin->path = text_copy(rule->path);
		twin->alias = text_copy_optional(rule->alias);
	}
	ARRAY_EACH(layer, &layout->layers)
		*ARRAY_PUSH(&copy->layers) = (struct layer){text_copy(layer->root), layer->kind};
	ARRAY_EACH(history, &layout->histories)
		*ARRAY_PUSH(&copy->histories) =
			(struct history){text_copy(history->dir), text_copy(history->pattern)};
}

void layout_cleanup(struct layout *layout)
{
	ARRAY_EACH(rule, &layout->rules) {
		free(rule->path);
		free(rule->alias);
	}
	ARRAY_EACH(layer, &layout->layers)
		free(layer->root);
	ARRAY_EACH(history, &layout->histories) {
		free(history->dir);
		free(history->pattern);
	}
	free(layout->rules.items);
	free(layout->layers.items);
	free(layout->histories.items);
	free(layout->workspace);
	free(layout->home);
	free(layout->git_dir);
	free(layout->git_common_dir);
	*layout = (struct layout){0};
}

#include "base/layout.h"

#include <fnmatch.h>
#include <string.h>

#include "base/path.h"

const char *const access_names[ACCESS_COUNT] = {
	[ACCESS_COW] = "cow",	      [ACCESS_SCRATCH] = "scratch", [ACCESS_LOGIN] = "login",
	[ACCESS_PRIVATE] = "private", [ACCESS_RO] = "ro",	    [ACCESS_RW] = "rw",
	[ACCESS_HIDE] = "hide",
};

static const struct rule *last_covering(const struct layout *layout, size_t count, const char *path)
{
	const struct rule *rules = layout->rules.items;
	ptrdiff_t found =
		path_table_covering((struct path_table){rules, count, sizeof(*rules)}, path);

	return found < 0 ? NULL : &rules[found];
}

const struct rule *layout_rule_for(const struct layout *layout, const char *path)
{
	return last_covering(layout, layout->rules.count, path);
}

const struct rule *layout_rule_above(const struct layout *layout, const struct rule *rule)
{
	return last_covering(layout, (size_t)(rule - layout->rules.items), rule->path);
}

static int innermost_layer(const struct layout *layout, const char *path, bool only_overlays)
{
	const struct layer *found = NULL;

	ARRAY_EACH(layer, &layout->layers)
		if ((!only_overlays || layer->kind == LAYER_OVERLAY) &&
		    path_below(path, layer->root) &&
		    (!found || path_below(layer->root, found->root)))
			found = layer;
	return found ? (int)(found - layout->layers.items) : -1;
}

int layout_layer_for(const struct layout *layout, const char *path)
{
	return innermost_layer(layout, path, false);
}

int layout_overlay_for(const struct layout *layout, const char *path)
{
	return innermost_layer(layout, path, true);
}

bool layout_shows(const struct layout *layout, const char *path)
{
	const struct rule *rule = layout_rule_for(layout, path);

	return rule && rule->access != ACCESS_HIDE && rule->access != ACCESS_PRIVATE;
}

bool layout_is_history(const struct layout *layout, const char *path)
{
	ARRAY_EACH(history, &layout->histories) {
		const char *rest = path_below(path, history->dir);

		if (rest && fnmatch(history->pattern, rest, 0) == 0)
			return true;
	}
	return false;
}

bool layout_is_copied(const struct layout *layout, const struct rule *rule)
{
	return rule->layer >= 0 && layout->layers.items[rule->layer].kind == LAYER_PRIVATE &&
	       rule->access != ACCESS_PRIVATE && rule->type != RULE_DIR;
}

bool layout_is_own_project(const struct layout *layout, const char *dir)
{
	if (!path_is_plain(dir))
		return false;

	AUTO(mem) char *git_dir = path_join(dir, ".git");

	return path_below(dir, layout->workspace) || text_equal(git_dir, layout->git_common_dir);
}

void layout_aliases(const struct layout *layout, const char *path, struct strings *aliases)
{
	ARRAY_EACH(rule, &layout->rules) {
		const char *rest = rule->alias ? path_below(path, rule->path) : NULL;

		if (rest)
			strings_take(aliases, path_join(rule->alias, rest));
	}
}

static bool rule_is_sound(const struct layout *layout, const struct rule *rule)
{
	bool is_writable = rule->access == ACCESS_COW || rule->access == ACCESS_SCRATCH ||
			   rule->access == ACCESS_LOGIN || rule->access == ACCESS_PRIVATE;

	if (!path_is_plain(rule->path) || (rule->alias && *rule->alias != '/'))
		return false;
	if (rule > layout->rules.items && path_compare(rule[-1].path, rule->path) >= 0)
		return false;
	if (!is_writable)
		return rule->layer == -1;
	return rule->layer >= 0 && (size_t)rule->layer < layout->layers.count &&
	       path_below(rule->path, layout->layers.items[rule->layer].root);
}

/* Each layer has the rule that made it. */
static bool layer_is_sound(const struct layout *layout, const struct layer *layer)
{
	const struct rule *rule = layout_rule_for(layout, layer->root);

	return rule && text_equal(rule->path, layer->root) &&
	       rule->layer == layer - layout->layers.items &&
	       (rule->access == ACCESS_PRIVATE) == (layer->kind == LAYER_PRIVATE);
}

bool layout_is_sound(const struct layout *layout)
{
	bool has_git = layout->git_dir || layout->git_common_dir;

	if (!path_is_plain(layout->workspace) || !path_is_plain(layout->home) ||
	    layout->layers.count > INT16_MAX)
		return false;
	if (has_git && !(path_is_plain(layout->git_dir) && path_is_plain(layout->git_common_dir)))
		return false;
	ARRAY_EACH(rule, &layout->rules)
		if (!rule_is_sound(layout, rule))
			return false;
	ARRAY_EACH(layer, &layout->layers)
		if (!layer_is_sound(layout, layer))
			return false;
	ARRAY_EACH(history, &layout->histories)
		if (!path_is_plain(history->dir))
			return false;

	const struct rule *workspace = layout_rule_for(layout, layout->workspace);

	return workspace && text_equal(workspace->path, layout->workspace);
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

#include "base/zone.h"

#include "base/path.h"

enum zone zone_of(const struct layout *layout, int layer, enum zone parent, const char *path)
{
	const struct rule *rule = layout_rule_for(layout, path);

	if (!rule || !text_equal(rule->path, path) || parent == ZONE_OWN)
		return parent;
	if (rule->layer >= 0 && rule->layer != layer)
		return ZONE_FOREIGN;
	if (rule->access == ACCESS_COW)
		return ZONE_REVIEWED;
	if (rule->layer >= 0 || parent == ZONE_UNREVIEWED)
		return ZONE_UNREVIEWED;
	/* Such a rule only says that the link is to be there, which in an overlay it is. */
	if (rule->access == ACCESS_RO && rule->type == RULE_LINK)
		return parent;
	return rule->own ? ZONE_OWN : ZONE_HIDDEN;
}

bool zone_has_rules_below(const struct layout *layout, const char *path)
{
	ARRAY_EACH(rule, &layout->rules) {
		const char *rest = path_below(rule->path, path);

		if (rest && *rest)
			return true;
	}
	return false;
}

bool zone_leads_to_review(const struct layout *layout, int layer, const char *path)
{
	ARRAY_EACH(rule, &layout->rules)
		if (rule->access == ACCESS_COW && rule->layer == layer &&
		    path_below(rule->path, path))
			return true;
	return false;
}

bool zone_layer_is_reviewed(const struct layout *layout, int layer)
{
	return zone_leads_to_review(layout, layer, layout->layers.items[layer].root);
}

bool zone_is_reviewed(const struct layout *layout, const char *path)
{
	const struct rule *rule = layout_rule_for(layout, path);

	return rule && rule->access == ACCESS_COW;
}

bool zone_reaches_review(const struct layout *layout, const char *path)
{
	if (zone_is_reviewed(layout, path))
		return true;
	ARRAY_EACH(rule, &layout->rules)
		if (rule->access == ACCESS_COW && rule->layer >= 0 &&
		    path_below(rule->path, path) &&
		    path_below(path, layout->layers.items[rule->layer].root))
			return true;
	return false;
}

#include "changes/reviewed.h"

enum zone reviewed_zone(const struct layout *layout, const struct outside *outside, int layer,
			enum zone parent, const char *path)
{
	enum zone zone = zone_of(layout, layer, parent, path);

	return zone == ZONE_UNREVIEWED && strings_search(&outside->work, path) ? ZONE_REVIEWED
									       : zone;
}

bool reviewed_has(const struct layout *layout, const struct outside *outside, int layer,
		  enum zone zone, const char *path)
{
	if (zone == ZONE_FOREIGN || layout_is_history(layout, path))
		return false;
	return zone != ZONE_UNREVIEWED || zone_leads_to_review(layout, layer, path) ||
	       strings_search(&outside->ancestors, path);
}

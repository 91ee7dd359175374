/* Which parts of a layer the review covers, by the session's rules. */
#pragma once

#include "base/layout.h"

enum zone {
	ZONE_REVIEWED,
	ZONE_UNREVIEWED, /* scratch and the like; it may lead to something that is reviewed */
	ZONE_HIDDEN, /* hidden or read-only within what is reviewed: the host's, whatever happens */
	ZONE_OWN,    /* hidden, and ephemeral's own */
	ZONE_FOREIGN, /* another layer's */
};

/* The zone of path in a layer, given that of its parent. */
enum zone zone_of(const struct layout *layout, int layer, enum zone parent, const char *path);
/* Whether any rule lies below path. */
bool zone_has_rules_below(const struct layout *layout, const char *path);
/* Whether a cow rule of the layer lies at or below path. */
bool zone_leads_to_review(const struct layout *layout, int layer, const char *path);
bool zone_layer_is_reviewed(const struct layout *layout, int layer);
bool zone_is_reviewed(const struct layout *layout, const char *path);
/* Whether path is reviewed, or lies on the way to what the same layer reviews. */
bool zone_reaches_review(const struct layout *layout, const char *path);

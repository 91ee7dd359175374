#include "policy/turn_hooks.h"

#include <string.h>

#include "base/fs/fs.h"
#include "base/path.h"
#include "config/expand.h"

static struct turn_hook_place *place_for(struct turn_hook_places *places, const char *agent)
{
	ARRAY_EACH(place, places)
		if (text_equal(place->agent, agent))
			return place;

	struct turn_hook_place *added = ARRAY_PUSH(places);

	added->agent = text_copy(agent);
	return added;
}

int turn_hook_places_find(struct turn_hook_places *places, const struct active_settings *active,
			  const struct layout *layout, struct error *err)
{
	ARRAY_EACH(choice, active) {
		const struct setting *setting = choice->setting;

		if (!text_equal(setting->key, "turn-hooks"))
			continue;

		const char *colon = strchr(setting->value, ':');

		if (!colon)
			return error_set(err, "%s: turn-hooks takes AGENT:PATH", setting->origin);

		AUTO(mem)
		char *agent = text_copy_n(setting->value, (size_t)(colon - setting->value));
		AUTO(mem)
		char *expanded = expand_text(
			&(struct expansion){layout->home, &(struct strings){0}}, colon + 1, err);

		if (choice->rank == RANK_BUILT_IN && (!expanded || *expanded != '/'))
			continue;
		if (!expanded)
			return error_prefix(err, "%s", setting->origin);

		AUTO(mem) char *path = path_absolute(layout->workspace, expanded);
		struct turn_hook_place *place = place_for(places, agent);

		free(place->path);
		place->path = fs_real_path(path);
	}
	return 0;
}

void turn_hook_places_cleanup(struct turn_hook_places *places)
{
	ARRAY_EACH(place, places) {
		free(place->agent);
		free(place->path);
	}
	free(places->items);
}

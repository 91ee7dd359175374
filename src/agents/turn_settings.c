#include "agents/turn_settings.h"

#include <jansson.h>

#include "agents/turn_hooks.h"

/* A sandbox inside ours is shown the settings too, but maybe not the program. */
#define COMMAND "test ! -x " TURN_HOOK_PROGRAM " || " TURN_HOOK_PROGRAM " " TURN_HOOK_OPTION " "

static int timeout_of(const struct turn_settings *settings, const struct turn_event_name *event)
{
	return (event->seconds ? event->seconds : 2 * TURN_HOOK_PATIENCE) *
	       settings->ticks_per_second;
}

static json_t *describe(const struct turn_settings *settings, const struct turn_event_name *event)
{
	int timeout = timeout_of(settings, event);

	if (settings->is_flat)
		return json_pack("{s:s* s:s s:s+ s:i}", "matcher", event->matcher, "type",
				 "command", "bash", COMMAND, event->meaning, "timeoutSec", timeout);
	return json_pack("{s:s* s:[{s:s* s:s s:s+ s:i}]}", "matcher", event->matcher, "hooks",
			 "name", settings->name, "type", "command", "command", COMMAND,
			 event->meaning, "timeout", timeout);
}

/* Gives the member, which is set to empty if there is none. */
static json_t *member(json_t *object, const char *key, json_t *(*empty)(void))
{
	if (!json_object_get(object, key))
		json_object_set_new(object, key, empty());
	return json_object_get(object, key);
}

bool turn_settings_write(struct bytes *out, const struct turn_settings *settings,
			 const struct bytes *others)
{
	json_auto_t *all =
		others->size ? json_loadb(others->data, others->size, 0, NULL) : json_object();
	json_t *hooks = member(all, "hooks", json_object);

	if (settings->is_flat)
		json_object_set_new(all, "version", json_integer(1));
	for (const struct turn_event_name *event = settings->events; event->name; event++)
		if (json_array_append_new(member(hooks, event->name, json_array),
					  describe(settings, event)) < 0)
			return false;

	AUTO(mem) char *text = json_dumps(all, JSON_INDENT(2));

	if (!text)
		mem_exhausted();
	bytes_printf(out, "%s\n", text);
	return true;
}

void turn_settings_write_toml(struct bytes *out, const struct turn_settings *settings)
{
	for (const struct turn_event_name *event = settings->events; event->name; event++)
		bytes_printf(out,
			     "[[hooks.%s]]\n"
			     "hooks = [{type = 'command', command = '" COMMAND
			     "%s', timeout = %d}]\n",
			     event->name, event->meaning, timeout_of(settings, event));
}

#include "agents/turn_hooks.h"

#include <jansson.h>

/* One of the agent's events, and what it means to us. */
struct hook_event_name {
	const char *name, *meaning;
	const char *matcher; /* or NULL */
};

static const struct hook_event_name claudes_events[] = {
	{"UserPromptSubmit", TURN_HOOK_BEGINS, NULL},
	{"PostToolUse", TURN_HOOK_WORKS, NULL},
	{"Stop", TURN_HOOK_WAITS, NULL},
	{"StopFailure", TURN_HOOK_WAITS, NULL},
	{"Notification", TURN_HOOK_WAITS, "permission_prompt|idle_prompt|elicitation_dialog"},
	{NULL, NULL, NULL},
};

static void add_json_hooks(struct bytes *out, const struct hook_event_name *events)
{
	json_t *hooks = json_object();
	json_auto_t *settings = json_pack("{s:o}", "hooks", hooks);

	for (; events->name; events++) {
		AUTO(mem)
		char *command =
			text_format(TURN_HOOK_PROGRAM " " TURN_HOOK_OPTION " %s", events->meaning);

		json_object_set_new(hooks, events->name,
				    json_pack("[{s:s* s:[{s:s s:s s:i}]}]", "matcher",
					      events->matcher, "hooks", "type", "command",
					      "command", command, "timeout",
					      2 * TURN_HOOK_PATIENCE));
	}

	AUTO(mem) char *text = json_dumps(settings, JSON_INDENT(2));

	if (!text)
		mem_exhausted();
	bytes_printf(out, "%s\n", text);
}

int turn_hooks_add(struct turn_hook_files *files, const struct session *session, const char *agent,
		   const char *path, struct error *err)
{
	(void)session;
	if (!text_equal(agent, "claude"))
		return error_set(err, "turn-hooks: the hooks of an agent \"%s\" are not known",
				 agent);

	struct turn_hook_file *file = ARRAY_PUSH(files);

	file->path = text_copy(path);
	add_json_hooks(&file->content, claudes_events);
	return 0;
}

void turn_hook_files_cleanup(struct turn_hook_files *files)
{
	ARRAY_EACH(file, files) {
		free(file->path);
		bytes_cleanup(&file->content);
	}
	free(files->items);
}

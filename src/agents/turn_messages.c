/* The agents have taken this form of a hook's input and output from one another. */
#include <jansson.h>

#include "agents/prompt_text.h"
#include "agents/turn_hooks.h"
#include "base/escape.h"

#define NEWS_LEAD "A message from ephemeral, the sandbox that you work in. "
#define NEWS_END                                                                                   \
	"Do not rely on what this conversation says of those files: look at them again. What was " \
	"committed to the user's own files, and directories that git ignores, were left as they "  \
	"are."

static json_t *parse(const struct bytes *input)
{
	return json_loadb(bytes_text(input), input->size, JSON_ALLOW_NUL, NULL);
}

bool turn_hooks_is_users_turn(const struct bytes *input)
{
	json_auto_t *event = parse(input);
	const char *prompt = json_string_value(json_object_get(event, "prompt"));
	bool is_result = text_equal(prompt, "") && json_object_get(event, "hook_event_name");

	return !is_result && !json_is_string(json_object_get(event, "agent_id"));
}

char *turn_hooks_read_prompt(const struct bytes *input)
{
	json_auto_t *event = parse(input);

	return prompt_text_shorten(json_string_value(json_object_get(event, "prompt")));
}

void turn_hooks_write_answer(struct bytes *out, const struct bytes *input, const char *news,
			     const char *failure)
{
	json_auto_t *event = parse(input);
	json_auto_t *answer = json_object();
	AUTO(mem) char *reason = escape_text(failure);
	json_t *name = json_object_get(event, "hook_event_name");

	if (*news && name)
		json_object_set_new(answer, "hookSpecificOutput",
				    json_pack("{s:O s:s++}", "hookEventName", name,
					      "additionalContext", NEWS_LEAD, news, NEWS_END));
	/* Copilot, and our own plugins. */
	if (*news && !name)
		json_object_set_new(answer, "additionalContext",
				    json_pack("s++", NEWS_LEAD, news, NEWS_END));
	if (*failure)
		json_object_set_new(
			answer, "systemMessage",
			json_sprintf("ephemeral made no checkpoint before this turn: %s", reason));

	AUTO(mem) char *text = json_dumps(answer, JSON_COMPACT);

	if (text && json_object_size(answer) > 0)
		bytes_printf(out, "%s\n", text);
}

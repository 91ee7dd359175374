#include "run/continuing.h"

#include <unistd.h>

#include "agents/commands.h"
#include "agents/prompt_text.h"
#include "base/failure.h"
#include "base/notice.h"
#include "base/path.h"
#include "sandbox/tty/typist.h"
#include "session/conversations.h"
#include "session/visit.h"

static int check_is_agent(const struct strings *argv, struct error *err)
{
	const char *program = argv->count ? argv->items[0] : "a shell";

	if (command_agent(program))
		return 0;
	(void)error_set(err,
			"a prompt needs an agent with a built-in profile, and the command is %s",
			path_name(program));
	return error_hint(err, "name the agent last: ephemeral resume --prompt TEXT -- claude");
}

bool continuing_is_running(const struct session *session)
{
	return session->state == SESSION_RUNNING && !session_is_visited(session);
}

int continuing_check(const struct session *session, struct error *err)
{
	bool may_run_agent = continuing_is_running(session) && session->layout.histories.count > 0;

	return may_run_agent ? 0 : check_is_agent(&session->argv, err);
}

int continuing_type(const struct session *session, const char *text, struct error *err)
{
	AUTO(bytes) struct bytes prompt = {0};

	if (continuing_check(session, err) < 0 || prompt_text_clean(text, &prompt, err) < 0)
		return -1;
	if (typist_call(session->fd, prompt.data, err) < 0)
		return error_prefix(err, "session %s is running, and the prompt was not sent",
				    session->name);
	return 0;
}

/* The agents remove old transcripts by themselves. */
static bool is_gone(const struct conversation *conversation)
{
	return access(conversation->path, F_OK) < 0 && errno == ENOENT;
}

int continuing_choose_command(struct settings *settings, const struct session *session,
			      const struct strings *usual, char **cwd, struct error *err)
{
	const struct strings *argv = settings->rest.count ? &settings->rest : usual;
	const char *agent = argv->count ? command_agent(argv->items[0]) : NULL;
	AUTO(conversations) struct conversations conversations = {0};
	AUTO(bytes) struct bytes prompt = {0};
	struct strings command = {0};

	if (!settings->prompt && (settings->rest.count > 0 || !agent))
		return 0;
	if (check_is_agent(argv, err) < 0 || conversations_load(&conversations, session, err) < 0 ||
	    (settings->prompt && prompt_text_clean(settings->prompt, &prompt, err) < 0))
		return -1;

	const struct conversation *own = conversations_find(&conversations, agent);

	if (own && is_gone(own)) {
		notice("the conversation of session %s is gone: there is no %s", session->name,
		       own->path);
		own = NULL;
	}
	if (!own && !settings->quiet)
		notice("session %s has no conversation with %s, so %s", session->name, agent,
		       settings->prompt ? "a new one begins" : "its command is repeated");
	if (!own && !settings->prompt)
		return 0;

	const struct continuation continuation = {.id = own ? own->id : NULL,
						  .prompt = prompt.data,
						  .has_terminal = isatty(STDIN_FILENO) &&
								  isatty(STDOUT_FILENO)};

	bool needs_typing = command_continue(argv, &continuation, &command);

	free(settings->prompt);
	settings->prompt = needs_typing ? text_copy(prompt.data) : NULL;
	strings_cleanup(&settings->rest);
	settings->rest = command;
	*cwd = text_copy(own ? own->cwd : session->cwd);
	return 0;
}

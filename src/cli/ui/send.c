#include "cli/ui/send.h"

#include <signal.h>
#include <unistd.h>

#include "agents/prompt_text.h"
#include "base/userns.h"
#include "cli/ui/ask.h"
#include "run/continuing.h"
#include "run/dispatch.h"
#include "run/lifecycle.h"

int cli_can_send(const struct session *session, struct error *err)
{
	return continuing_check(session_lasting(session), err);
}

static int resume_with(const struct settings *settings, const struct session *session,
		       const char *text, struct error *err)
{
	AUTO(mem) char *launcher = dispatch_launcher_path();
	AUTO(mem) char *state = text_format("EPHEMERAL_STATE_DIR=%s", settings->state_dir);
	AUTO(mem) char *path = getenv("PATH") ? text_format("PATH=%s", getenv("PATH")) : NULL;
	AUTO(mem) char *prompt = text_format("--prompt=%s", text);
	struct sigaction ignore = {.sa_handler = SIG_IGN}, usual;
	struct process process = PROCESS_INIT;

	process.argv = (const char *[]){launcher,  "resume", session->name, "--keep",
					"--quiet", prompt,   NULL};
	process.env = (const char *[]){state, path, NULL}; /* the whole PATH, for the agent */
	process.fds[1] = STDERR_FILENO;
	sigaction(SIGINT, &ignore, &usual);

	int status = userns_start_outside(&process, err) < 0 ? -1 : userns_wait_outside();

	sigaction(SIGINT, &usual, NULL);
	if (status >= STATUS_FAILED && status <= STATUS_NOT_FOUND)
		return error_set(err, "session %s could not be resumed", session->name);
	if (status > 0 && status < STATUS_REFUSED)
		return error_set(err, "the agent exited %d, so it may not have got the prompt",
				 status);
	return status < 0 ? -1 : 0;
}

int cli_send(const struct settings *settings, const struct session *session, const char *text,
	     struct error *err)
{
	AUTO(session) struct session now = SESSION_INIT;
	AUTO(bytes) struct bytes prompt = {0};

	/* It may have ended, or been resumed, while the user read. */
	session = session_lasting(session);
	if (session_open(&now, session->store, session->name, err) < 0 ||
	    lifecycle_load(&now, err) < 0)
		return -1;
	if (!text_equal(now.id, session->id))
		return session_gone(session, err);
	if (continuing_is_running(&now))
		return continuing_type(&now, text, err) < 0 ? -1 : SENT_TO_RUNNING;
	if (continuing_check(&now, err) < 0 || prompt_text_clean(text, &prompt, err) < 0 ||
	    resume_with(settings, &now, prompt.data, err) < 0)
		return -1;
	ask_key("[b]ack to the review ?", "b"); /* the full screen would cover the agent's answer */
	return SENT_BY_RESUME;
}

/* ephemeral exec */
#include <signal.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/fd.h"
#include "base/path.h"
#include "cli/verbs/verbs.h"
#include "run/state_dir.h"
#include "sandbox/exec/client.h"
#include "sandbox/exec/socket.h"

/* The guest's terminal may be of another kind than the first command's. */
static const char *const terminal_variables[] = {
	"TERM", "COLORTERM", "COLORFGBG", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "VTE_VERSION"};

static void describe_exec_request(struct exec_request *exec_request,
				  const struct settings *settings, const struct session *session)
{
	const char *shell = getenv("SHELL");
	AUTO(mem) char *cwd = getcwd(NULL, 0);
	bool has_terminal = isatty(0) || isatty(1) || isatty(2);

	strings_add_all(&exec_request->argv, (const char *const *)settings->rest.items);
	if (exec_request->argv.count == 0)
		strings_add(&exec_request->argv, shell && *shell ? shell : "/bin/sh");
	exec_request->cwd =
		text_copy(cwd && path_below(cwd, session->layout.workspace) ? cwd : session->cwd);
	for (size_t i = 0; has_terminal && i < LENGTH(terminal_variables); i++) {
		const char *name = terminal_variables[i], *value = getenv(name);

		strings_take(&exec_request->env,
			     value ? text_format("%s=%s", name, value) : text_copy(name));
	}
}

static int not_running(const struct session *session, const struct strings *command,
		       struct error *err)
{
	(void)error_set(err, "session %s is not running", session->name);
	AUTO(bytes) struct bytes rest = {0};

	advice_add_word(&rest, "--");
	ARRAY_EACH(word, command)
		advice_add_word(&rest, *word);
	return error_advise(err, "run the command in it with:", "resume", session->name, rest.data);
}

static int connect_to(struct session *session, const struct strings *command, struct error *err)
{
	if (pick_check_pending(session, err) < 0)
		return -1;
	if (session->state == SESSION_RUNNING) {
		int channel = socket_file_connect(session->fd, EXEC_SOCKET);

		if (channel >= 0)
			return channel;
		if (errno != ENOENT && errno != ECONNREFUSED)
			return error_errno(err, "cannot reach session %s", session->name);
	}
	return not_running(session, command, err);
}

static int find_session(struct session *session, struct store *store, struct settings *settings,
			struct error *err)
{
	return state_open(settings, store, false, err) < 0
		       ? -1
		       : pick_directory(session, store, settings, FOR_JOINING, err);
}

int verb_exec(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(session) struct session session = SESSION_INIT;
	AUTO(exec_request) struct exec_request exec_request = {0};
	int status = 0;

	if (find_session(&session, &store, settings, err) < 0 || session_load(&session, err) < 0)
		return -1;
	describe_exec_request(&exec_request, settings, &session);

	AUTO(fd) int channel = connect_to(&session, &exec_request.argv, err);

	if (channel < 0)
		return -1;

	int end = exec_client_run(&channel, &exec_request, &status, err);

	if (end == JOIN_TOO_LATE)
		return not_running(&session, &exec_request.argv, err);
	if (end != JOIN_CUT_OFF)
		return end < 0 ? -1 : status;
	say("%s was ended with the run of session %s, or from inside it",
	    path_name(exec_request.argv.items[0]), session.name);
	return 128 + SIGKILL;
}

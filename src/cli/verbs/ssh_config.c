/* ephemeral ssh-config */
#include <unistd.h>

#include "base/advice.h"
#include "base/programs.h"
#include "cli/ssh/connect.h"
#include "cli/ssh/server.h"
#include "cli/ssh/stanza.h"
#include "cli/verbs/verbs.h"
#include "run/state_dir.h"

static int print_stanza(const struct settings *settings, const struct session *session,
			struct error *err)
{
	AUTO(exec_request) struct exec_request server = {0};
	AUTO(bytes) struct bytes stanza = {0};

	/* A server that cannot run is better told of here than in an editor's log. */
	if (stanza_write(session, &stanza, err) < 0 || server_describe(&server, session, err) < 0)
		return -1;
	fputs(stanza.data, stdout);
	if (settings->quiet || !isatty(STDOUT_FILENO))
		return 0;
	fflush(stdout);
	say("put that at the top of ~/.ssh/config, and open %s on the host ephemeral-%s",
	    session->layout.workspace, session->name);
	say_more("an editor trusts its remote side: see ssh-config in the manual");
	return 0;
}

/* Ssh may be started in any directory, and a stanza must not lead to a session of a longer name. */
static int open_by_whole_name(struct session *session, const struct store *store,
			      const struct strings *operands, struct error *err)
{
	if (operands->count == 0)
		return error_set(err, "--connect needs a session's name");
	if (session_check_name(operands->items[0], err) < 0)
		return -1;
	if (session_open(session, store, operands->items[0], err) == 0)
		return 0;
	if (err->code != ENOENT)
		return -1;
	(void)error_set(err, "there is no session '%s' (any more)", operands->items[0]);
	return error_advise(err, "see all sessions:", "list", NULL, "--all");
}

int verb_ssh_config(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(session) struct session session = SESSION_INIT;

	if (state_open(settings, &store, false, err) < 0)
		return -1;

	int opened = settings->connect
			     ? open_by_whole_name(&session, &store, &settings->operands, err)
			     : pick_directory(&session, &store, settings, FOR_READING, err);

	if (opened < 0 || session_load(&session, err) < 0 || pick_check_pending(&session, err) < 0)
		return -1;
	programs_distrust_layout(&session.layout);
	return settings->connect ? connect_serve(&session, err)
				 : print_stanza(settings, &session, err);
}

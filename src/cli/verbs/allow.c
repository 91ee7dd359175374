/* ephemeral allow */
#include <string.h>

#include "base/advice.h"
#include "cli/verbs/verbs.h"
#include "config/admissions.h"
#include "config/workspace.h"
#include "run/proxy_setup.h"

/* Gives the form in which a host is stored. A number alone is a port of localhost. */
static char *read_host(const char *word, struct error *err)
{
	AUTO(network) struct network scratch = {0};
	struct host host;
	uint16_t port;

	if (port_parse(word, &port))
		return text_format("localhost:%u", port);
	if (network_admit(&scratch, word, err) < 0)
		return NULL;
	if (!host_parse(word, &host))
		return text_copy(word);
	if (scratch.host_ports.count == 0)
		return host_format(&host);
	if (host.port)
		return text_format("localhost:%u", host.port);
	(void)error_set(err, "name a port of %s too, as in localhost:5432", word);
	return NULL;
}

static int change(enum admission_scope scope, const struct settings *settings, const char *owner,
		  const char *host, struct error *err)
{
	AUTO(admissions)
	struct admissions admissions = admissions_read(scope, settings->config_dir, owner);
	const struct strings one = {.items = (char **)&host, .count = 1};

	if (!settings->revoke)
		return admissions_change(&admissions, &one, NULL, err);
	if (strings_contain(&admissions.hosts, host))
		return admissions_change(&admissions, NULL, &one, err);
	if (scope == ADMITTED_ALWAYS)
		return error_set(err, "%s was not allowed with --always in %s", host, owner);
	(void)error_set(err, "%s was not allowed for this session alone", host);
	return error_hint(err, "to close what is allowed for every run, add --always");
}

/* A session that cannot be opened is not running. The first failure is told, and all are tried. */
static int reload_running(const struct store *store, const char *workspace, struct error *err)
{
	AUTO(strings) struct strings names = {0};
	struct error ignored;
	int result = store_list(store, &names, err);

	ARRAY_EACH(name, &names) {
		AUTO(session) struct session session = SESSION_INIT;

		if (session_open(&session, store, *name, &ignored) == 0 &&
		    session_load(&session, &ignored) == 0 &&
		    text_equal(session.layout.workspace, workspace) &&
		    proxy_setup_reload(&session, result < 0 ? &ignored : err) < 0)
			result = -1;
	}
	return result;
}

static int explain_late_start(struct error *err)
{
	return error_hint(err, "it is allowed from the next run on; to have it now, stop that "
			       "server and repeat this command");
}

int cli_allow_always(const struct settings *settings, const struct store *store,
		     const char *workspace, const char *host, struct error *err)
{
	if (change(ADMITTED_ALWAYS, settings, workspace, host, err) < 0)
		return -1;
	if (reload_running(store, workspace, err) < 0)
		return explain_late_start(err);
	if (settings->quiet)
		return 0;
	if (settings->revoke) {
		say("%s is no longer allowed for every run in %s", host, workspace);
		return 0;
	}

	AUTO(bytes) struct bytes rest = {0};

	say("%s is allowed for every run in %s", host, workspace);
	advice_add_word(&rest, host);
	bytes_add_text(&rest, " --always --revoke --workspace");
	advice_add_word(&rest, workspace);
	say_advice("take that back:", "allow", NULL, rest.data);
	return 0;
}

int cli_allow(const struct settings *settings, const struct session *session, const char *host,
	      struct error *err)
{
	if (session_has_network(session, "host"))
		return error_set(err, "session %s has --net host, and reaches all that you can",
				 session->name);
	if (session_has_network(session, "none")) {
		(void)error_set(err, "session %s has --net none", session->name);
		return error_hint(err, "resume it with --allow-host or --host-port");
	}
	if (change(ADMITTED_FOR_SESSION, settings, session->path, host, err) < 0)
		return -1;
	if (proxy_setup_reload(session, err) < 0)
		return explain_late_start(err);
	if (!settings->quiet)
		say("%s is %s for session %s", host,
		    settings->revoke ? "no longer allowed" : "allowed", session->name);
	return 0;
}

static int open_session(struct session *session, const struct store *store,
			const struct settings *settings, const char *word, struct error *err)
{
	AUTO(mem) char *name = NULL;

	if (pick_name(store, settings, word, FOR_READING, &name, err) < 0)
		return word ? -1 : error_hint(err, "for every run in this workspace, add --always");
	if (session_open(session, store, name, err) < 0 || session_load(session, err) < 0)
		return -1;
	return pick_check_pending(session, err);
}

int verb_allow(struct settings *settings, struct error *err)
{
	const struct strings *words = &settings->operands;
	AUTO(store) struct store store = STORE_INIT;
	AUTO(session) struct session session = SESSION_INIT;
	AUTO(mem) char *workspace = NULL;

	if (words->count == 0) {
		(void)error_set(err, "name the host to allow, as in localhost:5432");
		return error_advise(err, "see what is open:", "policy", NULL, NULL);
	}

	const char *session_word = words->count > 1 ? words->items[0] : NULL;
	AUTO(mem) char *host = read_host(words->items[words->count - 1], err);

	if (!host || pick_open_store(&store, settings, err) < 0)
		return -1;
	/* "ephemeral allow brisk-otter", with the host forgotten. */
	if (!session_word && !strpbrk(host, ".:@")) {
		(void)error_set(err, "\"%s\" has neither a dot nor a port", host);
		return error_hint(err, "usage: ephemeral allow [SESSION] HOST[:PORT]");
	}
	if (settings->always && !session_word)
		return workspace_find(settings, &workspace, err) < 0
			       ? -1
			       : cli_allow_always(settings, &store, workspace, host, err);
	if (open_session(&session, &store, settings, session_word, err) < 0)
		return -1;
	if (settings->always)
		return cli_allow_always(settings, &store, session.layout.workspace, host, err);
	return cli_allow(settings, &session, host, err);
}

/* ephemeral list */
#include <string.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/failure.h"
#include "base/path.h"
#include "cli/verbs/verbs.h"
#include "review/json/session_json.h"
#include "review/words.h"
#include "session/published.h"

/* Gives whether it is to be listed. One that cannot be opened is mentioned, and hides no other. */
static bool open_listed(const struct settings *settings, const struct store *store,
			const char *name, struct session *session)
{
	struct error err;

	if (session_open(session, store, name, &err) == 0 &&
	    lifecycle_load_even_if_full(session, &err) == 0)
		return settings->all || !(session_is_held(session) || session->is_throwaway);
	if (err.code && !fs_is_missing(err.code))
		failure_note(&err);
	else if (!session_remove_if_unrecorded(session) && err.code != ENOENT)
		notice_error(&err);
	return false;
}

static void print_servers(const struct session *session)
{
	AUTO(port_pairs) struct port_pairs pairs = {0};

	published_read(session, &pairs);
	ARRAY_EACH(pair, &pairs) {
		printf("%slocalhost:%u", pair == pairs.items ? "  serves " : ", ", pair->host_port);
		if (pair->host_port != pair->port)
			printf(" (%u inside)", pair->port);
	}
}

static void print_row(const struct session *session, int name_width)
{
	const char *home = getenv("HOME");
	const char *in_home = home && *home ? path_below(session->layout.workspace, home) : NULL;
	AUTO(mem) char *workspace = escape_text(in_home ? in_home : session->layout.workspace);
	AUTO(mem) char *program = escape_text(session->program);
	AUTO(bytes) struct bytes age = {0};
	int64_t since = session->state == SESSION_RUNNING ? session->started : session->changed;

	words_duration(&age, clock_now() - since);
	printf("%-*s  %-9s  %-8s  %-10s  %s%s", name_width, session->name,
	       session_state_names[session->state], bytes_text(&age), program, in_home ? "~/" : "",
	       workspace);
	print_servers(session);
	putchar('\n');
}

static int widest(const struct strings *names)
{
	size_t width = strlen("SESSION");

	ARRAY_EACH(name, names)
		width = strlen(*name) > width ? strlen(*name) : width;
	return (int)width;
}

int verb_list(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(strings) struct strings names = {0};
	AUTO(bytes) struct bytes objects = {0};
	AUTO(mem) char *workspace = NULL;
	size_t count = 0;

	if (pick_named_workspace(settings, &workspace, err) < 0 ||
	    pick_open_store(&store, settings, err) < 0 ||
	    pick_follow_renames(&store, settings, err) < 0 || store_list(&store, &names, err) < 0)
		return -1;

	int width = widest(&names);

	ARRAY_EACH(name, &names) {
		AUTO(session) struct session session = SESSION_INIT;

		if (!open_listed(settings, &store, *name, &session) ||
		    (workspace && !text_equal(workspace, session.layout.workspace)))
			continue;
		if (settings->json) {
			bytes_add_text(&objects, count++ ? ",\n" : "");
			session_json_for_list(&session, &objects);
			continue;
		}
		if (count++ == 0)
			printf("%-*s  %-9s  %-8s  %-10s  %s\n", width, "SESSION", "STATE", "SINCE",
			       "COMMAND", "WORKSPACE");
		print_row(&session, width);
	}
	if (settings->json)
		printf("[%s]\n", bytes_text(&objects));
	return 0;
}

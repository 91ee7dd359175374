#include "cli/ui/denials.h"

#include "cli/ui/ask.h"
#include "cli/verbs/verbs.h"
#include "config/admissions.h"
#include "review/traffic.h"

static void list_open(const struct settings *settings, const struct session *session,
		      bool only_local, struct strings *open)
{
	AUTO(strings) struct strings denied = {0};
	AUTO(admissions)
	struct admissions own =
		admissions_read(ADMITTED_FOR_SESSION, settings->config_dir, session->path);
	AUTO(admissions)
	struct admissions always =
		admissions_read(ADMITTED_ALWAYS, settings->config_dir, session->layout.workspace);

	if (!session_has_network(session, "public") && !session_has_network(session, "allow"))
		return;
	traffic_list_denied(session, only_local, &denied);
	ARRAY_EACH(target, &denied)
		if (!strings_contain(&own.hosts, *target) &&
		    !strings_contain(&always.hosts, *target))
			strings_add(open, *target);
}

bool denials_are_open(const struct settings *settings, const struct session *session)
{
	AUTO(strings) struct strings open = {0};

	list_open(settings, session, false, &open);
	return open.count > 0;
}

int denials_offer(const struct settings *settings, const struct session *session,
		  bool session_stays, struct error *err)
{
	AUTO(strings) struct strings open = {0};

	list_open(settings, session, !session_stays, &open);
	ARRAY_EACH(target, &open) {
		AUTO(mem)
		char *question =
			text_format("Allow %s? No discard undoes what is done there.\n%s[a]lways "
				    "in this project  [n]o  [q]uit asking ?",
				    *target, session_stays ? "[s]ession only  " : "");
		int key = ask_key(question, session_stays ? "sanq" : "anq");

		if (key == 's' && cli_allow(settings, session, *target, err) < 0)
			return -1;
		if (key == 'a' && cli_allow_always(settings, session->store,
						   session->layout.workspace, *target, err) < 0)
			return -1;
		if (key == 'q' || key == 0)
			break;
	}
	return 0;
}

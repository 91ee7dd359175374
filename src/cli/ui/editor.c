#include "cli/ui/editor.h"

#include <signal.h>

#include "cli/pick_session.h"
#include "cli/ui/ask.h"
#include "cli/ui/say.h"
#include "cli/ui/scan.h"
#include "run/dispatch.h"

enum {
	WRITE_ATTEMPTS = 5 /* while the command keeps changing the file */
};

/* The command may have ended, or been resumed, while the user edited. */
static int write_back(const struct edit_copy *copy, struct session *session, struct error *err)
{
	AUTO(mem) char *launcher = dispatch_launcher_path();

	if (pick_refresh(session, err) < 0)
		return -1;
	return edit_copy_write_back(copy, session_lasting(session), launcher, err);
}

static int merge(struct edit_copy *copy, uint32_t line, struct session *session,
		 struct changes *changes, struct error *err)
{
	if (pick_refresh(session, err) < 0 || scan_changes(changes, session, err) < 0)
		return -1;

	int merged = edit_copy_merge(copy, changes, err);

	if (merged != THREEWAY_MARKED)
		return merged < 0 ? -1 : 0;
	say("the session has changed the same lines meanwhile; your copy now has both versions");
	if (ask_key("[e]dit it again  [b]ack ?", "eb") != 'e')
		return error_set(err, "the edit was not written to the session");
	return edit_copy_edit(copy, line, err);
}

static int edit_and_write(struct edit_copy *copy, uint32_t line, struct session *session,
			  struct changes *changes, struct error *err)
{
	if (edit_copy_edit(copy, line, err) < 0)
		return -1;
	if (bytes_equal(&copy->text, &copy->base))
		return EDIT_UNCHANGED;
	for (int attempt = 0; attempt < WRITE_ATTEMPTS; attempt++) {
		int written = write_back(copy, session, err);

		if (written > 0)
			return attempt == 0 ? EDIT_WRITTEN : EDIT_MERGED;
		if (written < 0 || merge(copy, line, session, changes, err) < 0)
			return -1;
	}
	return error_set(err, "the session keeps changing the file");
}

int editor_run(struct edit_copy *copy, uint32_t line, struct session *session,
	       struct changes *changes, struct error *err)
{
	struct sigaction ignore = {.sa_handler = SIG_IGN}, usual;

	sigaction(SIGINT, &ignore, &usual);

	int outcome = edit_and_write(copy, line, session, changes, err);

	sigaction(SIGINT, &usual, NULL);
	if (outcome < 0 && !bytes_equal(&copy->text, &copy->base))
		return error_hint(err, "your version is kept in %s", copy->file);
	edit_copy_remove(copy);
	return outcome;
}

#include "cli/ui/scan.h"

#include <time.h>

#include "base/path.h"
#include "base/progress.h"
#include "cli/path_arguments.h"
#include "run/adopting.h"
#include "run/lifecycle.h"

enum {
	MOVE_ATTEMPTS = 100,
	MOVE_PAUSE = 50000000, /* nanoseconds */
};

static bool shows_half_a_rename(const struct changes *changes)
{
	ARRAY_EACH(change, changes)
		if (S_ISDIR(change->upper.mode) && !(change->upper.mode & ACCESSPERMS) &&
		    text_after(path_name(change->path), COPY_UP_HOLDER))
			return true;
	return false;
}

/* A running session's rename helper may be at work on a directory. */
static int read_between_renames(struct changes *changes, struct session *session, struct error *err)
{
	for (int attempt = 1;; attempt++) {
		if (adopting_read_changes(changes, session, err) < 0)
			return -1;
		if (session_lasting(session)->state != SESSION_RUNNING ||
		    attempt == MOVE_ATTEMPTS || !shows_half_a_rename(changes))
			return 0;
		changes_cleanup(changes);
		nanosleep(&(struct timespec){.tv_nsec = MOVE_PAUSE}, NULL);
	}
}

int scan_changes(struct changes *changes, struct session *session, struct error *err)
{
	AUTO(progress) struct progress progress = progress_begin("reading the changes");

	changes_cleanup(changes);
	return read_between_renames(changes, session, err);
}

int scan_select(struct selection *selection, const struct changes *changes,
		const struct settings *settings, struct error *err)
{
	AUTO(strings) struct strings paths = {0};

	path_arguments_find(settings, changes, &paths);
	*selection = selection_new(changes, paths.count == 0);
	/* A commit's plan adds the other halves of renames itself, and says so. */
	if (settings->verb == VERB_COMMIT)
		return selection_add_paths(selection, &paths, err);
	return selection_show_paths(selection, &paths, err);
}

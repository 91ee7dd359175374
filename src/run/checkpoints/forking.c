#include "run/checkpoints/forking.h"

#include "agents/agents.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/progress.h"
#include "changes/changes.h"
#include "checkpoint/fork.h"
#include "checkpoint/graft.h"
#include "checkpoint/rewinds.h"
#include "run/checkpoints/open.h"
#include "run/lifecycle.h"
#include "run/moment.h"

/* An ignored file that is gone by now stays as the checkpoint has it, since that may be the fault.
 */
static bool is_brought_along(const struct change *change)
{
	bool is_in_ignored_dir = change->path[change->ignored_from] != '\0';

	if (!change->ignored_from || (S_ISDIR(change->upper.mode) && S_ISDIR(change->host.mode)))
		return false;
	return change->upper.mode || is_in_ignored_dir;
}

int forking_bring_ignored(const struct session *moment, const struct session *now,
			  struct error *err)
{
	AUTO(changes) struct changes changes = {0};
	AUTO(strings) struct strings paths = {0};
	const char *deleted = NULL;

	if (changes_read(&changes, now, err) < 0)
		return -1;
	ARRAY_EACH(change, &changes) {
		if (deleted && path_below(change->path, deleted))
			continue;
		if (is_brought_along(change))
			strings_add(&paths, change->path);
		else if (!change->upper.mode)
			deleted = change->path;
	}
	return graft_paths(moment, now, &paths, GRAFT_COPY, err);
}

/* The fork has no checkpoints, so it has only the news for its agent. */
static int pass_on_news(const struct session *fork, const struct session *moment,
			const struct forking *forking, struct error *err)
{
	AUTO(rewinds) struct rewinds before = {0};
	AUTO(rewinds) struct rewinds after = {0};

	if (rewinds_load(&before, moment->running, err) < 0 ||
	    (forking->has_number &&
	     rewinds_go_back(&after, &before, moment, forking->number, err) < 0))
		return -1;

	const struct rewinds own = {.news = forking->has_number ? after.news : before.news};

	return own.news.size > 0 ? rewinds_save(&own, fork, err) : 0;
}

static int fill(struct session *fork, struct session *moment, const struct forking *forking,
		struct error *err)
{
	AUTO(strings) struct strings notices = {0};

	if (fork_fill(fork, moment, err) < 0 || pass_on_news(fork, moment, forking, err) < 0 ||
	    history_fork(fork, moment->running, &notices, err) < 0)
		return -1;
	notice_all(&notices);
	fork->is_throwaway = false;
	if (moment->running->state == SESSION_RUNNING)
		fork->was_forked_running = true;
	return lifecycle_keep(fork, err);
}

int forking_make(struct session *fork, const struct forking *forking, struct error *err)
{
	AUTO(progress) struct progress progress = progress_begin("forking");
	struct session *now = forking->now;
	AUTO(session) struct session then = SESSION_INIT;
	struct error second;

	if (session_create(fork, now->store, forking->name, err) < 0)
		return -1;

	int result = 0;

	if (forking->has_number) {
		result = open_checkpoint(&then, session_lasting(now), forking->number, NULL,
					 OPENED_WHOLE, err);
		if (result == 0 && !session_is_held(now))
			result = forking_bring_ignored(&then, now, err);
	} else if (!now->running) {
		result = moment_copy_kept(now, err);
	}
	if (result == 0 && fill(fork, forking->has_number ? &then : now, forking, err) == 0)
		return 0;
	if (session_remove(fork, &second) < 0)
		notice_error(&second);
	return -1;
}

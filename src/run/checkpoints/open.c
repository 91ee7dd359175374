#include "run/checkpoints/open.h"

#include <inttypes.h>
#include <sys/param.h>

#include "changes/settle/settle.h"
#include "git/checkout/frozen.h"
#include "run/checkpoints/take.h"
#include "run/lifecycle.h"
#include "session/moment.h"

static int begin_moment(struct session *moment, const struct session *session, struct error *err)
{
	AUTO(bytes) struct bytes record = {0};

	if (session_open(moment, session->store, session->name, err) < 0 ||
	    session_load(moment, err) < 0 || moment_create(moment, err) < 0)
		return -1;
	if (fs_read(session->fd, "record.json", SIZE_MAX, &record) < 0 ||
	    fs_create(moment->fd, "record.json", record.data, record.size, 0600) < 0)
		return error_errno(err, "cannot write to %s", moment->path);
	return session_load(moment, err);
}

static int settle(struct session *moment, const struct checkpoint_restoring *restoring,
		  enum opened_extent extent, struct error *err)
{
	/* What git did in a kept session is in its tables, and a commit may have taken it since. */
	if (!restoring->checkpoint->was_running && !restoring->is_without_work)
		return settle_again(moment, err);
	moment->state = SESSION_RUNNING;
	return extent == OPENED_FILES ? lifecycle_settle_files(moment, err)
				      : lifecycle_settle(moment, err);
}

int open_restored(struct session *moment, const struct checkpoint_restoring *restoring,
		  enum opened_extent extent, struct error *err)
{
	const struct checkpoint *checkpoint = restoring->checkpoint;

	if (begin_moment(moment, restoring->store->session, err) < 0)
		return -1;
	moment->state = SESSION_KEPT;

	int is_unsettled = checkpoint_restore(restoring, moment, err);

	if (is_unsettled < 0 || frozen_restore(moment, err) < 0 ||
	    (is_unsettled && settle(moment, restoring, extent, err) < 0))
		return -1;

	moment->checkpoint =
		text_format("@%" PRIu64, restoring->is_without_work ? 0 : checkpoint->number);
	moment->state = SESSION_KEPT;
	moment->ended = MAX(checkpoint->time, moment->started);
	return session_save(moment, false, err);
}

int open_checkpoint(struct session *moment, const struct session *session, uint64_t number,
		    const struct checkpoint_restoring *restoring, enum opened_extent extent,
		    struct error *err)
{
	struct checkpoint_restoring how = restoring ? *restoring : (struct checkpoint_restoring){0};
	AUTO(checkpoint_store) struct checkpoint_store store = CHECKPOINT_STORE_INIT;
	AUTO(checkpoint_draft) struct checkpoint_draft draft = CHECKPOINT_DRAFT_INIT;
	AUTO(checkpoint) struct checkpoint checkpoint = {0};
	uint64_t latest;

	if (checkpoint_find_latest(session, &latest, err) < 0)
		return -1;
	/* The earliest state that is known has what lay below the session's work at the start. */
	how.is_without_work = number == 0;
	if (number > 0 || latest > 0) {
		if (checkpoint_load(&checkpoint, session, MAX(number, 1), err) < 0 ||
		    (!how.store && checkpoint_store_open(&store, session, err) < 0))
			return -1;
		how.store = how.store ? how.store : &store;
		how.checkpoint = &checkpoint;
	} else if (how.other) {
		how.checkpoint = how.other;
	} else {
		if (draft_checkpoint_begin(&draft, session, err) < 0)
			return -1;
		how.store = &draft.store;
		how.checkpoint = &draft.checkpoint;
	}
	return open_restored(moment, &how, extent, err);
}

int open_find_work(const struct session *session, uint64_t *number, struct error *err)
{
	if (checkpoint_find_latest(session, number, err) < 0)
		return -1;
	for (; *number > 0; --*number) {
		AUTO(checkpoint) struct checkpoint checkpoint = {0};
		AUTO(session) struct session moment = SESSION_INIT;

		if (checkpoint_load(&checkpoint, session, *number, err) < 0)
			return err->code ? -1 : 0;
		if (!checkpoint.has_own_files)
			continue;

		int has_work =
			open_checkpoint(&moment, session, *number, NULL, OPENED_FILES, err) < 0
				? -1
				: settle_files(&moment, err);

		/* What cannot be read is not taken for empty. */
		if (has_work != 0)
			return has_work < 0 && err->code ? -1 : 0;
	}
	return 0;
}

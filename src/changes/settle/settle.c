#include "changes/settle/settle.h"

#include <unistd.h>

#include "base/failure.h"
#include "base/path.h"
#include "changes/internal.h"
#include "changes/outside.h"
#include "changes/settle/adopt.h"
#include "changes/settle/layers.h"
#include "changes/settle/next_baseline.h"
#include "changes/settle/tidy.h"
#include "git/alternate.h"
#include "overlay/marks.h"
#include "overlay/rename_recover.h"

struct settling {
	struct next_baseline *baseline;
	struct tidy_list *tidy;
	struct deferred *deferred; /* NULL unless it is a moment */
};

static void hear(void *context, const struct node *node, enum finding finding)
{
	const struct settling *settling = context;

	next_baseline_hear(settling->baseline, node, finding);
	tidy_list_hear(settling->tidy, node, finding);
	if (settling->deferred)
		tidy_defer(settling->deferred, node, finding);
}

/* Gives whether there was any. */
static int dissociate_clones(const struct changes *changes, struct error *err)
{
	int found = 0;

	ARRAY_EACH(change, changes) {
		if (!S_ISREG(change->upper.mode) ||
		    !text_ends_with(change->path, "/objects/info/alternates"))
			continue;

		int result = alternate_dissociate(
			changes->session, changes_root(changes, change->layer, SIDE_SESSION),
			changes_relative(changes, change), err);

		if (result < 0)
			return -1;
		found |= result;
	}
	return found;
}

enum settled {
	SETTLED_EMPTY,
	SETTLED_WITH_CHANGES,
	NOT_SETTLED, /* the walk found repositories that had to be seen to first */
};

/*
 * The order matters to a second attempt. Once an unchanged copy is dropped, a log that still said
 * "this was copied in" would make its absence a deletion.
 */
static int try_to_settle(struct session *session, bool may_adopt, struct error *err)
{
	AUTO(changes) struct changes changes = {0};

	if (changes_begin(&changes, session, err) < 0)
		return -1;

	AUTO(next_baseline) struct next_baseline baseline = next_baseline_begin(&changes);
	AUTO(tidy_list) struct tidy_list tidy = {0};
	AUTO(deferred) struct deferred deferred = {0};
	struct walk_listener listener = {
		hear, &(struct settling){&baseline, &tidy, session->running ? &deferred : NULL}};

	if (walk_layers(&changes, &listener, err) < 0 || failure_check(err) < 0)
		return -1;

	int found = dissociate_clones(&changes, err);

	if (found == 0 && may_adopt)
		found = adopt_repositories(session, &changes, err);
	if (found != 0)
		return found < 0 ? -1 : NOT_SETTLED;

	bool is_empty = changes.count + changes.state->on_host.count + changes.notices.count == 0;

	if (is_empty && session->goes_if_empty && !git_work_any_is_touched(session))
		return failure_check(err) < 0 ? -1 : SETTLED_EMPTY;
	if (session->running && deferred_save(&deferred, session, err) < 0)
		return -1;
	if (table_save(session, BASELINE_FILE, &baseline.table, err) < 0 ||
	    run_log_remove(session, err) < 0 || tidy_list_apply(&tidy, &changes, err) < 0)
		return -1;
	return is_empty ? SETTLED_EMPTY : SETTLED_WITH_CHANGES;
}

static int settle_layers(struct session *session, bool may_adopt, struct error *err)
{
	int result;

	while ((result = try_to_settle(session, may_adopt, err)) == NOT_SETTLED)
		continue;
	return result;
}

int settle_files(struct session *session, struct error *err)
{
	rename_recover(session);
	if (deferred_apply(session, err) < 0 || outside_settle(session, err) < 0 ||
	    layers_mark_removed(session, err) < 0 || layers_drop_same_copies(session, err) < 0)
		return -1;

	return settle_layers(session, true, err);
}

int settle_run(struct session *session, struct error *err)
{
	int files = settle_files(session, err);

	if (files < 0 || git_work_settle_from(session, 0, err) < 0)
		return -1;
	if (!files)
		return git_work_any_is_pending(session, err);
	return git_work_keep_start(session, err) < 0 ? -1 : 1;
}

int settle_again(struct session *session, struct error *err)
{
	return settle_layers(session, true, err) < 0 ? -1 : 0;
}

int settle_as_of(const struct session *session, int64_t started, struct error *err)
{
	struct session then = *session;

	then.started = started;
	return settle_layers(&then, false, err) < 0 ? -1 : 0;
}

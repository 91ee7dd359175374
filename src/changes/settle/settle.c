#include "changes/settle/settle.h"

#include <unistd.h>

#include "base/failure.h"
#include "base/path.h"
#include "changes/internal.h"
#include "changes/outside.h"
#include "changes/settle/layers.h"
#include "changes/settle/next_baseline.h"
#include "changes/settle/tidy.h"
#include "overlay/marks.h"
#include "overlay/rename_recover.h"

struct settling {
	struct next_baseline *baseline;
	struct tidy_list *tidy;
};

static void hear(void *context, const struct node *node, enum finding finding)
{
	const struct settling *settling = context;

	next_baseline_hear(settling->baseline, node, finding);
	tidy_list_hear(settling->tidy, node, finding);
}

/*
 * The order matters to a second attempt. Once an unchanged copy is dropped, a log that still said
 * "this was copied in" would make its absence a deletion.
 */
static int settle_layers(const struct session *session, struct error *err)
{
	AUTO(changes) struct changes changes = {0};

	if (changes_begin(&changes, session, err) < 0)
		return -1;

	AUTO(next_baseline) struct next_baseline baseline = next_baseline_begin(&changes);
	AUTO(tidy_list) struct tidy_list tidy = {0};
	struct walk_listener listener = {hear, &(struct settling){&baseline, &tidy}};

	if (walk_layers(&changes, &listener, err) < 0 || failure_check(err) < 0 ||
	    table_save(session, BASELINE_FILE, &baseline.table, err) < 0 ||
	    run_log_remove(session, err) < 0 || tidy_list_apply(&tidy, &changes, err) < 0)
		return -1;
	return changes.count > 0 || changes.notices.count > 0;
}

int settle_run(struct session *session, struct error *err)
{
	rename_recover(session);
	if (outside_settle(session, err) < 0 || layers_mark_removed(session, err) < 0)
		return -1;

	int files = settle_layers(session, err);

	if (files < 0 || git_work_settle(session, err) < 0)
		return -1;
	return files ? 1 : git_work_is_pending(session, err);
}

int settle_again(const struct session *session, struct error *err)
{
	return settle_layers(session, err) < 0 ? -1 : 0;
}

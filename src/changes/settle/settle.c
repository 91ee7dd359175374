#include "changes/settle/settle.h"

#include <unistd.h>

#include "base/failure.h"
#include "base/path.h"
#include "changes/internal.h"
#include "changes/outside.h"
#include "changes/settle/layers.h"
#include "overlay/marks.h"
#include "overlay/rename_recover.h"

static int tidy_entry(int dir, const char *name, enum tidy_action action)
{
	if (action == TIDY_WHITEOUT)
		return marks_make_whiteout(dir, name);
	if (action == TIDY_MARK)
		return marks_set_opaque(dir, name);
	if (action == TIDY_UNMARK)
		return marks_clear_opaque(dir, name);
	if (unlinkat(dir, name, 0) == 0)
		return 0;
	return errno == EISDIR && (unlinkat(dir, name, AT_REMOVEDIR) == 0 || errno == ENOTEMPTY)
		       ? 0
		       : -1;
}

static int tidy(const struct changes *changes, enum tidy_action action, struct error *err)
{
	AUTO(cursor) struct cursor cursor = CURSOR_AT(-1);

	ARRAY_EACH(tidying, &changes->state->tidy) {
		if (tidying->action != action)
			continue;

		int upper = changes_root(changes, tidying->layer, SIDE_SESSION);
		const char *root = changes->session->layout.layers.items[tidying->layer].root;
		int dir = cursor_parent_in(&cursor, upper, path_below(tidying->path, root));

		if (dir < 0 || tidy_entry(dir, path_name(tidying->path), action) < 0)
			return error_errno(err, "cannot settle %s in session %s", tidying->path,
					   changes->session->name);
	}
	return 0;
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
	changes.state->settling = true;
	table_begin(&changes.state->next_baseline, "baseline");
	if (walk_layers(&changes, err) < 0 || failure_check(err) < 0 ||
	    table_save(session, BASELINE_FILE, &changes.state->next_baseline, err) < 0 ||
	    run_log_remove(session, err) < 0)
		return -1;
	for (enum tidy_action action = 0; action < TIDY_ACTION_COUNT; action++)
		if (tidy(&changes, action, err) < 0)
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

/*
 * What the lines that a command is not shown (see overlay/withheld.h) mean for its changes. While
 * it runs, its copy lacks them. That is no change of the command's, so the file is shown as it will
 * be after the run.
 */
#include "changes/internal.h"
#include "overlay/servers.h"
#include "overlay/withheld.h"

static void show_as(struct change *change, const struct bytes *text)
{
	change->restored = mem_zeroed(1, sizeof(*change->restored));
	bytes_add(change->restored, bytes_text(text), text->size);
	change->upper.size = text->size;
}

/* These two give whether it is still a change. */
static bool show_servers(struct changes *changes, struct change *change,
			 const struct servers_given *given)
{
	AUTO(bytes) struct bytes own = {0};
	AUTO(bytes) struct bytes result = {0};
	AUTO(bytes) struct bytes host = {0};

	if (!changes_read_side(changes, change, SIDE_SESSION, WITHHELD_FILE_LIMIT, &own))
		return false;
	servers_foresee(&changes->session->layout, given, &own, &result);
	changes_read_side(changes, change, SIDE_HOST, WITHHELD_FILE_LIMIT, &host);

	/* The copy that was given may hold an earlier run's servers. */
	bool is_earlier_work = baseline_find(&changes->state->baseline, change->path) != NULL;

	if (bytes_equal(&result, &host) || (bytes_equal(&result, &given->text) && !is_earlier_work))
		return false;
	show_as(change, &result);
	return true;
}

static bool show_with_lines(struct changes *changes, struct change *change,
			    const struct withheld_file *file)
{
	AUTO(bytes) struct bytes own = {0};
	if (!changes_read_side(changes, change, SIDE_SESSION, WITHHELD_FILE_LIMIT, &own))
		return true;
	if (withheld_is_as_shown(file, &own))
		return false;
	withheld_put_back(file, &own);
	show_as(change, &own);
	return true;
}

/* There was no file to put the lines back into, so the commit would drop them unseen. */
static void flag_replaced(const struct changes *changes, const struct withheld *withheld)
{
	ARRAY_EACH(file, withheld) {
		struct change *change = changes_find(changes, file->path);

		if (change && change->kind == CHANGE_TYPE && !change->conflict)
			change->conflict = CONFLICT_WITHHELD;
	}
}

int withheld_lines_apply(struct changes *changes, struct error *err)
{
	AUTO(withheld) struct withheld withheld = {0};
	AUTO(servers_given) struct servers_given given = {0};
	size_t count = 0;
	bool is_running = changes->session->state == SESSION_RUNNING;

	if (withheld_load(&withheld, changes->session, !is_running, err) < 0)
		return -1;
	flag_replaced(changes, &withheld);
	if (is_running && servers_load(&given, changes->session, err) < 0)
		return -1;
	if (!is_running || (withheld.count == 0 && !given.path))
		return 0;
	ARRAY_EACH(change, changes) {
		bool remains = !text_equal(given.path, change->path) ||
			       show_servers(changes, change, &given);

		ARRAY_EACH(file, &withheld)
			if (text_equal(file->path, change->path))
				remains = show_with_lines(changes, change, file);
		if (remains)
			changes->items[count++] = *change;
		else
			change_release(change);
	}
	changes->count = count;
	return 0;
}

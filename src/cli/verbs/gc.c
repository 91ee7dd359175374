/* ephemeral gc */
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "cli/verbs/verbs.h"
#include "commit/expire.h"
#include "review/words.h"
#include "run/system/seed_cache.h"
#include "session/store_walk.h"

#define STAMP "expired"
#define INTERVAL (3600 * SECOND)

void cli_expire(const struct settings *settings, const struct session *session)
{
	struct expiry expiry = {.undo_age = settings->undo_age,
				.undo_size = settings->undo_size,
				.kept_age = -1,
				.spare = session->name};
	bool was_asked =
		settings_has_flag(settings, "undo-age") || settings_has_flag(settings, "undo-size");
	AUTO(removals) struct removals removed = {0};
	AUTO(strings) struct strings notices = {0};
	struct entry stamp;
	struct error err;

	if (fs_stat(session->store->fd, STAMP, &stamp) < 0 ||
	    (!was_asked && llabs(clock_now() - stamp.mtime) < INTERVAL))
		return;
	unlinkat(session->store->fd, STAMP, 0);
	best_effort(fs_create(session->store->fd, STAMP, "", 0,
			      0600)); /* without it, the next commit looks again */
	if (expire_sessions(session->store, &expiry, &removed, &notices, &err) < 0)
		say("old undo records were not removed: %s", err.message);
	notice_all(&notices);
}

/* Loading a killed run that was to be discarded removes it. */
static int end_killed_runs(const struct store *store, const char *workspace, struct error *err)
{
	AUTO(store_walk) struct store_walk walk = store_walk_begin(store);
	struct session *session = &walk.session;
	struct error cause;

	while (store_walk_next(&walk)) {
		bool is_meant = !workspace || text_equal(workspace, session->layout.workspace);

		if (is_meant && (session->ends_in_discard || session->is_throwaway) &&
		    lifecycle_load(session, &cause) < 0)
			failure_note_fault(&cause);
	}
	return failure_check(err);
}

static void print_sizes(const struct removals *removals)
{
	AUTO(bytes) struct bytes size = {0};
	uint64_t total = 0;

	ARRAY_EACH(removal, removals) {
		words_size(&size, removal->size);
		printf("would remove %s: %s\n", removal->what, bytes_text(&size));
		bytes_truncate(&size, 0);
		total += removal->size;
	}
	words_size(&size, total);
	if (removals->count == 0)
		say("there is nothing to remove");
	if (removals->count > 1)
		printf("%s in all\n", bytes_text(&size));
}

int verb_gc(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	struct expiry expiry = {.undo_age = settings->undo_age,
				.undo_size = settings->undo_size,
				.kept_age = settings->kept_age,
				.dry_run = settings->dry_run};
	AUTO(mem) char *workspace = NULL;
	AUTO(removals) struct removals removed = {0};
	AUTO(strings) struct strings notices = {0};

	if (pick_named_workspace(settings, &workspace, err) < 0 ||
	    pick_open_store(&store, settings, err) < 0)
		return -1;
	if (!settings->dry_run && end_killed_runs(&store, workspace, err) < 0)
		return -1;
	expiry.workspace = workspace;

	int result = expire_sessions(&store, &expiry, &removed, &notices, err);

	if (result == 0 && !workspace)
		result = seed_cache_expire(&store, settings->undo_age, settings->dry_run, &removed,
					   err);
	if (settings->dry_run)
		print_sizes(&removed);
	for (size_t i = 0; !settings->dry_run && !settings->quiet && i < removed.count; i++)
		printf("removed %s\n", removed.items[i].what);
	notice_all(&notices);
	return result;
}

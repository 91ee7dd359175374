#include "run/state_dir.h"

#include "base/failure.h"
#include "base/notice.h"
#include "sandbox/remedy.h"
#include "session/fallback_dir.h"
#include "session/filesystem.h"

static int refuse(const struct settings *settings, const struct filesystem *filesystem,
		  struct error *err)
{
	(void)error_set(err, "the state directory %s is on %s, %s", settings->state_dir,
			filesystem->name, filesystem->flaw);
	return remedy_for_state_dir(err);
}

static void describe_spare(const struct settings *settings, const struct filesystem *usual,
			   struct strings *notes)
{
	strings_take(notes,
		     text_format("sessions are stored in %s, because %s is on %s",
				 settings->state_dir, settings->usual_state_dir, usual->name));
	strings_add(
		notes,
		filesystem_of(settings->state_dir).in_memory
			? "that is a tmpfs: sessions take up memory and do not survive a reboot"
			: "the system may clear old files from there, so keep no work for long");
	if (text_equal(usual->name, "ecryptfs"))
		strings_add(notes, "ecryptfs does not encrypt what is stored there");
	strings_add(notes, "to choose the place, set EPHEMERAL_STATE_DIR or use --state-dir DIR");
}

int state_locate(struct settings *settings, enum state_use use, struct strings *notes,
		 struct error *err)
{
	bool is_named = !settings->usual_state_dir;

	if (is_named && use == STATE_TO_READ)
		return 0;

	struct filesystem filesystem = filesystem_of(settings->state_dir);
	AUTO(mem) char *spare = NULL;
	bool exists = false;

	if (!filesystem.flaw)
		return 0;
	if (!is_named && fallback_dir_find(use == STATE_TO_RUN, &spare, &exists, err) < 0)
		return -1;
	if (use == STATE_TO_READ && !exists)
		return 0;
	if (!spare)
		return refuse(settings, &filesystem, err);
	free(settings->state_dir);
	settings->state_dir = text_copy(spare);
	describe_spare(settings, &filesystem, notes);
	return 0;
}

bool state_open_quietly(const struct settings *settings, struct store *store)
{
	struct settings located = {.state_dir = text_copy(settings->state_dir),
				   .usual_state_dir = settings->usual_state_dir};
	AUTO(strings) struct strings notes = {0};
	struct error err;
	bool is_open = state_locate(&located, STATE_TO_READ, &notes, &err) == 0 &&
		       store_open(store, located.state_dir, false, &err) == 0;

	if (!is_open && err.code != ENOSYS)
		failure_note_fault(&err);
	free(located.state_dir);
	return is_open && store->sessions >= 0;
}

int state_open(struct settings *settings, struct store *store, bool for_run, struct error *err)
{
	AUTO(strings) struct strings notes = {0};

	if (state_locate(settings, for_run ? STATE_TO_RUN : STATE_TO_READ, &notes, err) < 0)
		return -1;
	for (size_t i = 0; for_run && !settings->quiet && i < notes.count; i++)
		(i == 0 ? notice : notice_more)("%s", notes.items[i]);
	return store_open(store, settings->state_dir, for_run, err);
}

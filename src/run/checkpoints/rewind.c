/*
 * The new state is built in a moment: the checkpoint, with what has to stay grafted in. For some
 * paths it is the present state, with those paths of the checkpoint grafted in.
 */
#include "run/checkpoints/rewind.h"

#include <inttypes.h>
#include <string.h>

#include "base/advice.h"
#include "base/clock.h"
#include "base/failure.h"
#include "base/path.h"
#include "checkpoint/draft.h"
#include "checkpoint/graft.h"
#include "checkpoint/rewinds.h"
#include "checkpoint/swap.h"
#include "git/repository.h"
#include "run/checkpoints/commits.h"
#include "run/checkpoints/open.h"
#include "run/checkpoints/take.h"

struct rewinding {
	struct rewind *rewind;
	struct session *session;
	struct checkpoint_draft present;
	struct session then; /* the checkpoint, and what was committed since */
	struct session now;  /* only for some paths */
	bool replaces_git;
};

static void rewinding_cleanup(struct rewinding *rewinding)
{
	session_cleanup(&rewinding->now);
	session_cleanup(&rewinding->then);
	checkpoint_draft_cleanup(&rewinding->present);
}

static struct checkpoint_restoring in_place_of_present(struct rewinding *rewinding)
{
	struct checkpoint *present = &rewinding->present.checkpoint;

	return (struct checkpoint_restoring){&rewinding->present.store, present, .other = present,
					     .use_of_other = OTHER_IS_REPLACED};
}

static bool is_named(const struct rewind *rewind, const char *path)
{
	ARRAY_EACH(named, &rewind->paths)
		if (path_below(path, *named))
			return true;
	return rewind->paths.count == 0;
}

/* Sets *number to the first checkpoint after time, or to 0 for the present state. */
static int find_next(const struct rewinding *rewinding, int64_t time, uint64_t *number,
		     struct error *err)
{
	for (*number = rewinding->rewind->number + 1; *number <= rewinding->present.latest;
	     ++*number) {
		AUTO(checkpoint) struct checkpoint checkpoint = {0};

		if (checkpoint_load(&checkpoint, rewinding->session, *number, err) < 0 && err->code)
			return -1;
		if (checkpoint.time > time)
			return 0;
	}
	*number = 0;
	return 0;
}

/* The first state after a commit has what that wrote, with the bases that let it be undone. */
static int keep_commit(struct rewinding *rewinding, const struct past_commit *commit,
		       struct error *err)
{
	const struct checkpoint_restoring restoring = in_place_of_present(rewinding);
	AUTO(session) struct session after = SESSION_INIT;
	uint64_t number;

	if (find_next(rewinding, commit->time, &number, err) < 0)
		return -1;
	if ((number ? open_checkpoint(&after, rewinding->session, number, &restoring, OPENED_WHOLE,
				      err)
		    : open_restored(&after, &restoring, OPENED_WHOLE, err)) < 0 ||
	    graft_committed(&after, &commit->paths, err) < 0)
		return -1;
	if (!commit->took_git_work)
		return graft_paths(&rewinding->then, &after, &commit->paths, GRAFT_MOVE, err);
	rewinding->rewind->git_stays = true;
	rewinding->replaces_git = number != 0;
	return graft_git(&rewinding->then, &after, &commit->paths, err);
}

static int open_then(struct rewinding *rewinding, struct error *err)
{
	const struct checkpoint_restoring restoring = in_place_of_present(rewinding);
	struct rewind *rewind = rewinding->rewind;
	AUTO(past_commits) struct past_commits commits = {0};

	if (open_checkpoint(&rewinding->then, rewinding->session, rewind->number, &restoring,
			    OPENED_WHOLE, err) < 0 ||
	    past_commits_load(&commits, rewinding->session,
			      rewind->number ? rewinding->then.ended : 0, err) < 0)
		return -1;
	rewinding->replaces_git = true;
	ARRAY_EACH(commit, &commits) {
		if (keep_commit(rewinding, commit, err) < 0)
			return -1;
		ARRAY_EACH(path, &commit->paths)
			if (is_named(rewind, *path)) {
				rewind->committed += commit->files;
				break;
			}
	}
	return 0;
}

static int check_path(const struct rewinding *rewinding, const char *path, struct error *err)
{
	const struct session *session = rewinding->session;
	const char *in_workspace = path_below(path, session->layout.workspace);
	const char *name = in_workspace && *in_workspace ? in_workspace : path;
	AUTO(bytes) struct bytes rest = {0};

	ARRAY_EACH(repository, &session->repositories)
		if (path_below(path, repository->common_dir) &&
		    !text_equal(path, repository->common_dir))
			return error_set(err,
					 "git's own files go back together: name %s, and not %s",
					 repository->common_dir, name);
	ARRAY_EACH(bulk, &rewinding->present.left_out) {
		if (!path_below(path, *bulk))
			continue;
		bytes_add_text(&rest, "--");
		advice_add_word(&rest, path);
		(void)error_set(err, "no checkpoint holds %s, since git ignores it", name);
		return error_advise(err,
				    session->state == SESSION_RUNNING
					    ? "once the run has ended, go back to your own version:"
					    : "go back to your own version:",
				    "discard", session->name, rest.data);
	}
	if (!graft_is_touched(session, path) && !graft_is_touched(&rewinding->then, path))
		return error_set(err,
				 "the session has not changed %s, neither at @%" PRIu64 " nor now",
				 name, rewinding->rewind->number);
	return 0;
}

static int check_paths(const struct rewinding *rewinding, struct error *err)
{
	ARRAY_EACH(path, &rewinding->rewind->paths)
		if (check_path(rewinding, *path, err) < 0)
			return -1;
	return 0;
}

static int take_paths(struct rewinding *rewinding, struct error *err)
{
	const struct checkpoint_restoring restoring = in_place_of_present(rewinding);
	const struct repository *repository = repository_of_workspace(rewinding->session);
	struct rewind *rewind = rewinding->rewind;
	bool names_git = repository && is_named(rewind, repository->common_dir);

	if (check_paths(rewinding, err) < 0)
		return -1;
	rewinding->replaces_git &= names_git;
	rewind->git_stays &= names_git;
	if (open_restored(&rewinding->now, &restoring, OPENED_WHOLE, err) < 0)
		return -1;
	if (names_git)
		return graft_git(&rewinding->now, &rewinding->then, &rewind->paths, err);
	return graft_paths(&rewinding->now, &rewinding->then, &rewind->paths, GRAFT_MOVE, err);
}

/* What the checkpoint left out stays too, whatever it has become, unless it was deleted. */
static int add_earlier_bulk(struct rewinding *rewinding, struct strings *staying, struct error *err)
{
	const struct session *session = rewinding->session;
	struct rewind *rewind = rewinding->rewind;
	AUTO(strings) struct strings bulk = {0};

	if (checkpoint_list_left_out(&rewinding->then, &bulk, err) < 0)
		return -1;
	strings_sort(&rewind->left_out);

	size_t known = rewind->left_out.count;

	ARRAY_EACH(path, &bulk) {
		int layer = layout_layer_for(&session->layout, *path);
		AUTO(mem) char *own = session_upper_path(session, (size_t)layer, *path);
		struct strings present = {rewind->left_out.items, known, known};
		struct entry entry;

		if (!is_named(rewind, *path) || strings_search(&present, *path) ||
		    !could_read(fs_stat(AT_FDCWD, own, &entry), own))
			continue;
		if (!entry.mode || entry.whiteout) {
			strings_add(&rewind->lost, *path);
			continue;
		}
		strings_add(&rewind->left_out, *path);
		strings_add(staying, path_below(own, session->path));
	}
	return 0;
}

/* From "layers/N.upper/REST". */
static char *absolute_path_of(const struct layout *layout, const char *stored)
{
	size_t layer = strtoul(text_after(stored, "layers/"), NULL, 10);

	return path_join(layout->layers.items[layer].root,
			 strstr(stored, ".upper/") + strlen(".upper/"));
}

static int make_room(struct rewinding *rewinding, const struct session *next,
		     struct strings *staying, struct error *err)
{
	const struct session *session = rewinding->session;
	AUTO(strings) struct strings paths = {0};

	ARRAY_EACH(path, &rewinding->present.left_out)
		if (is_named(rewinding->rewind, *path))
			strings_add(&rewinding->rewind->left_out, *path);
	strings_add_all(staying, (const char *const *)rewinding->present.not_taken.items);
	if (add_earlier_bulk(rewinding, staying, err) < 0)
		return -1;
	ARRAY_EACH(stored, staying)
		strings_take(&paths, absolute_path_of(&session->layout, *stored));
	if (graft_paths(next, session, &paths, GRAFT_LATER, err) == 0)
		return 0;
	return err->code ? -1
			 : error_hint(err, "no checkpoint holds it: discard it first, by its path");
}

static int write_rewinds(const struct rewinding *rewinding, const struct session *next,
			 struct error *err)
{
	const struct rewind *rewind = rewinding->rewind;
	const struct session *session = rewinding->session;
	AUTO(rewinds) struct rewinds before = {0};
	AUTO(rewinds) struct rewinds after = {0};

	if (rewinds_load(&before, session, err) < 0)
		return -1;
	if (rewind->paths.count > 0)
		return rewinds_tell_paths(&before, session, rewind->number, &rewind->paths, err) < 0
			       ? -1
			       : rewinds_save(&before, next, err);
	if (rewinds_go_back(&after, &before, &rewinding->then, rewind->number, err) < 0)
		return -1;
	return rewinds_save(&after, next, err);
}

/* The record stays the session's, but for what goes with the layers. */
static int write_record(const struct rewinding *rewinding, struct session *next, struct error *err)
{
	struct session record = *rewinding->session;

	/* An undo record names a repository by its place in the list. */
	ARRAY_EACH(repository, &rewinding->session->repositories)
		if (!repository_find(next, repository->git_dir))
			session_add_repository(next, repository);
	record.fd = next->fd;
	record.path = next->path;
	record.repositories = next->repositories;
	record.changed = clock_now();
	/* As after a further run, an undo can no longer hand git's work back to the session. */
	record.started += rewinding->replaces_git;
	record.ended += rewinding->replaces_git;
	return session_save(&record, false, err);
}

static int save_present(struct rewinding *rewinding, struct error *err)
{
	struct rewind *rewind = rewinding->rewind;
	AUTO(bytes) struct bytes label = {0};

	bytes_printf(&label, "@%" PRIu64 "%s", rewind->number, rewind->paths.count ? " --" : "");
	ARRAY_EACH(path, &rewind->paths) {
		const char *name = path_below(*path, rewinding->session->layout.workspace);

		bytes_printf(&label, " %s", !name ? *path : *name ? name : ".");
	}
	if (draft_checkpoint_save(&rewinding->present, CHECKPOINT_REWIND, label.data, err) < 0)
		return -1;
	rewind->before = rewinding->present.checkpoint.number;
	return 0;
}

static int fail_before_swap(const struct session *session, struct error *err)
{
	(void)error_prefix(err, "nothing was rewound");
	if (!error_is_full(err))
		return -1;
	error_add_hint(err, "the present state is stored first: to make room, discard its large "
			    "files by their paths");
	return error_advise(err, "see its files:", "status", session->name, NULL);
}

int rewind_session(struct rewind *rewind, struct session *session, struct error *err)
{
	AUTO(rewinding)
	struct rewinding rewinding = {rewind,	    session,	  CHECKPOINT_DRAFT_INIT,
				      SESSION_INIT, SESSION_INIT, false};
	struct session *next = rewind->paths.count > 0 ? &rewinding.now : &rewinding.then;
	AUTO(strings) struct strings staying = {0};

	rewinding.present.reads_all = true;
	if (session_check_not_lent(session, err) < 0 ||
	    draft_checkpoint_begin(&rewinding.present, session, err) < 0 ||
	    draft_checkpoint_pass(&rewinding.present, &(struct strings){0}, err) < 0 ||
	    open_then(&rewinding, err) < 0 ||
	    (rewind->paths.count > 0 && take_paths(&rewinding, err) < 0) ||
	    make_room(&rewinding, next, &staying, err) < 0 ||
	    write_rewinds(&rewinding, next, err) < 0 || write_record(&rewinding, next, err) < 0 ||
	    failure_check(err) < 0 || save_present(&rewinding, err) < 0)
		return fail_before_swap(session, err);
	return swap_state(session, next, &staying, err) < 0 ? -1 : session_load(session, err);
}

int rewind_rehearse(const struct rewind *rewind, struct session *session, struct error *err)
{
	struct rewind unused = {.number = rewind->number, .paths = rewind->paths};
	AUTO(rewinding)
	struct rewinding rewinding = {&unused,	    session,	  CHECKPOINT_DRAFT_INIT,
				      SESSION_INIT, SESSION_INIT, false};

	if (take_glimpse(&rewinding.present, session, err) < 0 || open_then(&rewinding, err) < 0 ||
	    check_paths(&rewinding, err) < 0)
		return error_prefix(err, "nothing was rewound");
	return 0;
}

void rewind_cleanup(struct rewind *rewind)
{
	strings_cleanup(&rewind->paths);
	strings_cleanup(&rewind->left_out);
	strings_cleanup(&rewind->lost);
}

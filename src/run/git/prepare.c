#include "run/git/prepare.h"

#include "base/clock.h"
#include "base/failure.h"
#include "base/notice.h"
#include "base/path.h"
#include "git/alternate.h"
#include "git/checkout/advance.h"
#include "git/checkout/cache_expire.h"
#include "git/checkout/held.h"
#include "git/checkout/hidden.h"
#include "git/pin.h"
#include "git/refs/start.h"
#include "git/run.h"
#include "overlay/lowers.h"
#include "run/git/branched.h"
#include "run/git/follow.h"

/* Gives 1 or 0. */
static int must_stay(const struct session *session, size_t index, struct error *err)
{
	AUTO(git_work) struct git_work work = {0};

	if (git_work_load(&work, session, index, err) < 0)
		return -1;
	if (session->repositories.items[index].is_frozen || git_work_is_pending(&work) ||
	    work.owed.count > 0)
		return 1;
	int is_on_branch = start_is_on_own_branch(session, index, err);

	return is_on_branch != 0 ? is_on_branch : follow_is_blocked(session, index, err);
}

/* Siblings share their refs, and a submodule's commit is part of the project around it. */
static void spread_staying(const struct session *session, bool *stays)
{
	for (size_t i = 0; i < session->repositories.count; i++)
		stays[repository_first(session, i)] |= stays[i];
	for (size_t i = 0; i < session->repositories.count; i++)
		stays[i] |= stays[repository_first(session, i)] ||
			    stays[follow_superproject(session, i)];
}

static int unpin(struct session *session, size_t index, struct error *err)
{
	struct repository *repository = &session->repositories.items[index];

	repository->is_unsure = false;
	if (held_release_all(session, index, err) < 0 ||
	    git_work_discard(session, index, err) < 0 || pin_remove(session, repository, err) < 0)
		return -1;
	return start_forget(session, index, err);
}

int prepare_unpin(struct session *session, struct error *err)
{
	size_t count = session->repositories.count;
	AUTO(mem) bool *stays = mem_zeroed(count, sizeof(bool));

	for (size_t i = 0; i < count; i++) {
		/* A pin from a release that pinned less gets the rest, and the date of its own run.
		 */
		int result = pin_complete(session, &session->repositories.items[i], err) < 0
				     ? -1
				     : must_stay(session, i, err);

		if (result < 0)
			return -1;
		stays[i] = result;
	}
	spread_staying(session, stays);
	for (size_t i = 0; i < count; i++)
		if (!stays[i] && unpin(session, i, err) < 0)
			return -1;
	return 0;
}

static int catch_up(const struct session *session, size_t index, struct follow_call *call,
		    struct error *err)
{
	AUTO(git_work) struct git_work work = {0};
	int found = git_work_load(&work, session, index, err);

	if (found < 0 || work.damage)
		return found < 0 ? -1 : 0;
	if (work.owed.count > 0 && advance_to_branch(session, index, &work, err) < 0)
		return -1;
	if (!found && advance_start(session, index, err) < 0)
		return -1;
	return follow_host(session, index, call, err);
}

/* A repository that git cannot read must not keep the user from the shell that repairs it. */
static int catch_up_all(const struct session *session, const bool *is_old, struct error *err)
{
	AUTO(mem) bool *in_step = mem_zeroed(session->repositories.count, sizeof(bool));

	for (size_t i = 0; i < session->repositories.count; i++) {
		size_t around = follow_superproject(session, i);
		AUTO(follow_call)
		struct follow_call call = {.view = VIEW_WRITABLE,
					   .follows_detached = around != i && in_step[around],
					   .is_in_step = !is_old[i]};

		if (is_old[i] && catch_up(session, i, &call, err) < 0) {
			if (git_met_fault(err))
				return -1;
			notice("%s does not follow the host: %s",
			       session->repositories.items[i].git_dir, err->message);
		}
		in_step[i] = call.is_in_step;
	}
	return 0;
}

/* The command is not started in another directory than the one that it was meant for. */
static int check_directory(const struct session *session, struct error *err)
{
	int layer = layout_overlay_for(&session->layout, session->cwd);
	AUTO(lowers) struct lowers lowers = lowers_open(session, layer);
	struct entry given;
	AUTO(mem) char *place = lowers_locate(session, session->cwd, &given);

	if (S_ISDIR(given.mode) ||
	    !lowers_cover(&lowers,
			  path_below(session->cwd, session->layout.layers.items[layer].root)))
		return 0;
	(void)error_set(err, "--from: %s has no directory %s", session->from,
			path_below(session->cwd, session->layout.workspace));
	return error_hint(err, "start in one that it has, such as %s", session->layout.workspace);
}

static int freeze(struct session *session, const struct frozen_base *base, struct error *err)
{
	AUTO(removals) struct removals removed = {0};

	if (frozen_show(session, base, err) < 0)
		return -1;
	if (!base)
		return 0;

	bool is_below_top = !text_equal(session->cwd, session->layout.workspace) &&
			    layout_overlay_for(&session->layout, session->cwd) >= 0;

	if (is_below_top && check_directory(session, err) < 0)
		return -1;
	return cache_expire(session->store, INT64_MAX, false, &removed, err);
}

int prepare_pins(const struct session *session, struct error *err)
{
	ARRAY_EACH(repository, &session->repositories) {
		if (pin_complete(session, repository, err) < 0)
			return -1;
		if (alternate_is_closed(repository))
			alternate_keep(session, repository_index(session, repository));
	}
	return failure_check(err);
}

int prepare_repositories(struct session *session, const struct frozen_base *base, struct error *err)
{
	AUTO(mem) bool *is_old = mem_zeroed(session->repositories.count, sizeof(bool));

	for (size_t i = 0; i < session->repositories.count; i++)
		is_old[i] = pin_time(session, &session->repositories.items[i]) != 0;
	if (prepare_pins(session, err) < 0 || branched_pin_files(session, err) < 0 ||
	    catch_up_all(session, is_old, err) < 0 ||
	    (session->from && freeze(session, base, err) < 0))
		return -1;
	ARRAY_EACH(repository, &session->repositories)
		if (hidden_mark(session, repository, err) < 0)
			return -1;
	return failure_check(err);
}

int prepare_for_throwaway(struct session *session, struct error *err)
{
	for (size_t i = 0; i < session->repositories.count; i++) {
		const struct repository *repository = &session->repositories.items[i];

		if (!repository->is_frozen && pin_may_be_behind(session, repository) &&
		    follow_hold(session, i, err) < 0 && git_met_fault(err))
			return -1;
	}
	return session->from ? frozen_show(session, NULL, err) : 0;
}

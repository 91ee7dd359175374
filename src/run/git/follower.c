#include "run/git/follower.h"

#include <poll.h>
#include <sys/inotify.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/path.h"
#include "git/alternate.h"
#include "git/pin.h"
#include "git/state.h"
#include "run/git/follow.h"
#include "run/git/frozen_watch.h"
#include "run/git/show_held.h"
#include "session/moment.h"

/* One command of git's takes several locks in turn. */
#define QUIET_TIME (SECOND / 200)

enum {
	/* A run that is over by then is spared it all. */
	DELAY_MS = 30,
	UNREVIEWED_DELAY_MS = 100
};

struct followed_repository {
	struct checkout seen; /* the host's, when it was last acted on */
	int64_t due;	      /* monotonic; 0 if nothing has happened */
	int kept_parts;
	bool is_in_step;
};

struct follower {
	const struct session *session;
	struct refresher refresher;
	struct watches watches; /* the layer of each is the index of its repository */
	struct followed_repository *repositories;
};

static void watch_repository(struct follower *follower, size_t index)
{
	const struct repository *repository = &follower->session->repositories.items[index];
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, repository->git_dir);
	AUTO(fd) int common = fs_open_dir(AT_FDCWD, repository->common_dir);
	AUTO(fd) int own_table = fs_open_dir(dir, "reftable");
	AUTO(fd) int common_table = fs_open_dir(common, "reftable");
	const int dirs[] = {dir, own_table, common_table};
	struct followed_repository *state = &follower->repositories[index];

	state->is_in_step = true;
	if (repository_first(follower->session, index) != index)
		state->kept_parts = ALTERNATE_PARTS;
	if (repository->is_frozen)
		return;
	for (size_t i = 0; i < LENGTH(dirs); i++)
		watches_add(&follower->watches, dirs[i], IN_DELETE | IN_MOVED_TO, (int)index, "");
	if (pin_may_be_behind(follower->session, repository))
		state->due = clock_monotonic();
}

static void see_event(const struct watch *watch, const char *path, uint32_t mask, void *context)
{
	struct follower *follower = context;

	(void)path;
	(void)mask;
	for (size_t i = 0; i < follower->session->repositories.count; i++)
		if (!watch || repository_first(follower->session, i) ==
				      repository_first(follower->session, (size_t)watch->layer))
			follower->repositories[i].due = clock_monotonic() + QUIET_TIME;
}

static void refresh_all(struct follower *follower)
{
	for (size_t layer = 0; layer < follower->session->layout.layers.count; layer++)
		refresher_refresh_now(&follower->refresher, (int)layer);
}

/* What fails is tried again when the host's git next does anything. The end of the run checks. */
static void follow(struct follower *follower, size_t index)
{
	const struct session *session = follower->session;
	struct followed_repository *state = &follower->repositories[index];
	size_t around = follow_superproject(session, index);
	AUTO(checkout) struct checkout now = {0};
	AUTO(follow_call)
	struct follow_call call = {.view = VIEW_RUNNING,
				   .follows_detached = around != index &&
						       follower->repositories[around].is_in_step};
	struct error err;

	state->due = 0;
	best_effort(failure_check(&err));
	if (session->repositories.items[index].is_frozen ||
	    checkout_of_host(&now, &session->repositories.items[index], &err) < 0 ||
	    checkout_equal(&now, &state->seen))
		return;
	/* A commit from a moment moves the host's HEAD first, and the session's start after it. */
	struct session locked = *session;

	if (moment_lock_tables(&locked, &err) == 0 &&
	    follow_host(session, index, &call, &err) == 0) {
		checkout_cleanup(&state->seen);
		checkout_copy(&state->seen, &now);
	}
	fd_cleanup(&locked.tables);
	refresh_all(follower);
	ARRAY_EACH(path, &call.held)
		show_held(&follower->refresher, *path);
	state->is_in_step = call.is_in_step;
	if (call.is_in_step)
		follower->repositories[repository_first(session, index)].kept_parts = 0;
}

/* Does one thing that is due. Gives the milliseconds until more is, or -1. */
static int work(struct follower *follower)
{
	int64_t now = clock_monotonic(), next = INT64_MAX;

	for (size_t i = 0; i < follower->session->repositories.count; i++) {
		int64_t due = follower->repositories[i].due;

		if (due && due <= now) {
			follow(follower, i);
			return 0;
		}
		next = due ? MIN(next, due) : next;
	}
	for (size_t i = 0; i < follower->session->repositories.count; i++) {
		int *part = &follower->repositories[i].kept_parts;

		if (*part < ALTERNATE_PARTS) {
			*part = alternate_keep_part(follower->session, i, *part) ? *part + 1
										 : ALTERNATE_PARTS;
			return 0;
		}
	}
	return next == INT64_MAX ? -1 : (int)((next - now) / (SECOND / 1000)) + 1;
}

static void serve(struct follower *follower, int socket)
{
	struct frozen_watch frozen = frozen_watch_begin(&follower->refresher);

	for (int patience = 0;;
	     patience = clock_sooner(work(follower), frozen_watch_work(&frozen))) {
		struct pollfd ready[] = {{socket, POLLIN, 0},
					 {follower->watches.inotify, POLLIN, 0},
					 {frozen.watches.inotify, POLLIN, 0}};

		poll(ready, LENGTH(ready), patience);
		if (ready[0].revents && refresher_receive_view(&follower->refresher, socket) < 0)
			return;
		if (ready[1].revents)
			watches_read(&follower->watches, see_event, follower);
		if (ready[2].revents)
			frozen_watch_read(&frozen);
	}
}

/* Gives false at the socket's end, which is the order to stop. */
static bool await_views(struct follower *follower, int socket, int delay)
{
	while (poll(&(struct pollfd){socket, POLLIN, 0}, 1, delay) > 0)
		if (refresher_receive_view(&follower->refresher, socket) < 0)
			return false;
	return true;
}

void follower_work(const void *context, int socket)
{
	const struct watcher_task *task = context;
	const struct session *session = task->session;
	struct follower follower = {.session = session, .refresher = refresher_new(session, false)};
	int delay = task->is_reviewed ? DELAY_MS : UNREVIEWED_DELAY_MS;

	/* The process ends with this function, and its memory and watches with it. */
	if (await_views(&follower, socket, session->from ? 0 : delay)) {
		follower.watches = watches_new();
		follower.repositories =
			mem_zeroed(session->repositories.count, sizeof(*follower.repositories));
		for (size_t i = 0; i < session->repositories.count; i++)
			watch_repository(&follower, i);
		serve(&follower, socket);
		free(follower.repositories);
	}
	refresher_cleanup(&follower.refresher);
}

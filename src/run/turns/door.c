/* All that comes through the socket is the agent's. It is used as a label, and as nothing else. */
#include "run/turns/door.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agents/prompt_text.h"
#include "agents/turn_hooks.h"
#include "base/clock.h"
#include "base/fs/socket_file.h"
#include "base/notice.h"
#include "base/process.h"
#include "checkpoint/rewinds.h"
#include "review/json/session_json.h"
#include "run/checkpoints/take.h"
#include "run/hooks.h"
#include "run/turns/hook_files.h"
#include "session/waiting.h"

/* An agent that ends with its turn, or goes on at once, has not waited. */
#define WAITING_DELAY SECOND

enum {
	REQUEST_PATIENCE_MS = 2000
};

struct door {
	const struct launch *launch;
	int stop, listener;
	bool is_waiting;
	int64_t tell_at; /* monotonic: when the user's hooks are to hear of that; or 0 */
	pid_t teller;
	size_t failures;
	struct error failure; /* the latest */
};

static bool makes_checkpoints(const struct launch *launch)
{
	struct error ignored;

	return !launch->settings->no_checkpoints &&
	       take_check_possible(launch->session, &ignored) == 0;
}

/* Nothing is left half done if it is killed, which is how a hook that has given up is obeyed. */
static pid_t start_checkpoint(const struct door *door, const char *prompt, int report)
{
	pid_t child = fork();
	struct error err;
	uint64_t number;

	if (child != 0)
		return child;

	int taken = take_checkpoint(door->launch->session, CHECKPOINT_TURN, prompt, &number, &err);

	if (taken < 0)
		best_effort(fd_write(report, &err, sizeof(err))); /* the status still says it */
	_exit(taken > 0 ? 0 : STATUS_FAILED);
}

static int make_checkpoint(const struct door *door, int caller, const char *prompt,
			   struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe");

	AUTO(fd) int report = ends[0];
	pid_t child = start_checkpoint(door, prompt, ends[1]);
	struct pollfd ready[] = {
		{report, POLLIN, 0}, {caller, POLLRDHUP, 0}, {door->stop, POLLIN, 0}};

	fd_cleanup(&ends[1]);
	if (child < 0)
		return error_errno(err, "cannot start a process");
	TEMP_FAILURE_RETRY(poll(ready, LENGTH(ready), -1));
	if (!ready[0].revents)
		kill(child, SIGKILL);

	bool has_reported = fd_read(report, err, sizeof(*err)) == (long)sizeof(*err);

	if (process_wait(child) == 0)
		return 0;
	return has_reported ? -1 : error_set(err, "the turn did not wait for it");
}

static void begin_turn(struct door *door, int caller, const char *prompt)
{
	const struct session *session = door->launch->session;
	AUTO(mem) char *label = prompt_text_shorten(prompt);
	AUTO(rewinds) struct rewinds rewinds = {0};
	AUTO(bytes) struct bytes answer = {0};
	struct error err;
	bool has_failed = makes_checkpoints(door->launch) &&
			  make_checkpoint(door, caller, label, &door->failure) < 0;

	door->failures += has_failed;
	best_effort(rewinds_load(&rewinds, session, &err)); /* then the next turn tries again */
	bytes_add_field(&answer, bytes_text(&rewinds.news));
	bytes_add_text(&answer, has_failed ? door->failure.message : "");
	if (send(caller, answer.data, answer.size, MSG_NOSIGNAL) < 0 || rewinds.news.size == 0)
		return;
	bytes_truncate(&rewinds.news, 0);
	best_effort(rewinds_save(&rewinds, session, &err)); /* then the agent is told twice */
}

static void set_waiting(struct door *door, bool is_waiting)
{
	if (door->is_waiting == is_waiting)
		return;
	door->is_waiting = is_waiting;
	door->tell_at = is_waiting ? clock_monotonic() + WAITING_DELAY : 0;
	waiting_set(door->launch->session, is_waiting);
}

static void serve_caller(struct door *door)
{
	AUTO(fd) int caller = accept4(door->listener, NULL, NULL, SOCK_CLOEXEC);
	char request[1 + TASK_LIMIT + 1] = "";

	if (caller < 0 || poll(&(struct pollfd){caller, POLLIN, 0}, 1, REQUEST_PATIENCE_MS) <= 0 ||
	    recv(caller, request, sizeof(request) - 1, MSG_DONTWAIT) <= 0)
		return;
	if (*request == TURN_BEGINS || *request == TURN_WORKS || *request == TURN_WAITS)
		set_waiting(door, *request == TURN_WAITS);
	if (*request == TURN_BEGINS)
		begin_turn(door, caller, request + 1);
}

/* One at a time, and nothing waits for it. */
static void tell_user(struct door *door)
{
	const struct launch *launch = door->launch;
	AUTO(bytes) struct bytes status = {0};
	struct error ignored;

	door->tell_at = 0;
	if (!hooks_exist(launch->settings, HOOK_WAITING) ||
	    (door->teller > 0 && waitpid(door->teller, NULL, WNOHANG) == 0))
		return;
	door->teller = fork();
	if (door->teller != 0)
		return;
	fd_close_others(&launch->session->fd, 1);
	session_json_without_changes(launch->session, &status);
	best_effort(hooks_run(launch->settings, launch->session, HOOK_WAITING, &status, &ignored));
	_exit(0);
}

static void report_failures(const struct door *door)
{
	AUTO(mem)
	char *text = door->failures == 1
			     ? text_format("one turn has no checkpoint: %s", door->failure.message)
			     : text_format("%zu turns have no checkpoint: %s", door->failures,
					   door->failure.message);

	if (door->failures > 0)
		send(door->stop, text, strlen(text), MSG_NOSIGNAL);
}

static void door_work(const void *launch, int stop_fd)
{
	struct door door = {.launch = launch, .stop = stop_fd};

	char nothing;

	door.is_waiting = door.launch->follows_rewind;

	if (fd_receive(stop_fd, &nothing, 1, &door.listener, 1) <= 0)
		return;
	for (;;) {
		struct pollfd ready[] = {{stop_fd, POLLIN, 0}, {door.listener, POLLIN, 0}};
		int64_t left = door.tell_at - clock_monotonic();

		if (door.tell_at && left <= 0)
			tell_user(&door);
		poll(ready, LENGTH(ready), door.tell_at ? (int)(left / (SECOND / 1000)) + 1 : -1);
		if (ready[0].revents)
			break;
		if (ready[1].revents)
			serve_caller(&door);
	}
	report_failures(&door);
}

/* Without checkpoints there are no hooks, unless the agent has yet to hear of a rewind. */
static int is_needed(const struct launch *launch, struct error *err)
{
	AUTO(rewinds) struct rewinds rewinds = {0};

	if (launch->policy->turn_hooks.count == 0 || launch->beneath ||
	    launch->session->ends_in_discard)
		return 0;
	if (!launch->settings->no_checkpoints)
		return 1;
	return rewinds_load(&rewinds, launch->session, err) < 0 ? -1 : rewinds.news.size > 0;
}

int door_open(struct helpers *helpers, const struct launch *launch, int alive, struct error *err)
{
	const struct session *session = launch->session;
	int needed = is_needed(launch, err);

	if (launch->is_resumed)
		waiting_set(session, needed > 0 && launch->follows_rewind);
	if (needed <= 0)
		return needed;

	AUTO(fd) int listener = socket_file_listen(session->fd, TURN_SOCKET);

	if (listener < 0)
		return error_errno(err, "cannot make a socket in %s", session->path);
	if (hook_files_show(helpers, launch, err) < 0 ||
	    helper_start(&helpers->door, door_work, launch, session->fd, alive, err) < 0)
		return -1;
	if (fd_send(helpers->door.socket, "", 1, &listener, 1) < 0)
		return error_errno(err, "cannot start to follow the agent's turns");
	return 0;
}

void door_close(struct helpers *helpers, const struct session *session)
{
	AUTO(bytes) struct bytes failures = {0};

	if (helpers->door.socket < 0)
		return;
	if (shutdown(helpers->door.socket, SHUT_WR) == 0)
		best_effort(fd_read_all(helpers->door.socket, TURN_ANSWER_LIMIT, &failures));
	if (failures.size > 0)
		notice("%s", failures.data);
	helper_cleanup(&helpers->door);
	hook_files_clear(&helpers->hook_files, session);
	unlinkat(session->fd, TURN_SOCKET, 0);
	waiting_set(session, false);
}

/* The hook's side of the door. It runs in the sandbox, and must never hold the agent up. */
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agents/turn_hooks.h"
#include "base/fs/socket_file.h"
#include "base/path.h"
#include "run/turns/door.h"

enum {
	INPUT_LIMIT = 64 << 20
};

static enum turn_event event_of(const char *word)
{
	if (text_equal(word, TURN_HOOK_BEGINS))
		return TURN_BEGINS;
	return text_equal(word, TURN_HOOK_WAITS) ? TURN_WAITS : TURN_WORKS;
}

/* Gives false if no answer came in time. Only a new turn waits for one. */
static bool ask(const char *request, char answer[TURN_ANSWER_LIMIT])
{
	AUTO(mem) char *path = path_parent(TURN_SOCKET_INSIDE);
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, path);
	AUTO(fd) int door = dir < 0 ? -1 : socket_file_connect(dir, path_name(TURN_SOCKET_INSIDE));

	if (door < 0 || send(door, request, strlen(request), MSG_NOSIGNAL) < 0 ||
	    *request != TURN_BEGINS)
		return false;
	if (TEMP_FAILURE_RETRY(
		    poll(&(struct pollfd){door, POLLIN, 0}, 1, TURN_HOOK_PATIENCE * 1000)) <= 0)
		return false;
	return recv(door, answer, TURN_ANSWER_LIMIT - 2, 0) > 0;
}

void door_call(const char *word)
{
	enum turn_event event = event_of(word);
	AUTO(bytes) struct bytes input = {0};
	AUTO(bytes) struct bytes output = {0};
	char answer[TURN_ANSWER_LIMIT] = "";

	/* Without it the checkpoint has no label. */
	best_effort(fd_read_all(STDIN_FILENO, INPUT_LIMIT, &input));
	/* A sandbox inside ours may be shown the hooks, and have no door. */
	if (access(TURN_SOCKET_INSIDE, F_OK) < 0)
		return;
	if (event == TURN_BEGINS && !turn_hooks_is_users_turn(&input))
		event = TURN_WORKS;

	AUTO(mem) char *prompt = event == TURN_BEGINS ? turn_hooks_read_prompt(&input) : NULL;
	AUTO(mem) char *request = text_format("%c%s", event, prompt ? prompt : "");
	bool is_answered = ask(request, answer);

	if (event != TURN_BEGINS)
		return;
	turn_hooks_write_answer(&output, &input, answer,
				is_answered ? answer + strlen(answer) + 1
					    : "it did not come in time");
	best_effort(fd_write(STDOUT_FILENO, bytes_text(&output), output.size));
}

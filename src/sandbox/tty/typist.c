/*
 * An Enter would answer whatever question the agent is asking, such as whether it may run a
 * command. So a rare character is typed first, and again after the text: only a field that takes
 * text shows it, and no dialog has it for a key. Each time it is rubbed out once it has been seen.
 */
#include "sandbox/tty/typist.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs/fs.h"
#include "sandbox/exec/socket.h"

#define HEADING "ephemeral prompt 1\n"
#define PROBE "\xe2\x81\x82" /* an asterism */
#define RUB_OUT "\x7f"
#define MILLISECOND (SECOND / 1000)

enum {
	MESSAGE_LIMIT = 128 << 10,
	PROCESS_DEPTH = 4,  /* of wrappers around an agent */
	CALLER_WAIT = 2000, /* milliseconds */
	WRITE_INTERVAL = 5, /* likewise, while the pty is full */
	ANSWER_WAIT = 30,   /* seconds */
};

/* Keys that follow each other at once are taken for one paste, in which Enter starts a new line. */
static const struct step {
	const char *keys;    /* NULL: the text */
	int wait;	     /* milliseconds */
	const char *failure; /* if set, the wait is for the keys to show, and this is said if not */
} steps[] = {
	{PROBE, 4000, "the agent takes no prompt now: it may be asking a question"},
	{RUB_OUT, 100, NULL},
	{NULL, 300, NULL},
	{PROBE, 10000,
	 "the text is in the agent's field, but was not sent: it may be asking a question"},
	{RUB_OUT, 80, NULL},
	{"\r", 0, NULL},
};

int typist_listen(struct typist *typist, const struct typist_setup *setup, struct error *err)
{
	typist->setup = setup;
	typist->listener = socket_file_listen(setup->dir, TYPIST_SOCKET);
	return typist->listener < 0 ? error_errno(err, "cannot make a socket for prompts") : 0;
}

/* An empty complaint says that all was typed. */
static void answer(struct typist *typist, struct terminal *terminal, const char *complaint)
{
	fd_send(typist->caller, complaint, strlen(complaint) + 1, NULL, 0);
	fd_cleanup(&typist->caller);
	bytes_cleanup(&typist->paste);
	bytes_cleanup(&typist->keys);
	terminal->keys_wait = false;
	terminal_await(terminal, NULL);
}

static void read_fields(pid_t pid, const char *file, char separator, struct strings *fields)
{
	AUTO(mem) char *path = text_format("/proc/%d/task/%d/%s", pid, pid, file);
	AUTO(bytes) struct bytes text = {0};
	size_t offset = 0;

	best_effort(fs_read(AT_FDCWD, path, 4 << 20, &text)); /* unread, it counts as no agent */
	for (const char *field; (field = bytes_next(&text, &offset, separator));)
		strings_add(fields, field);
}

/* Whether that process of the group, or one that it has started there, is an agent. */
static bool has_agent(const struct typist *typist, pid_t group, pid_t pid, int depth)
{
	AUTO(strings) struct strings argv = {0};
	AUTO(strings) struct strings children = {0};

	if (pid <= 0 || depth > PROCESS_DEPTH || getpgid(pid) != group)
		return false;
	read_fields(pid, "cmdline", '\0', &argv);
	if (typist->setup->is_agent(&argv))
		return true;
	read_fields(pid, "children", ' ', &children);
	ARRAY_EACH(child, &children)
		if (has_agent(typist, group, (pid_t)strtol(*child, NULL, 10), depth + 1))
			return true;
	return false;
}

/* Why nothing may be typed now; or NULL. */
static const char *find_obstacle(const struct typist *typist, const struct terminal *terminal)
{
	if (terminal->master < 0 || !terminal->raw)
		return "its command is not reading from a terminal";

	pid_t group = tcgetpgrp(terminal->master);

	if (!has_agent(typist, group, group, 0))
		return "no known agent is in the foreground of its terminal";
	if (!modes_take_pastes(&terminal->modes))
		return "the agent takes no prompt now: it is starting, or on a one-off run";
	return NULL;
}

static void begin_step(struct typist *typist, struct terminal *terminal, size_t step)
{
	const char *obstacle = step < LENGTH(steps) ? find_obstacle(typist, terminal) : "";

	if (obstacle) {
		answer(typist, terminal, obstacle);
		return;
	}
	typist->step = step;
	typist->deadline = 0;
	typist->written = 0;
	bytes_truncate(&typist->keys, 0);
	bytes_add_text(&typist->keys, steps[step].keys ? steps[step].keys : typist->paste.data);
	terminal->keys_wait = true;
	terminal_await(terminal, steps[step].failure ? steps[step].keys : NULL);
}

static bool is_pass(int fd)
{
	struct stat shown, ours;

	return fstat(fd, &shown) == 0 && stat(EXEC_SOCKET_PASS, &ours) == 0 &&
	       shown.st_dev == ours.st_dev && shown.st_ino == ours.st_ino;
}

static void receive_text(struct typist *typist, struct terminal *terminal)
{
	AUTO(mem) char *message = mem_zeroed(MESSAGE_LIMIT + 1, 1);
	AUTO(fd) int pass = -1;
	long size = fd_receive(typist->caller, message, MESSAGE_LIMIT, &pass, 1);
	const char *text = text_after(message, HEADING);

	if (size <= 0 || !is_pass(pass)) {
		answer(typist, terminal, "it takes no prompt from another sandbox or container");
	} else if (!text) {
		answer(typist, terminal, "it runs under another version of ephemeral");
	} else {
		/* Without the space, Enter would complete an @path, or continue after a backslash.
		 */
		bytes_printf(&typist->paste, "\033[200~%s \033[201~", text);
		begin_step(typist, terminal, 0);
	}
}

static void write_keys(struct typist *typist, struct terminal *terminal)
{
	const struct bytes *keys = &typist->keys;
	ssize_t size =
		write(terminal->master, keys->data + typist->written, keys->size - typist->written);

	if (size < 0 && errno != EAGAIN && errno != EINTR) {
		answer(typist, terminal, "its terminal has closed");
		return;
	}
	typist->written += size > 0 ? (size_t)size : 0;
	if (typist->written == keys->size)
		typist->deadline = clock_monotonic() + steps[typist->step].wait * MILLISECOND;
}

int typist_prepare(const struct typist *typist, struct pollfd *fd)
{
	*fd = (struct pollfd){typist->caller >= 0 ? typist->caller : typist->listener, POLLIN, 0};
	if (typist->caller < 0)
		return -1;
	if (typist->deadline == 0)
		return WRITE_INTERVAL;

	int64_t left = typist->deadline - clock_monotonic();

	return left > 0 ? (int)(left / MILLISECOND) + 1 : 0;
}

void typist_work(struct typist *typist, struct terminal *terminal, const struct pollfd *fd)
{
	if (typist->caller < 0) {
		if (!fd->revents)
			return;
		typist->caller =
			accept4(typist->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
		typist->deadline = clock_monotonic() + CALLER_WAIT * MILLISECOND;
		return;
	}

	const struct step *step = &steps[typist->step];
	bool is_late = clock_monotonic() >= typist->deadline;

	if (fd->revents == POLLIN && typist->paste.size == 0)
		receive_text(typist, terminal);
	else if (fd->revents || (typist->paste.size == 0 && is_late))
		answer(typist, terminal, "the caller has gone"); /* it has reported a failure */
	else if (typist->paste.size == 0)
		return;
	else if (typist->deadline == 0)
		write_keys(typist, terminal);
	else if (step->failure ? !terminal->awaited : is_late)
		begin_step(typist, terminal, typist->step + 1);
	else if (is_late)
		answer(typist, terminal, step->failure);
}

void typist_cleanup(struct typist *typist)
{
	if (typist->listener >= 0)
		unlinkat(typist->setup->dir, TYPIST_SOCKET, 0);
	fd_cleanup(&typist->listener);
	fd_cleanup(&typist->caller);
	bytes_cleanup(&typist->paste);
	bytes_cleanup(&typist->keys);
}

int typist_call(int dir, const char *text, struct error *err)
{
	const struct timeval patience = {.tv_sec = ANSWER_WAIT};
	AUTO(fd) int socket = socket_file_connect(dir, TYPIST_SOCKET);
	AUTO(mem) char *message = text_format(HEADING "%s", text);
	char complaint[256] = "";

	if (socket < 0 && (errno == ENOENT || errno == ECONNREFUSED))
		return error_set(err, "its command is not reading from a terminal");

	AUTO(fd) int pass = socket < 0 ? -1 : open(EXEC_SOCKET_PASS, O_RDONLY | O_CLOEXEC);

	if (pass < 0 ||
	    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) < 0 ||
	    fd_send(socket, message, strlen(message), &pass, 1) < 0)
		return error_errno(err, "cannot reach it");
	if (fd_receive(socket, complaint, sizeof(complaint) - 1, NULL, 0) <= 0)
		return error_set(err, "it is suspended, or has just ended");
	return *complaint ? error_set(err, "%s", complaint) : 0;
}

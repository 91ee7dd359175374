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

enum {
	MESSAGE_LIMIT = 128 << 10,
	PROCESS_DEPTH = 4,  /* of wrappers around an agent */
	CALLER_WAIT = 2000, /* milliseconds */
	WRITE_INTERVAL = 5, /* likewise, while the pty is full */
	START_WAIT = 4000,  /* likewise, for an agent that is starting */
	ANSWER_WAIT = 30,   /* seconds */
	PROBE_LIMIT = 100,
};

enum {
	STEP_PAUSE,
	STEP_PROBE,
	STEP_RUB_OUT
};

/*
 * Keys that follow each other at once are taken for one paste, in which Enter starts a new line.
 * And an Enter sends the field as it was last drawn.
 */
static const struct step {
	const char *keys;    /* NULL: the text */
	int wait;	     /* milliseconds: a pause, or the most that awaited may take */
	const char *awaited; /* as for terminal_await */
} steps[] = {
	[STEP_PAUSE] = {"", 50, NULL},
	[STEP_PROBE] = {PROBE, 4000, PROBE},
	[STEP_RUB_OUT] = {RUB_OUT, 200, NULL},
	{NULL, 300, NULL},
	{PROBE, 10000, PROBE},
	{"", 30, NULL},
	{RUB_OUT, 4000, ""},
	{"", 80, NULL},
	{"\r", 0, NULL},
};

static const char is_starting[] =
	"the agent takes no prompt now: it is starting, or on a one-off run";

/* Without the space, Enter would complete an @path, or continue after a backslash. */
static void take_text(struct typist *typist, const char *text)
{
	bytes_printf(&typist->paste, "\033[200~%s \033[201~", text);
	typist->step = STEP_PAUSE;
	typist->probes = 0;
	typist->began = typist->deadline = clock_monotonic();
}

int typist_listen(struct typist *typist, const struct typist_setup *setup, struct error *err)
{
	typist->setup = setup;
	typist->is_first = setup->first_prompt != NULL;
	if (typist->is_first)
		take_text(typist, setup->first_prompt);
	typist->listener = socket_file_listen(setup->dir, TYPIST_SOCKET);
	return typist->listener < 0 ? error_errno(err, "cannot make a socket for prompts") : 0;
}

/* An empty complaint says that all was typed. */
static void answer(struct typist *typist, struct terminal *terminal, const char *complaint)
{
	if (typist->is_first)
		*typist->setup->was_typed = !*complaint;
	else
		fd_send(typist->caller, complaint, strlen(complaint) + 1, NULL, 0);
	typist->is_first = false;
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
		return is_starting;
	if (typist->is_first && typist->step == STEP_PAUSE &&
	    !typist->setup->has_resumed(typist->setup->context))
		return is_starting;
	return NULL;
}

static void begin_step(struct typist *typist, struct terminal *terminal, size_t step)
{
	const char *obstacle = step < LENGTH(steps) ? find_obstacle(typist, terminal) : "";
	bool may_be_starting = obstacle == is_starting &&
			       clock_monotonic() - typist->began < START_WAIT * MILLISECOND;

	if (obstacle && (step > STEP_PROBE || !(typist->is_first || may_be_starting))) {
		answer(typist, terminal, obstacle);
		return;
	}
	if (obstacle)
		step = STEP_PAUSE;
	typist->step = step;
	typist->deadline =
		step == STEP_PAUSE ? clock_monotonic() + steps[step].wait * MILLISECOND : 0;
	typist->written = 0;
	typist->probes += step == STEP_PROBE;
	bytes_truncate(&typist->keys, 0);
	bytes_add_text(&typist->keys, steps[step].keys ? steps[step].keys : typist->paste.data);
	for (size_t i = 1; step == STEP_RUB_OUT && i < typist->probes; i++)
		bytes_add_text(&typist->keys, RUB_OUT);
	/* Before the first prompt, the user may have a dialog to answer. */
	terminal->keys_wait = step > (typist->is_first ? STEP_PROBE : STEP_PAUSE);
	terminal_await(terminal, steps[step].awaited);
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
		take_text(typist, text);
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
	bool is_idle = typist->caller < 0 && !typist->is_first;

	*fd = (struct pollfd){is_idle ? typist->listener : typist->caller, POLLIN, 0};
	if (is_idle)
		return -1;
	if (typist->deadline == 0)
		return WRITE_INTERVAL;

	int64_t left = typist->deadline - clock_monotonic();

	return left > 0 ? (int)(left / MILLISECOND) + 1 : 0;
}

void typist_work(struct typist *typist, struct terminal *terminal, const struct pollfd *fd)
{
	if (typist->caller < 0 && !typist->is_first) {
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
	else if (step->awaited ? !terminal->awaited : is_late)
		begin_step(typist, terminal, typist->step + 1);
	else if (is_late && typist->is_first && typist->step == STEP_PROBE &&
		 typist->probes < PROBE_LIMIT)
		begin_step(typist, terminal, STEP_PROBE);
	else if (is_late)
		answer(typist, terminal,
		       typist->step == STEP_PROBE
			       ? "the agent takes no prompt now: it may be asking a question"
			       : "the text is in the agent's field, but was not sent: it may be "
				 "asking a question");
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

/*
 * The command never holds the user's terminal, so it cannot type on it or outlive the run on it.
 * While we are raw, the pty's line discipline does the echo, the editing and the signal keys.
 * SIGTTIN and SIGTTOU are blocked here: whether we may use the terminal is checked, not tried.
 */
#include "sandbox/tty/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"

enum {
	AT_KEYS,
	AT_SCREEN,
	AT_MASTER,
	/* How long a typed line is left for another program of the pipeline, in milliseconds. */
	PATIENCE = 250
};

/*
 * The terminal is opened anew, so that O_NONBLOCK does not reach the descriptor that the shell
 * shares.
 */
static int reopen(int fd)
{
	const int flags = O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC;
	char path[FD_PATH_SIZE];
	int own = open(tcgetsid(fd) == getsid(0) ? "/dev/tty" : fd_path(fd, path), flags);

	return own >= 0 ? own : fcntl(fd, F_DUPFD_CLOEXEC, 3);
}

static bool is_pipe(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

/* A terminal that does not control us has no background. */
bool terminal_is_ours(const struct terminal *terminal)
{
	pid_t group = tcgetpgrp(terminal->in);

	return group < 0 || group == getpgrp();
}

void terminal_open(struct terminal *terminal, struct terminal_model *model)
{
	for (int fd = 0; fd < 3; fd++) {
		model->replaces[fd] = isatty(fd);
		model->wanted |= model->replaces[fd];
	}
	if (!model->wanted)
		return;

	int out = model->replaces[1] ? 1 : model->replaces[2] * 2;

	terminal->is_stdin = model->replaces[0];
	terminal->in = reopen(terminal->is_stdin ? 0 : out);
	terminal->out = reopen(out);
	terminal->shared = !terminal->is_stdin || is_pipe(1) || is_pipe(2);
	terminal->claimed = !terminal->shared;
	model->at_once = terminal->claimed && terminal_is_ours(terminal);
	/* Otherwise the settings may be those of a pager, or of the shell's line editor. */
	model->has_modes = tcgetattr(terminal->in, &model->modes) == 0 &&
			   (model->at_once || model->modes.c_lflag & ICANON);
	ioctl(terminal->out, TIOCGWINSZ, &model->size);
}

void terminal_resize(const struct terminal *terminal)
{
	struct winsize size;

	if (terminal->master >= 0 && ioctl(terminal->out, TIOCGWINSZ, &size) == 0)
		ioctl(terminal->master, TIOCSWINSZ, &size);
}

bool terminal_take(struct terminal *terminal)
{
	if (terminal->master < 0 || !terminal->claimed || !terminal_is_ours(terminal)) {
		/* If we were raw, a SIGSTOP came between, and the shell has set its own modes. */
		terminal->raw = false;
		return false;
	}
	if (!terminal->raw && tcgetattr(terminal->in, &terminal->saved) < 0)
		return false;

	struct termios raw = terminal->saved;

	cfmakeraw(&raw);
	raw.c_cflag = terminal->saved.c_cflag;
	/* The rest of a pipeline still prints plain newlines. */
	if (terminal->shared)
		raw.c_oflag = terminal->saved.c_oflag;
	terminal->raw = tcsetattr(terminal->in, TCSANOW, &raw) == 0;
	terminal->unread_since = 0;
	terminal_resize(terminal);
	return terminal->raw;
}

static bool is_empty(const struct relay_buffer *buffer)
{
	return buffer->start == buffer->end;
}

/* These two give false if the other end is gone. */
static bool fill(struct relay_buffer *buffer, int fd)
{
	ssize_t size = read(fd, buffer->data, sizeof(buffer->data));

	buffer->start = 0;
	buffer->end = size > 0 ? (size_t)size : 0;
	return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}

static bool read_keys(struct terminal *terminal)
{
	struct relay_buffer *buffer = &terminal->keys;
	AUTO(bytes) struct bytes keys = {0};

	if (!fill(buffer, terminal->in))
		return false;
	if (!terminal->doors || is_empty(buffer))
		return true;
	bytes_add(&keys, buffer->data, buffer->end);
	terminal->doors->on_keys(terminal->doors->context, &keys);
	if (keys.size <= sizeof(buffer->data)) {
		memcpy(buffer->data, keys.data, keys.size);
		buffer->end = keys.size;
	}
	return true;
}

static bool spill(struct relay_buffer *buffer, int fd)
{
	if (is_empty(buffer))
		return true;

	ssize_t size = write(fd, buffer->data + buffer->start, buffer->end - buffer->start);

	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return true;
	buffer->start = size < 0 ? buffer->end : buffer->start + (size_t)size;
	return size >= 0;
}

/* Where the user's terminal adds carriage returns itself, those of the pty would double them. */
static void drop_returns(struct terminal *terminal)
{
	struct relay_buffer *screen = &terminal->screen;
	struct termios modes;
	size_t kept = 0;

	if ((terminal->raw && !terminal->shared) || tcgetattr(terminal->out, &modes) < 0 ||
	    (modes.c_oflag & (OPOST | ONLCR)) != (OPOST | ONLCR))
		return;
	for (size_t i = 0; i < screen->end; i++)
		if (screen->data[i] != '\r' || i + 1 == screen->end || screen->data[i + 1] != '\n')
			screen->data[kept++] = screen->data[i];
	screen->end = kept;
}

void terminal_await(struct terminal *terminal, const char *character)
{
	terminal->awaited = character;
	terminal->awaited_at = 0;
}

static void watch_for_awaited(struct terminal *terminal)
{
	if (text_equal(terminal->awaited, "") && terminal->screen.end > 0)
		terminal->awaited = NULL;
	for (size_t i = 0; terminal->awaited && i < terminal->screen.end; i++) {
		char byte = terminal->screen.data[i];

		if (byte != terminal->awaited[terminal->awaited_at])
			terminal->awaited_at = 0;
		if (byte == terminal->awaited[terminal->awaited_at] &&
		    !terminal->awaited[++terminal->awaited_at])
			terminal->awaited = NULL;
	}
}

static bool read_output(struct terminal *terminal)
{
	bool open = fill(&terminal->screen, terminal->master);

	watch_for_awaited(terminal);

	modes_watch(&terminal->modes, terminal->screen.data, terminal->screen.end);
	drop_returns(terminal);
	return open;
}

static void show_buffer(struct terminal *terminal)
{
	struct pollfd screen = {.fd = terminal->out, .events = POLLOUT};

	while (spill(&terminal->screen, terminal->out) && !is_empty(&terminal->screen))
		poll(&screen, 1, -1);
}

/* Bounded, because a stopped command may have children that go on printing. */
static void drain(struct terminal *terminal)
{
	show_buffer(terminal);
	for (int round = 0; round < 256 && terminal->master >= 0; round++) {
		if (!read_output(terminal) || is_empty(&terminal->screen))
			break;
		show_buffer(terminal);
	}
}

void terminal_release(struct terminal *terminal)
{
	drain(terminal);
	if (terminal->raw && terminal_is_ours(terminal))
		tcsetattr(terminal->in, TCSANOW, &terminal->saved);
	terminal->raw = false;
}

/*
 * A program that waits in poll gives no sign that it wants input, and a shell gives none when it
 * brings a running job to the foreground. So typed input that nobody reads counts as a sign.
 */
static bool keys_are_unread(struct terminal *terminal, bool readable)
{
	struct pollfd keys = {.fd = terminal->in, .events = POLLIN};
	struct termios modes;

	if (terminal->unread_since == 0 && readable)
		terminal->unread_since = clock_monotonic();
	if (terminal->unread_since == 0 ||
	    clock_monotonic() - terminal->unread_since < PATIENCE * SECOND / 1000)
		return false;
	terminal->unread_since = 0;
	/* A pager or a password prompt has changed the settings, and will read when it is ready. */
	return poll(&keys, 1, 0) > 0 && terminal_is_ours(terminal) &&
	       tcgetattr(terminal->in, &modes) == 0 &&
	       (modes.c_lflag & (ICANON | ECHO)) == (ICANON | ECHO);
}

int terminal_prepare(struct terminal *terminal, struct pollfd fds[TERMINAL_POLL_COUNT])
{
	bool listens = terminal->raw ? is_empty(&terminal->keys) && !terminal->keys_wait
				     : terminal->is_stdin && terminal->unread_since == 0;
	bool shows = !is_empty(&terminal->screen);
	int events = (shows ? 0 : POLLIN) | (is_empty(&terminal->keys) ? 0 : POLLOUT);
	bool active = terminal->master >= 0;

	fds[AT_KEYS] = (struct pollfd){active && listens ? terminal->in : -1, POLLIN, 0};
	fds[AT_SCREEN] = (struct pollfd){active && shows ? terminal->out : -1, POLLOUT, 0};
	fds[AT_MASTER] = (struct pollfd){events ? terminal->master : -1, (short)events, 0};
	return active && terminal->unread_since ? PATIENCE : -1;
}

/* Closing the master hangs the command's terminal up in turn. */
static enum terminal_event hang_up(struct terminal *terminal)
{
	fd_cleanup(&terminal->master);
	terminal->screen.start = terminal->screen.end;
	return TERMINAL_GONE;
}

enum terminal_event terminal_relay(struct terminal *terminal,
				   const struct pollfd fds[TERMINAL_POLL_COUNT])
{
	bool typed = fds[AT_KEYS].revents != 0;

	if (terminal->master < 0)
		return TERMINAL_QUIET;
	if (fds[AT_KEYS].revents & (POLLHUP | POLLERR))
		return hang_up(terminal);
	if (typed && terminal->raw && !read_keys(terminal))
		return hang_up(terminal);
	spill(&terminal->keys, terminal->master);
	/* Init holds the slave, so the master fails only when the sandbox is ending. */
	if (fds[AT_MASTER].revents && is_empty(&terminal->screen) && !read_output(terminal)) {
		fd_cleanup(&terminal->master);
		return TERMINAL_QUIET;
	}
	if (!spill(&terminal->screen, terminal->out))
		return hang_up(terminal);
	return !terminal->raw && keys_are_unread(terminal, typed) ? TERMINAL_WANTED
								  : TERMINAL_QUIET;
}

void terminal_cleanup(struct terminal *terminal)
{
	AUTO(bytes) struct bytes undo = {0};

	drain(terminal);
	fd_cleanup(&terminal->master);
	modes_undo(&terminal->modes, &undo);
	memcpy(terminal->screen.data, bytes_text(&undo), undo.size);
	terminal->screen.start = 0;
	terminal->screen.end = undo.size;
	terminal_release(terminal);
	fd_cleanup(&terminal->in);
	fd_cleanup(&terminal->out);
}

/* The launcher's side of the terminal: relays between the user's and the sandbox's pty. */
#pragma once

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "sandbox/tty/doors.h"
#include "sandbox/tty/modes.h"

/* What init needs to make a pty that is like the user's terminal. */
struct terminal_model {
	bool wanted;	  /* one of the standard descriptors is a terminal */
	bool replaces[3]; /* which */
	bool at_once;	  /* the command starts in the pty's foreground */
	bool has_modes;
	struct termios modes;
	struct winsize size;
};

struct relay_buffer {
	char data[16384];
	size_t start, end;
};

struct terminal {
	int in, out; /* the user's; -1 without one */
	int master;  /* -1 until init has sent it */
	bool is_stdin;
	bool shared;  /* in a pipeline, where another program may be using the terminal */
	bool claimed; /* the command is to have the keys whenever we are in the foreground */
	bool raw;
	int64_t unread_since; /* when keys were first seen waiting while we were not raw; or 0 */
	struct termios saved;
	struct relay_buffer keys, screen;
	struct modes modes;
	bool keys_wait;	     /* a prompt is being typed, into which the user's keys must not mix */
	const char *awaited; /* see terminal_await */
	size_t awaited_at;
	const struct doors *doors; /* may be NULL */
};

#define TERMINAL_INIT ((struct terminal){.in = -1, .out = -1, .master = -1})

enum {
	TERMINAL_POLL_COUNT = 3
};

enum terminal_event {
	TERMINAL_QUIET,
	TERMINAL_WANTED, /* there are signs that the command should have the keys */
	TERMINAL_GONE,
};

/* Looks at the standard descriptors, and changes nothing yet. */
void terminal_open(struct terminal *terminal, struct terminal_model *model);
/* Goes raw if the terminal is claimed and we are in its foreground. Gives whether it is raw. */
bool terminal_take(struct terminal *terminal);
/* Whether we are in its foreground. */
bool terminal_is_ours(const struct terminal *terminal);
/* Shows all pending output, and puts the line settings back. */
void terminal_release(struct terminal *terminal);
void terminal_resize(const struct terminal *terminal);
/* Sets awaited, which becomes NULL once the command has printed that one character; for "", any. */
void terminal_await(struct terminal *terminal, const char *character);
/* Says what to wait for, and gives the timeout for poll. */
int terminal_prepare(struct terminal *terminal, struct pollfd fds[TERMINAL_POLL_COUNT]);
enum terminal_event terminal_relay(struct terminal *terminal,
				   const struct pollfd fds[TERMINAL_POLL_COUNT]);
/* Releases it, after undoing the modes that the command left on. */
void terminal_cleanup(struct terminal *terminal);

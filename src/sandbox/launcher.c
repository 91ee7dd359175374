#include "sandbox/launcher.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/notice.h"
#include "sandbox/channel.h"

static const int forwarded_signals[] = {SIGHUP,	 SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
					SIGALRM, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGWINCH};

enum {
	AT_SIGNALS,
	AT_CHANNEL,
	AT_TYPIST,
	AT_DOORS,
	AT_END_REQUESTS,
	AT_TERMINAL
};

/* For a command that was asked to end, to write out what it has. */
#define GRACE (3 * SECOND)

static void forward(const struct launcher *launcher, int signal)
{
	channel_send(launcher->channel, MESSAGE_SIGNAL, signal, -1);
}

/* The command is in its terminal's foreground exactly while we relay the keys. */
static bool offer_terminal(struct launcher *launcher)
{
	bool taken = terminal_take(&launcher->terminal);

	channel_send(launcher->channel, MESSAGE_FOREGROUND, taken, -1);
	return taken;
}

/* Returns when we are continued, or at once where no shell could do that. */
static void stop_self(int signal, bool whole_job)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signal);
	kill(whole_job ? 0 : getpid(), signal);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	sigprocmask(SIG_BLOCK, &set, NULL);
}

static bool was_continued(void)
{
	sigset_t pending;

	return sigpending(&pending) == 0 && sigismember(&pending, SIGCONT);
}

static void mirror_stop(struct launcher *launcher, int signal)
{
	struct terminal *terminal = &launcher->terminal;
	bool wants_terminal = (signal == SIGTTIN || signal == SIGTTOU) && terminal->master >= 0;
	/* While we are raw, the suspend key reaches nobody else in our job. */
	bool whole_job = terminal->raw || wants_terminal;

	/* Without job control, nobody would continue us, not even to act on a timeout. */
	if (terminal->master < 0 && !launcher->asked_to_stop)
		return;
	launcher->asked_to_stop = false;
	terminal->claimed |= wants_terminal;
	if (wants_terminal && offer_terminal(launcher)) {
		forward(launcher, SIGCONT);
		return;
	}
	terminal_release(terminal);
	stop_self(wants_terminal ? signal : SIGTSTP, whole_job);
	if (was_continued())
		return;
	/* Our group is orphaned. In the background, the terminal will never be ours again. */
	if (!offer_terminal(launcher) && wants_terminal)
		forward(launcher, SIGHUP);
	forward(launcher, SIGCONT);
}

static void handle_signal(struct launcher *launcher)
{
	struct signalfd_siginfo info;

	if (read(launcher->signals, &info, sizeof(info)) != sizeof(info))
		return;

	int signal = (int)info.ssi_signo;

	if (signal == SIGWINCH) {
		terminal_resize(&launcher->terminal);
		/* The pty signals its foreground group by itself. */
		if (launcher->terminal.raw)
			return;
	}
	if (signal == SIGCONT)
		offer_terminal(launcher);
	if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU) {
		launcher->asked_to_stop = true;
		signal = SIGTSTP;
	}
	forward(launcher, signal);
}

/* Gives false once init is gone. */
static bool handle_message(struct launcher *launcher, struct error *err)
{
	const struct sandbox *sandbox = launcher->sandbox;
	struct message message;
	AUTO(fd) int fd = -1;

	if (!channel_receive(launcher->channel, &message, &fd))
		return false;
	if (message.kind == MESSAGE_FAILED) {
		launcher->failed = true;
		*err = message.err;
	} else if (message.kind == MESSAGE_ADMITTED) {
		launcher->admitted = true;
	} else if (message.kind == MESSAGE_TERMINAL) {
		launcher->terminal.master = fd_take(&fd);
		offer_terminal(launcher);
	} else if (message.kind == MESSAGE_STREAM) {
		launcher->streams[message.value] = fd_take(&fd);
	} else if (message.kind == MESSAGE_STOPPED) {
		mirror_stop(launcher, message.value);
	} else if (message.kind == MESSAGE_NO_RENAME_HELPER && sandbox->on_no_rename_helper) {
		sandbox->on_no_rename_helper(message.value);
	} else if (message.kind == MESSAGE_MISSING && sandbox->on_missing) {
		sandbox->on_missing(message.path, message.value, sandbox->context);
	} else if (message.kind == MESSAGE_LIMIT && !launcher->result.limit) {
		launcher->result.limit = message.value;
	} else if (message.kind == MESSAGE_KILLED) {
		notice("the command was killed: %s", message.path);
	} else if (message.kind == MESSAGE_ENDED) {
		launcher->ended = true;
		launcher->result.status = message.value;
	}
	return true;
}

static void relay(struct launcher *launcher, const struct pollfd *fds)
{
	enum terminal_event event = terminal_relay(&launcher->terminal, fds);

	if (event == TERMINAL_GONE) {
		forward(launcher, SIGHUP);
		forward(launcher, SIGCONT);
	} else if (event == TERMINAL_WANTED) {
		launcher->terminal.claimed = true;
		offer_terminal(launcher);
	}
}

static void end_on_request(struct launcher *launcher)
{
	if (!launcher->sandbox->on_end_request(launcher->sandbox->context))
		return;
	forward(launcher, SIGTERM);
	forward(launcher, SIGCONT);
	launcher->kill_at = clock_monotonic() + GRACE;
}

/* Gives the milliseconds until it must be called again, or -1. */
static int kill_when_due(struct launcher *launcher)
{
	int64_t left = launcher->kill_at - clock_monotonic();

	if (!launcher->kill_at)
		return -1;
	if (left > 0)
		return (int)(left / (SECOND / 1000)) + 1;
	forward(launcher, SIGKILL);
	launcher->kill_at = 0;
	return -1;
}

void launcher_attend(struct launcher *launcher, struct error *err)
{
	const struct sandbox *sandbox = launcher->sandbox;
	const struct doors *doors = launcher->terminal.doors;

	for (;;) {
		struct pollfd fds[AT_TERMINAL + TERMINAL_POLL_COUNT] = {
			[AT_SIGNALS] = {.fd = launcher->signals, .events = POLLIN},
			[AT_CHANNEL] = {.fd = launcher->channel, .events = POLLIN},
			[AT_DOORS] = {.fd = doors ? doors->requests : -1, .events = POLLIN},
			[AT_END_REQUESTS] = {.fd = sandbox->on_end_request ? sandbox->end_requests
									   : -1,
					     .events = POLLIN},
		};
		int timeout = terminal_prepare(&launcher->terminal, fds + AT_TERMINAL);
		timeout = clock_sooner(timeout, typist_prepare(&launcher->typist, &fds[AT_TYPIST]));
		timeout = clock_sooner(timeout, kill_when_due(launcher));
		if (poll(fds, LENGTH(fds), timeout) < 0 && errno != EINTR)
			return;
		if (fds[AT_END_REQUESTS].revents)
			end_on_request(launcher);
		if (doors && fds[AT_DOORS].revents)
			doors->on_request(doors->context, terminal_is_ours(&launcher->terminal));
		/* One thing at a time: each may change what the others were polled for. */
		if (fds[AT_SIGNALS].revents)
			handle_signal(launcher);
		else if (!fds[AT_CHANNEL].revents)
			relay(launcher, fds + AT_TERMINAL);
		else if (!handle_message(launcher, err))
			return;
		typist_work(&launcher->typist, &launcher->terminal, &fds[AT_TYPIST]);
	}
}

void launcher_begin(struct launcher *launcher, const struct sandbox *sandbox)
{
	*launcher = (struct launcher){.sandbox = sandbox,
				      .channel = -1,
				      .signals = -1,
				      .streams = {-1, -1, -1},
				      .terminal = TERMINAL_INIT,
				      .typist = TYPIST_INIT};
	sigprocmask(SIG_BLOCK, NULL, &launcher->callers_mask);
}

int launcher_attach(struct launcher *launcher, struct terminal_model *model, struct error *err)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < LENGTH(forwarded_signals); i++)
		sigaddset(&set, forwarded_signals[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	launcher->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (launcher->signals < 0)
		return error_errno(err, "cannot watch for signals");
	terminal_open(&launcher->terminal, model);
	launcher->terminal.doors = launcher->sandbox->doors;
	if (launcher->sandbox->typist && model->replaces[0])
		return typist_listen(&launcher->typist, launcher->sandbox->typist, err);
	return 0;
}

void launcher_pass_offsets_back(const struct launcher *launcher)
{
	const struct sandbox *sandbox = launcher->sandbox;

	for (int fd = 0; fd < 3; fd++)
		if (launcher->streams[fd] >= 0)
			lseek(sandbox->attached ? fd : sandbox->fds[fd],
			      lseek(launcher->streams[fd], 0, SEEK_CUR), SEEK_SET);
}

void launcher_cleanup(struct launcher *launcher)
{
	struct signalfd_siginfo info;

	typist_cleanup(&launcher->typist);
	terminal_cleanup(&launcher->terminal);
	/* What is still pending was meant for the command, and must not hit the caller. */
	while (launcher->signals >= 0 && read(launcher->signals, &info, sizeof(info)) > 0)
		continue;
	fd_cleanup(&launcher->signals);
	fd_cleanup(&launcher->channel);
	for (int fd = 0; fd < 3; fd++)
		fd_cleanup(&launcher->streams[fd]);
	sigprocmask(SIG_SETMASK, &launcher->callers_mask, NULL);
}

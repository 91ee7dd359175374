/*
 * A thread draws the line, since the time may pass in one long wait for git or the disk. A timer's
 * signal would cut other waits short.
 */
#include "cli/ui/progress.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/progress.h"

#define CLEAR "\r\033[K"

enum {
	REDRAWS_A_SECOND = 5,
	LINE_SIZE = 128
};

static struct {
	pid_t owner; /* the process that has the thread, or 0; a child of it has none */
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t ended;
	bool has_ended, is_shown;
} line = {.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

static bool is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return foreground >= 0 && foreground != getpgrp();
}

/* It allocates nothing and takes no lock of stdio's, because the main thread may fork. */
static void draw(int64_t elapsed)
{
	struct progress_state now = progress_read();
	char count[LINE_SIZE / 2] = "", text[LINE_SIZE];

	if (!now.phase || is_in_background())
		return;
	if (now.total > 0)
		snprintf(count, sizeof(count), "%zu of %zu, ", now.done, now.total);
	else if (now.done > 0)
		snprintf(count, sizeof(count), "%zu, ", now.done);
	snprintf(text, sizeof(text), "\r%s: %s%d s\033[K", now.phase, count,
		 (int)(elapsed / SECOND));
	best_effort(fd_write(STDERR_FILENO, text, strlen(text)));
	line.is_shown = true;
}

static void clear(void)
{
	if (line.is_shown)
		best_effort(fd_write(STDERR_FILENO, CLEAR, strlen(CLEAR)));
	line.is_shown = false;
}

static void *keep_drawing(void *unused)
{
	int64_t began = clock_monotonic(), due = began + SECOND;

	pthread_mutex_lock(&line.lock);
	while (!line.has_ended) {
		const struct timespec until = {due / SECOND, due % SECOND};

		if (pthread_cond_clockwait(&line.ended, &line.lock, CLOCK_MONOTONIC, &until) == 0)
			continue;

		int64_t now = clock_monotonic();

		draw(now - began);
		due = now + SECOND / REDRAWS_A_SECOND;
	}
	clear();
	pthread_mutex_unlock(&line.lock);
	return unused;
}

/* The work goes on unshown if there can be no thread. Every signal stays the main thread's. */
static void start(void)
{
	sigset_t all, usual;

	if (!isatty(STDERR_FILENO) || text_equal(getenv("TERM"), "dumb"))
		return;
	line.has_ended = false;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &usual);
	if (pthread_create(&line.thread, NULL, keep_drawing, NULL) == 0)
		line.owner = getpid();
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

static bool has_thread(void)
{
	return line.owner != 0 && line.owner == getpid();
}

static void stop(void)
{
	if (!has_thread())
		return;
	pthread_mutex_lock(&line.lock);
	line.has_ended = true;
	pthread_cond_signal(&line.ended);
	pthread_mutex_unlock(&line.lock);
	pthread_join(line.thread, NULL);
	line.owner = 0;
}

static void follow(bool is_at_work)
{
	(is_at_work ? start : stop)();
}

void progress_line_switch(bool is_on)
{
	progress_listen(is_on ? follow : NULL);
}

void progress_line_pause(void)
{
	if (!has_thread())
		return;
	pthread_mutex_lock(&line.lock);
	clear();
}

void progress_line_resume(void)
{
	if (has_thread())
		pthread_mutex_unlock(&line.lock);
}

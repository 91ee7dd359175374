/*
 * One command under the process that leads its terminal session: init for the first command, and a
 * keeper for each guest. The leader does for it what the launcher on the host asks.
 */
#pragma once

#include "sandbox/init.h"

struct job {
	int channel;
	int children; /* a signalfd for SIGCHLD */
	int terminal; /* the pty's slave, or -1 */
	pid_t command;
	pid_t foreground; /* the group that gets the terminal when the launcher has the real one */
};

/* The command takes over our descriptors 0 to 2, or a new pty in the place of some. */
MUST_CHECK int job_start(struct job *job, const struct init_task *launch, struct error *err);
/* Serves one message. Gives false once the launcher is gone. */
bool job_obey(struct job *job);
/* Reaps all children. Gives the command's status once it has ended, and until then -1. */
int job_reap(const struct job *job);
void job_signal(const struct job *job, int signal);

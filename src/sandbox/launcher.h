/* Stands in for a command on the host: passes on its terminal, its signals and its stops. */
#pragma once

#include <signal.h>

#include "sandbox/sandbox.h"
#include "sandbox/tty/typist.h"

struct launcher {
	const struct sandbox *sandbox;
	int channel;
	int signals; /* a signalfd, if the command is attached */
	sigset_t callers_mask;
	int streams[3]; /* files that the command reads in place of ours */
	struct terminal terminal;
	struct typist typist;
	int64_t kill_at; /* monotonic: for a command that was asked to end; else 0 */
	bool asked_to_stop;
	bool admitted, ended, failed;
	struct sandbox_result result;
};

void launcher_begin(struct launcher *launcher, const struct sandbox *sandbox);
/* From here on our signals are the command's. Describes the pty that it needs. */
MUST_CHECK int launcher_attach(struct launcher *launcher, struct terminal_model *model,
			       struct error *err);
/* Returns when the other end of the channel is closed. Fills err if it sets failed. */
void launcher_attend(struct launcher *launcher, struct error *err);
/* Whoever reads a file next goes on where the command stopped, as without a sandbox. */
void launcher_pass_offsets_back(const struct launcher *launcher);
void launcher_cleanup(struct launcher *launcher);

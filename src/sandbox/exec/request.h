/* What a guest brings along from the place where the user started it. All else is the run's. */
#pragma once

#include "base/text.h"
#include "sandbox/tty/terminal.h"

struct exec_request {
	struct strings argv;
	struct strings env; /* NAME=VALUE sets a variable of the run's, and NAME unsets it */
	char *cwd;
	struct process_state {
		struct terminal_model terminal;
		mode_t umask;
		uint64_t ignored; /* signal N is bit N - 1 */
	} process_state;
};

/* Gives an unnamed file in memory. These two give -1 and set errno. */
int exec_request_write(const struct exec_request *exec_request);
int exec_request_read(struct exec_request *exec_request, int fd);
/* Notes the umask and the ignored signals of this process, and makes them those of another. */
void exec_request_note_process_state(struct exec_request *exec_request);
void exec_request_adopt_process_state(const struct exec_request *exec_request);
void exec_request_cleanup(struct exec_request *exec_request);

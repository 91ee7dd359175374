/* What a guest brings along from the place where the user started it. All else is the run's. */
#pragma once

#include "base/text.h"
#include "sandbox/tty/terminal.h"

struct visit {
	struct strings argv;
	struct strings env; /* NAME=VALUE sets a variable of the run's, and NAME unsets it */
	char *cwd;
	struct manners {
		struct terminal_model terminal;
		mode_t umask;
		uint64_t ignored; /* signal N is bit N - 1 */
	} manners;
};

/* Gives an unnamed file in memory. These two give -1 and set errno. */
int visit_write(const struct visit *visit);
int visit_read(struct visit *visit, int fd);
/* Notes the umask and the ignored signals of this process, and makes them those of another. */
void visit_note_manners(struct visit *visit);
void visit_adopt_manners(const struct visit *visit);
void visit_cleanup(struct visit *visit);

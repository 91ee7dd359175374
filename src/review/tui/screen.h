/* The full-screen review: its terminal and its keys. */
#pragma once

#include <stdio.h>

#include "review/tui/outline.h"

enum verdict {
	VERDICT_KEEP,
	VERDICT_COMMIT,
	VERDICT_BRANCH,
	VERDICT_SHELL,
	VERDICT_INTERRUPTED, /* by Ctrl-C, or the terminal is gone */
};

struct screen;

/* Keys come from standard input. Gives NULL if the terminal cannot do a full screen. */
struct screen *screen_open(struct outline *outline, FILE *out, bool color);
/* Runs until the user decides, and hands the terminal back. A further call goes on from there. */
enum verdict screen_run(struct screen *screen);
/* NULL is fine. */
void screen_close(struct screen *screen);

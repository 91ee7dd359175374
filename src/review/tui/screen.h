/* The full-screen review: its terminal, and the keys that leave it. */
#pragma once

#include <stdio.h>

#include "review/tui/view.h"

enum verdict {
	VERDICT_NONE,
	VERDICT_KEEP,
	VERDICT_COMMIT,
	VERDICT_BRANCH,
	VERDICT_SHELL,
	VERDICT_EDIT, /* the file at screen_place */
	VERDICT_SEND,
	VERDICT_REFRESH,
	/* For these three the screen keeps the terminal. */
	VERDICT_EARLIER,
	VERDICT_LATER,
	VERDICT_WHOLE,
	VERDICT_INTERRUPTED, /* by Ctrl-C, or the terminal is gone */
};

struct screen;

/* Keys come from standard input. Gives NULL if the terminal cannot do a full screen. */
struct screen *screen_open(FILE *out, bool color);
/* Goes on with this outline, at the place where it was in the last. */
void screen_show(struct screen *screen, struct outline *outline);
/* Runs until the user decides, and hands the terminal back. A further call goes on from there. */
enum verdict screen_run(struct screen *screen);
/* Has the hints offer the steps. */
void screen_offer_steps(struct screen *screen, bool has_steps);
/* For the last line, when it runs next. */
void screen_say(struct screen *screen, const char *text);
/* Where the cursor was when it last ran. */
const struct view_place *screen_place(const struct screen *screen);
/* NULL is fine. */
void screen_close(struct screen *screen);

/* The review as a series of questions, for a terminal that cannot do a full screen. */
#pragma once

#include "review/tui/screen.h"

/* Asks about every change, then what to do. */
enum verdict questions_ask_all(struct outline *outline, bool color);
/* Only the last question. */
enum verdict questions_ask_verdict(struct outline *outline, bool color);

/* Before a commit of everything: asks about what the user left in a review. Gives false to back
 * out. */
bool questions_confirm_left(const struct selection *taken);

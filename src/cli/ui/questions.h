/* The review as a series of questions, for a terminal that cannot do a full screen. */
#pragma once

#include "review/tui/screen.h"

/* Asks about every change, then what to do. */
enum verdict questions_ask_all(struct outline *outline, bool color);
/* Only the last question. */
enum verdict questions_ask_verdict(struct outline *outline, bool color);

/* Before a commit: asks about those of its changes that a review left. Gives false for no. */
bool questions_confirm_left(const struct selection *taken);

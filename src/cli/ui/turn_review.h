/* The review's steps: the work from one checkpoint to the next, to read and nothing else. */
#pragma once

#include "review/tui/screen.h"

/*
 * first is VERDICT_EARLIER for the last step, or VERDICT_LATER for the first. It runs until the
 * user leaves the steps, and gives VERDICT_WHOLE or the verdict that ends the review. The screen
 * then shows whole again.
 */
enum verdict turn_review_run(struct screen *screen, struct outline *whole, enum verdict first);

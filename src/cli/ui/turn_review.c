#include "cli/ui/turn_review.h"

#include <inttypes.h>

#include "checkpoint/rewinds.h"
#include "cli/ui/checkpoint_words.h"
#include "run/checkpoints/compare.h"
#include "run/checkpoints/open.h"

#define NO_STEP SIZE_MAX

/* Step N leads up to the checkpoint of index N, and the last one up to the reviewed state. */
struct turn_history {
	const struct session *reviewed;
	struct checkpoints checkpoints;
	size_t count; /* of the checkpoints that are older than the reviewed state */
	struct rewinds rewinds;
};

struct shown_step {
	struct session old, new;
	struct changes changes;
	struct choices choices;
	struct outline outline;
	struct outline_step title;
};

static void turn_history_cleanup(struct turn_history *history)
{
	checkpoints_cleanup(&history->checkpoints);
	rewinds_cleanup(&history->rewinds);
}

static void shown_step_cleanup(struct shown_step *step)
{
	outline_cleanup(&step->outline);
	choices_cleanup(&step->choices);
	changes_cleanup(&step->changes);
	session_cleanup(&step->new);
	session_cleanup(&step->old);
	bytes_cleanup(&step->title.range);
	bytes_cleanup(&step->title.label);
}

static int load_history(struct turn_history *history, struct error *err)
{
	const struct session *reviewed = history->reviewed, *session = session_lasting(reviewed);

	if (checkpoints_load(&history->checkpoints, session, err) < 0 ||
	    rewinds_load(&history->rewinds, session, err) < 0)
		return -1;
	/* A running agent may have begun further turns since the moment that is being read. */
	ARRAY_EACH(checkpoint, &history->checkpoints)
		history->count += !reviewed->running || checkpoint->time <= reviewed->ended;
	if (history->count == 0)
		return error_set(err, "This session has no checkpoints to step through");
	return 0;
}

static void describe_step(struct outline_step *title, const struct turn_history *history,
			  const struct checkpoint *from, const struct checkpoint *to)
{
	bytes_printf(&title->range, "@%" PRIu64 " to ", from ? from->number : 0);
	if (to)
		bytes_printf(&title->range, "@%" PRIu64, to->number);
	else
		bytes_add_text(&title->range, "now");
	if (from && rewinds_have(&history->rewinds, from->number))
		bytes_add_text(&title->range, " (taken back)");
	if (from)
		checkpoint_words_add_sequel(&title->label, from);
	else
		bytes_add_text(&title->label, "up to the first checkpoint");
}

static int read_step(struct shown_step *step, const struct turn_history *history, size_t index,
		     struct error *err)
{
	const struct session *session = session_lasting(history->reviewed);
	const struct checkpoint *from = index > 0 ? &history->checkpoints.items[index - 1] : NULL;
	const struct checkpoint *to =
		index < history->count ? &history->checkpoints.items[index] : NULL;

	describe_step(&step->title, history, from, to);
	if (open_checkpoint(&step->old, session, from ? from->number : 0, NULL, OPENED_FILES, err) <
		    0 ||
	    (to && open_checkpoint(&step->new, session, to->number, NULL, OPENED_FILES, err) < 0) ||
	    compare_states_to_show(&step->changes, &step->old, to ? &step->new : history->reviewed,
				   err) < 0)
		return error_prefix(err, "%s cannot be shown", step->title.range.data);
	choices_begin(&step->choices, &step->changes);
	outline_build(&step->outline, &step->changes, &step->choices);
	outline_make_step(&step->outline, &step->title);
	return 0;
}

/*
 * A rewind is no work. Nor is there any before an agent's first checkpoint, or between its resume
 * and its next turn.
 */
static bool is_step(const struct turn_history *history, size_t index)
{
	const struct checkpoint *all = history->checkpoints.items;

	if (index == 0)
		return all[0].has_own_files;
	if (all[index - 1].kind == CHECKPOINT_RESUME && index < history->count)
		return all[index].kind != CHECKPOINT_TURN;
	return all[index - 1].kind != CHECKPOINT_REWIND;
}

/* These give NO_STEP if there is none. */
static size_t step_from(const struct turn_history *history, size_t index)
{
	while (index <= history->count && !is_step(history, index))
		index++;
	return index <= history->count ? index : NO_STEP;
}

static size_t step_before(const struct turn_history *history, size_t index)
{
	while (index-- > 0)
		if (is_step(history, index))
			return index;
	return NO_STEP;
}

/* Gives the verdict with which the user leaves it. */
static enum verdict show_step(struct screen *screen, const struct turn_history *history,
			      size_t index)
{
	AUTO(shown_step) struct shown_step step = {.old = SESSION_INIT, .new = SESSION_INIT};
	struct error err;

	if (read_step(&step, history, index, &err) < 0) {
		screen_say(screen, err.message);
		return VERDICT_WHOLE;
	}
	step.title.is_first = step_before(history, index) == NO_STEP;
	step.title.is_last = step_from(history, index + 1) == NO_STEP;
	screen_show(screen, &step.outline);
	return screen_run(screen);
}

enum verdict turn_review_run(struct screen *screen, struct outline *whole, enum verdict first)
{
	AUTO(turn_history) struct turn_history history = {.reviewed = whole->changes->session};
	enum verdict verdict;
	struct error err;

	if (load_history(&history, &err) < 0) {
		screen_say(screen, err.message);
		return VERDICT_WHOLE;
	}

	size_t index = first == VERDICT_EARLIER ? step_before(&history, history.count + 1)
						: step_from(&history, 0);

	if (index == NO_STEP) {
		screen_say(screen, "This session has no turns to step through");
		return VERDICT_WHOLE;
	}

	while ((verdict = show_step(screen, &history, index)) == VERDICT_EARLIER ||
	       verdict == VERDICT_LATER)
		index = verdict == VERDICT_EARLIER ? step_before(&history, index)
						   : step_from(&history, index + 1);
	screen_show(screen, whole);
	return verdict;
}

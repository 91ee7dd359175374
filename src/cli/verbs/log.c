/* ephemeral log */
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/ui/checkpoint_words.h"
#include "cli/ui/output.h"
#include "cli/verbs/verbs.h"
#include "review/columns.h"
#include "review/json/fields.h"
#include "review/json/session_json.h"
#include "review/words.h"
#include "run/checkpoints/steps.h"
#include "run/checkpoints/take.h"

#define TAKEN_BACK " (taken back)"

enum log_column {
	LOG_NUMBER,
	LOG_TIME,
	LOG_LABEL,
	LOG_CHANGES,
	LOG_COLUMN_COUNT
};

enum {
	GAP = 2,
	SHORTEST_LABEL = 24,
	LEAST_LABEL = 30, /* beside the time */
	WIDEST_IN_PIPES = 40,
	LONGEST_LABEL = 100
};

static void add_time(struct bytes *out, int64_t time, int64_t earliest)
{
	time_t then = (time_t)(time / SECOND), first = (time_t)(earliest / SECOND);
	time_t now = (time_t)(clock_now() / SECOND);
	struct tm parts = {0}, start = {0}, today = {0};
	char text[64];

	localtime_r(&then, &parts);
	localtime_r(&first, &start);
	localtime_r(&now, &today);
	if (start.tm_year == today.tm_year && start.tm_yday == today.tm_yday)
		strftime(text, sizeof(text), "%H:%M", &parts);
	else
		strftime(text, sizeof(text), "%Y-%m-%d %H:%M", &parts);
	bytes_add_text(out, text);
}

static void add_changes(struct bytes *out, const struct turn_step *step)
{
	if (step->figures.files > 0)
		figures_describe(out, &step->figures);
	if (step->moves_refs) {
		words_comma(out);
		bytes_add_text(out, "git's refs");
	}
	if (out->size == 0)
		bytes_add_text(out, step->figures.has_changes ? "no changes" : "?");
}

static void fill_row(struct bytes *cells, const struct turn_steps *steps,
		     const struct turn_step *step, size_t label_width)
{
	const struct checkpoint *checkpoint = step->checkpoint;

	add_changes(&cells[LOG_CHANGES], step);
	if (!checkpoint) {
		bytes_add_text(&cells[LOG_NUMBER], "now");
		return;
	}
	bytes_printf(&cells[LOG_NUMBER], "@%" PRIu64, checkpoint->number);
	add_time(&cells[LOG_TIME], checkpoint->time, steps->checkpoints.items[0].time);

	bool is_marked = step->is_taken_back && checkpoint->kind == CHECKPOINT_TURN;

	checkpoint_words_add(&cells[LOG_LABEL], checkpoint,
			     label_width - (is_marked ? strlen(TAKEN_BACK) : 0));
	bytes_add_text(&cells[LOG_LABEL], is_marked ? TAKEN_BACK : "");
}

struct log_layout {
	size_t widths[LOG_COLUMN_COUNT]; /* 0 leaves a column out */
	size_t longest_label;
};

/* A label that is wider than widest_label does not widen its column. */
static void measure(struct log_layout *layout, const struct turn_steps *steps, size_t widest_label)
{
	memset(layout->widths, 0, sizeof(layout->widths));
	ARRAY_EACH(step, steps) {
		struct bytes cells[LOG_COLUMN_COUNT] = {0};

		fill_row(cells, steps, step, layout->longest_label);
		for (enum log_column column = 0; column < LOG_COLUMN_COUNT; column++) {
			size_t width = columns_width(bytes_text(&cells[column]));

			if (column == LOG_LABEL && width > widest_label)
				width = LEAST_LABEL;
			layout->widths[column] = MAX(layout->widths[column], width);
			bytes_cleanup(&cells[column]);
		}
	}
}

/* The label gives way first, then the time, and then the figures. */
static void fit(struct log_layout *layout, const struct turn_steps *steps, size_t width)
{
	size_t *widths = layout->widths;
	size_t others = widths[LOG_NUMBER] + GAP + GAP + widths[LOG_CHANGES];
	bool has_time =
		others + widths[LOG_TIME] + GAP + MIN(widths[LOG_LABEL], (size_t)LEAST_LABEL) <=
		width;

	others += has_time ? widths[LOG_TIME] + GAP : 0;
	layout->longest_label = MAX(width, others + SHORTEST_LABEL) - others;
	measure(layout, steps, SIZE_MAX);
	if (!has_time)
		widths[LOG_TIME] = 0;
}

static void print_row(const struct log_layout *layout, const struct turn_steps *steps,
		      const struct turn_step *step, size_t width)
{
	struct bytes cells[LOG_COLUMN_COUNT] = {0};
	AUTO(bytes) struct bytes line = {0};

	fill_row(cells, steps, step, layout->longest_label);
	for (enum log_column column = 0; column < LOG_COLUMN_COUNT; column++) {
		const char *text = bytes_text(&cells[column]);
		size_t used = columns_width(text);
		size_t padding = MAX(layout->widths[column], used) - used + GAP;

		if (layout->widths[column] > 0)
			bytes_printf(&line, "%s%*s", text, column == LOG_CHANGES ? 0 : (int)padding,
				     "");
		bytes_cleanup(&cells[column]);
	}
	printf("%.*s\n", (int)columns_fit(bytes_text(&line), width), bytes_text(&line));
}

static void print_table(const struct turn_steps *steps)
{
	struct log_layout layout = {.longest_label = LONGEST_LABEL};
	struct winsize size;
	bool has_width = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;

	measure(&layout, steps, has_width ? SIZE_MAX : WIDEST_IN_PIPES);
	if (has_width)
		fit(&layout, steps, size.ws_col);
	ARRAY_EACH(step, steps)
		print_row(&layout, steps, step, has_width ? size.ws_col : SIZE_MAX);
}

/* A row's label names what followed it, so a turn's figures are those of the next row. */
static void explain(const struct turn_steps *steps, const struct session *session)
{
	const struct checkpoint *last = &steps->checkpoints.items[steps->checkpoints.count - 1];
	AUTO(mem) char *state = text_format("%s@%" PRIu64, session->name, last->number);
	AUTO(mem) char *see = text_format("see what followed @%" PRIu64 ":", last->number);
	AUTO(mem) char *undo = text_format("%-*s", (int)strlen(see), "take that back:");

	say("a row counts what changed since the row above it");
	say_advice(see, "diff", state, session->name);
	say_advice(undo, "rewind", state, NULL);
}

static void add_step_json(struct bytes *out, const struct turn_step *step)
{
	const struct checkpoint *checkpoint = step->checkpoint;

	bytes_add_text(out, "{");
	if (checkpoint) {
		field_number(out, "number", checkpoint->number);
		field_number(out, "time", (uint64_t)(checkpoint->time / SECOND));
		field_text(out, "kind", checkpoint_words_kind(checkpoint->kind));
		field_path(out, "label", checkpoint->label ? checkpoint->label : "");
		field_flag(out, "taken_back", step->is_taken_back);
	}
	if (step->figures.has_changes) {
		field_number(out, "files_changed", step->figures.files);
		field_number(out, "lines_added", step->figures.added);
		field_number(out, "lines_removed", step->figures.removed);
		field_flag(out, "refs_moved", step->moves_refs);
	}
	bytes_add_text(out, "}");
}

static void print_json(const struct turn_steps *steps, const struct session *session)
{
	AUTO(bytes) struct bytes out = {0};

	bytes_add_text(&out, "{");
	session_json_add(&out, session, false);
	field_key(&out, "checkpoints");
	bytes_add_text(&out, "[");
	for (size_t i = 0; i < steps->checkpoints.count; i++) {
		bytes_add_text(&out, i ? ",\n" : "\n");
		add_step_json(&out, &steps->items[i]);
	}
	bytes_add_text(&out, "]");
	if (steps->count > steps->checkpoints.count) {
		field_key(&out, "now");
		add_step_json(&out, &steps->items[steps->count - 1]);
	}
	printf("%s}\n", out.data);
}

int verb_log(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(session) struct session session = SESSION_INIT;
	AUTO(turn_steps) struct turn_steps steps = {0};

	if (pick_session(&session, &store, settings, FOR_READING, err) < 0 ||
	    take_check_possible(&session, err) < 0 || turn_steps_read(&steps, &session, err) < 0)
		return -1;
	if (settings->json) {
		print_json(&steps, &session);
		return 0;
	}
	print_table(&steps);
	if (output_flush(err) < 0)
		return -1;
	if (settings->quiet)
		return 0;
	if (steps.checkpoints.count == 0)
		say("session %s has no checkpoint yet", session.name);
	else if (isatty(STDOUT_FILENO) && !session_is_held(&session))
		explain(&steps, &session);
	return 0;
}

#include "review/listing.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/path.h"
#include "review/columns.h"
#include "review/words.h"
#include "session/published.h"
#include "session/waiting.h"

#define ELLIPSIS "..."

enum {
	GAP = 2,
	TASK_LEAST = 24,
	TASK_IN_LOGS = 100 /* where there is no screen to fit */
};

static const char *const headings[LISTING_COLUMN_COUNT] = {
	"SESSION", "STATE", "SINCE", "COMMAND",	  "BRANCH",
	"CHANGES", "SIZE",  "PORTS", "WORKSPACE", "TASK"};

/* In this order, until the task has its room. A width of 0 leaves the column out. */
static const struct saving {
	enum listing_column column;
	size_t width;
	bool only_if_uniform; /* all rows say the same */
} savings[] = {
	{LISTING_WORKSPACE, 0, true},	{LISTING_COMMAND, 0, true},  {LISTING_BRANCH, 20, false},
	{LISTING_WORKSPACE, 20, false}, {LISTING_SINCE, 0, false},   {LISTING_COMMAND, 0, false},
	{LISTING_PORTS, 15, false},	{LISTING_BRANCH, 12, false}, {LISTING_WORKSPACE, 12, false},
};

/* Then these, but only until the task has room for its heading. */
static const enum listing_column last_savings[] = {LISTING_SIZE, LISTING_WORKSPACE, LISTING_BRANCH,
						   LISTING_PORTS, LISTING_CHANGES};

static void add_ports(struct bytes *out, const struct session *session)
{
	AUTO(port_pairs) struct port_pairs pairs = {0};

	published_read(session, &pairs);
	ARRAY_EACH(pair, &pairs) {
		words_comma(out);
		bytes_printf(out, "localhost:%u", pair->host_port);
		if (pair->host_port != pair->port)
			bytes_printf(out, " (%u inside)", pair->port);
	}
}

static void add_workspace(struct bytes *out, const char *workspace)
{
	const char *home = getenv("HOME");
	const char *in_home = home && *home ? path_below(workspace, home) : NULL;

	bytes_printf(out, "%s%s", in_home ? "~/" : "", in_home ? in_home : workspace);
}

void listing_add(struct listing *listing, const struct session *session,
		 const struct figures *figures, const char *task)
{
	struct bytes cells[LISTING_COLUMN_COUNT] = {0};
	int64_t since = session->state == SESSION_RUNNING ? session->started : session->changed;

	bytes_add_text(&cells[LISTING_SESSION], session->name);
	bytes_add_text(&cells[LISTING_STATE],
		       waiting_is(session) ? "waiting" : session_state_names[session->state]);
	words_duration(&cells[LISTING_SINCE], clock_now() - since);
	bytes_add_text(&cells[LISTING_COMMAND], session->program);
	bytes_add_text(&cells[LISTING_BRANCH], figures->branch ? figures->branch : "");
	figures_describe(&cells[LISTING_CHANGES], figures);
	words_size(&cells[LISTING_SIZE], figures->size);
	add_ports(&cells[LISTING_PORTS], session);
	add_workspace(&cells[LISTING_WORKSPACE], session->layout.workspace);
	words_on_one_line(&cells[LISTING_TASK], task ? task : "");
	for (size_t i = 0; !task && i < session->argv.count; i++)
		words_on_one_line(&cells[LISTING_TASK], session->argv.items[i]);
	for (size_t column = 0; column < LISTING_COLUMN_COUNT; column++) {
		strings_take(&listing->cells[column], escape_text(bytes_text(&cells[column])));
		bytes_cleanup(&cells[column]);
	}
}

/* 0 for a column that is empty in every row. */
static size_t natural_width(const struct listing *listing, size_t column)
{
	size_t width = 0;

	ARRAY_EACH(cell, &listing->cells[column])
		width = MAX(width, columns_width(*cell));
	return width ? MAX(width, strlen(headings[column])) : 0;
}

static bool is_uniform(const struct strings *cells)
{
	ARRAY_EACH(cell, cells)
		if (!text_equal(*cell, cells->items[0]))
			return false;
	return true;
}

static size_t room_for_task(const size_t *widths, size_t screen)
{
	size_t used = 0;

	for (size_t column = 0; column < LISTING_TASK; column++)
		used += widths[column] ? widths[column] + GAP : 0;
	return screen > used ? screen - used : 0;
}

static void fit(const struct listing *listing, size_t *widths, size_t screen)
{
	size_t wanted = MIN(widths[LISTING_TASK], TASK_LEAST),
	       least = strlen(headings[LISTING_TASK]);

	for (size_t i = 0; i < LENGTH(savings) && room_for_task(widths, screen) < wanted; i++) {
		const struct saving *saving = &savings[i];

		if (!saving->only_if_uniform || is_uniform(&listing->cells[saving->column]))
			widths[saving->column] = MIN(widths[saving->column], saving->width);
	}
	for (size_t i = 0; i < LENGTH(last_savings) && room_for_task(widths, screen) < least; i++)
		widths[last_savings[i]] = 0;
	widths[LISTING_TASK] =
		room_for_task(widths, screen) < least ? 0 : room_for_task(widths, screen);
}

static void add_cell(struct bytes *line, const char *text, size_t column, size_t width)
{
	AUTO(bytes) struct bytes cell = {0};

	if (columns_width(text) <= width) {
		bytes_add_text(&cell, text);
	} else if (column == LISTING_PORTS) {
		bytes_add(&cell, text, MIN(strcspn(text, " "), width)); /* the first, whole */
	} else if (column == LISTING_TASK) {
		bytes_add(&cell, text, columns_fit(text, width - strlen(ELLIPSIS)));
		bytes_add_text(&cell, ELLIPSIS);
	} else {
		columns_add_elided(&cell, text, width);
	}
	bytes_printf(line, "%s%*s", bytes_text(&cell),
		     (int)(width + GAP - columns_width(bytes_text(&cell))), "");
}

void listing_print(const struct listing *listing, size_t width, FILE *out)
{
	size_t widths[LISTING_COLUMN_COUNT], rows = listing->cells[0].count;

	for (size_t column = 0; column < LISTING_COLUMN_COUNT; column++)
		widths[column] = natural_width(listing, column);
	if (width > 0)
		fit(listing, widths, width);
	else
		widths[LISTING_TASK] = MIN(widths[LISTING_TASK], TASK_IN_LOGS);
	for (size_t row = 0; rows > 0 && row <= rows; row++) {
		AUTO(bytes) struct bytes line = {0};

		for (size_t column = 0; column < LISTING_COLUMN_COUNT; column++)
			if (widths[column] > 0)
				add_cell(&line,
					 row ? listing->cells[column].items[row - 1]
					     : headings[column],
					 column, widths[column]);
		while (line.size > 0 && line.data[line.size - 1] == ' ')
			bytes_truncate(&line, line.size - 1);
		fprintf(out, "%s\n", bytes_text(&line));
	}
}

void listing_cleanup(struct listing *listing)
{
	for (size_t column = 0; column < LISTING_COLUMN_COUNT; column++)
		strings_cleanup(&listing->cells[column]);
}

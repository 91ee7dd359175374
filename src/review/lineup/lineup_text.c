#include "review/lineup/lineup_text.h"

#include <sys/param.h>

#include "base/escape.h"
#include "review/lineup/differences.h"
#include "review/sections.h"
#include "review/summary/grid.h"
#include "review/words.h"

enum {
	LOG_WIDTH = 120, /* where there is no screen to fit */
	LOG_HEIGHT = 50,
	LEAST_PATH = 32,
	LEAST_ROWS = 5,
	FLAGS_AT_MOST = 6 /* in each section, on a screen */
};

enum flag_kind {
	FLAG_SENSITIVE,
	FLAG_CONFLICT,
	FLAG_NOTICE,
	FLAG_KIND_COUNT
};

static char *count_text(uint64_t count)
{
	struct bytes text = {0};

	words_number(&text, count);
	return text.data;
}

static char *lines_text(const struct figures *figures)
{
	struct bytes text = {0};

	bytes_add_text(&text, "+");
	words_number(&text, figures->added);
	bytes_add_text(&text, " -");
	words_number(&text, figures->removed);
	return text.data;
}

static void add_figures(struct strings *cells, const struct contender *contender)
{
	AUTO(bytes) struct bytes check = {0};

	if (contender->check.has_run)
		check_outcome_describe(&check, &contender->check);
	strings_take(cells, count_text(contender->figures.files));
	strings_take(cells, lines_text(&contender->figures));
	strings_take(cells, count_text(contender->commits));
	strings_take(cells, count_text(contender->ignored));
	strings_add(cells, bytes_text(&check));
}

static void tabulate_figures(struct aligned *table, const struct lineup *lineup, bool is_numbered)
{
	bool has_ignored = false;

	ARRAY_EACH(contender, lineup)
		has_ignored |= contender->ignored > 0;
	strings_add_all(&table->cells,
			(const char *const[]){"Session", "Files", "Lines", "Commits",
					      has_ignored ? "Ignored" : "",
					      lineup->items->check.has_run ? "Check" : "", NULL});
	table->columns = table->cells.count;
	ARRAY_EACH(contender, lineup) {
		const struct session *session = contender->selection->changes->session;
		enum session_state state = session_lasting(session)->state;
		struct bytes name = {0};

		if (is_numbered)
			bytes_printf(&name, "#%td ", contender - lineup->items + 1);
		bytes_add_text(&name, contender->name);
		if (state != SESSION_KEPT && !session->checkpoint)
			bytes_printf(&name, " (%s)", session_state_names[state]);
		strings_take(&table->cells, name.data);
		add_figures(&table->cells, contender);
	}
}

static const struct strings *flags_of(const struct contender *contender, enum flag_kind kind)
{
	if (kind == FLAG_NOTICE)
		return &contender->notices;
	return kind == FLAG_SENSITIVE ? &contender->sensitive : &contender->conflicts;
}

/* Each different line once, after the names of those that have it. */
static void list_flags(struct strings *lines, const struct lineup *lineup, enum flag_kind kind)
{
	AUTO(mem) struct strings *sorted = mem_zeroed(lineup->count, sizeof(*sorted));
	AUTO(strings) struct strings all = {0};

	for (size_t i = 0; i < lineup->count; i++) {
		ARRAY_EACH(flag, flags_of(&lineup->items[i], kind)) {
			strings_add(&sorted[i], *flag);
			strings_add(&all, *flag);
		}
		strings_sort(&sorted[i]);
	}
	strings_sort(&all);
	ARRAY_EACH(flag, &all) {
		AUTO(bytes) struct bytes names = {0};

		if (flag > all.items && text_equal(flag[-1], *flag))
			continue;
		for (size_t i = 0; i < lineup->count; i++) {
			if (!strings_search(&sorted[i], *flag))
				continue;
			words_comma(&names);
			bytes_add_text(&names, lineup->items[i].name);
		}
		strings_take(lines, text_format("%s: %s", bytes_text(&names), *flag));
	}
	for (size_t i = 0; i < lineup->count; i++)
		strings_cleanup(&sorted[i]);
}

/* No contender that has a flag goes without a line. */
static void list_folded_flags(struct strings *lines, const struct lineup *lineup,
			      enum flag_kind kind)
{
	ARRAY_EACH(contender, lineup) {
		const struct strings *flags = flags_of(contender, kind);
		struct bytes line = {0};

		if (flags->count == 0)
			continue;
		bytes_printf(&line, "%s: %s", contender->name, flags->items[0]);
		if (flags->count > 1) {
			bytes_add_text(&line, " (and ");
			words_number(&line, flags->count - 1);
			bytes_add_text(&line, " more in status --all)");
		}
		strings_take(lines, line.data);
	}
}

static void add_flags(struct grid *grid, const struct lineup *lineup, enum flag_kind kind,
		      const struct summary_style *style)
{
	const char *const titles[FLAG_KIND_COUNT] = {section_titles[SECTION_SENSITIVE],
						     section_titles[SECTION_CONFLICTS], "Notices"};
	AUTO(strings) struct strings lines = {0};

	list_flags(&lines, lineup, kind);
	if (lines.count == 0)
		return;
	/* In a log, nothing that needs a decision is worth folding. */
	if (lines.count > FLAGS_AT_MOST && style->height > 0 && !style->unfolded) {
		strings_cleanup(&lines);
		list_folded_flags(&lines, lineup, kind);
	}
	grid_add_text(grid, GRID_HEADING,
		      kind == FLAG_NOTICE ? TEXT_STYLE_HEADER : TEXT_STYLE_WARNING, titles[kind]);
	ARRAY_EACH(line, &lines) {
		AUTO(mem) char *text = escape_text(*line);

		grid_add_sentence(grid, text, style->width);
	}
}

static bool have_one_base(const struct lineup *lineup)
{
	ARRAY_EACH(contender, lineup)
		if (!text_equal(contender->selection->changes->session->from_commit,
				lineup->items->selection->changes->session->from_commit))
			return false;
	return true;
}

static void add_remarks(struct grid *grid, const struct lineup *lineup, size_t width)
{
	AUTO(bytes) struct bytes line = {0};
	size_t same = 0;
	bool has_versions = false;

	ARRAY_EACH(path, &lineup->paths) {
		same += path->is_same;
		has_versions |= path->versions > 1;
	}
	if (has_versions)
		grid_add_sentence(grid, "M1 and M2 are different results; - is not changed", width);
	if (same > 0) {
		words_count(&line, same, "file");
		bytes_add_text(&line, " changed in the same way by all");
		grid_add_sentence(grid, line.data, width);
	}
	if (!have_one_base(lineup))
		grid_add_sentence(
			grid, "They began from different commits, which diff A B shows too", width);
}

static bool names_fit(const struct lineup *lineup, size_t width)
{
	AUTO(aligned) struct aligned table = {0};

	differences_tabulate(&table, lineup, LEAST_ROWS, false);
	return aligned_width_from(&table, 1) + LEAST_PATH <= width;
}

void lineup_print(const struct lineup *lineup, const struct summary_style *style, FILE *out)
{
	AUTO(aligned) struct aligned figures = {0}, differences = {0};
	AUTO(grid) struct grid flags = {0}, remarks = {0};
	size_t width = style->width ? style->width : LOG_WIDTH;
	size_t height = style->height ? style->height : LOG_HEIGHT;
	bool is_numbered = !names_fit(lineup, width);

	tabulate_figures(&figures, lineup, is_numbered);
	for (enum flag_kind kind = 0; kind < FLAG_KIND_COUNT; kind++)
		add_flags(&flags, lineup, kind, style);
	add_remarks(&remarks, lineup, style->width);

	/* Each of the two tables has a heading, and each later part a gap before it. */
	size_t used = lineup->count + flags.count + remarks.count + 4;
	size_t room = style->unfolded ? SIZE_MAX : MAX(height, used + LEAST_ROWS) - used;

	differences_tabulate(&differences, lineup, room, is_numbered);
	aligned_print(&figures, width, style->color, out);
	fputs(flags.count > 0 ? "\n" : "", out);
	grid_print(&flags, out, style->width, style->color);
	fputc('\n', out);
	if (differences.cells.count > differences.columns)
		aligned_print(&differences, style->width || !style->unfolded ? width : SIZE_MAX,
			      style->color, out);
	else
		fputs("No differences in their changes to files\n", out);
	grid_print(&remarks, out, style->width, style->color);
}

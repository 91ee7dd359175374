#include "review/summary/summary.h"

#include <string.h>
#include <sys/param.h>

#include "base/escape.h"
#include "base/path.h"
#include "review/columns.h"
#include "review/git_summary.h"
#include "review/notices.h"
#include "review/sections.h"
#include "review/summary/content_rows.h"
#include "review/summary/fold.h"
#include "review/system_report.h"
#include "review/traffic.h"
#include "review/words.h"

enum {
	LOG_HEIGHT = 50, /* where there is no screen to fit */
	LOOSE_BULK = 100,
	FAIR_SHARE = 2,
	IGNORED_EDITS_MOST = 6, /* lines */
};

/*
 * Each list is folded by itself, so that an edit never disappears into the row of 20,000 new files
 * beside it. The lists get room in this order.
 */
enum list {
	LIST_SENSITIVE,
	LIST_CONFLICTS,
	LIST_EDITED,
	LIST_DELETED,
	LIST_ADDED,
	LIST_ONLY_IN_GIT,
	LIST_OUTSIDE,
	LIST_IGNORED,
	LIST_IGNORED_EDITED,
	LIST_HISTORY, /* from here on, ready lines in place of rows */
	LIST_NETWORK,
	LIST_NOTICES,
	LIST_COUNT
};

struct summary {
	const struct summary_style *style;
	const struct changes *changes;
	const struct selection *selection;
	struct deltas deltas;
	struct rows leaves[LIST_HISTORY];
	struct grid refs[LIST_CONFLICTS + 1]; /* ready lines, which come before those lists' rows */
	struct grid history, network, notices, out;
	size_t wanted[LIST_COUNT], room[LIST_COUNT];
};

/* Whether the user asked for the directory, or for something in it. */
static bool is_named(const struct summary *summary, const char *path, size_t length)
{
	AUTO(mem) char *dir = text_copy_n(path, length);

	return summary->style->unfolded || path_set_reaches_into(summary->style->named, dir);
}

static const struct change *dir_change(const struct summary *summary, const struct row *row)
{
	AUTO(mem) char *path = text_copy_n(row->path, row->length);

	return changes_find(summary->changes, path);
}

static bool is_new_bulk(const struct row *row, const void *context)
{
	size_t count = row->tally.files + row->tally.dirs;

	if (count <= FOLD_BULK || is_named(context, row->path, row->length))
		return false;
	if (row->kind == ROW_REST)
		return count > LOOSE_BULK;

	const struct change *dir = dir_change(context, row);

	return dir && !S_ISDIR(dir->host.mode);
}

static bool is_ignored_bulk(const struct row *row, const void *context)
{
	return row->kind == ROW_REST && !is_named(context, row->path, row->length);
}

/* A patch to an installed package, or a lost file of data, must not drown among new files. */
static bool is_edit_in_ignored(const struct summary *summary, const struct delta *delta)
{
	const struct change *change = delta->change;

	if (!delta->old || delta_is_dir(delta) || !change->path[change->ignored_from] ||
	    changes_is_in_known_cache(summary->changes, change))
		return false;

	const struct change *top = dir_change(
		summary, &(struct row){.path = change->path, .length = change->ignored_from});

	return !top || S_ISDIR(top->upper.mode);
}

/* Adds it, or counts it in the last row if that is the same directory. */
static void add_joined(struct rows *rows, struct row row)
{
	struct row *last = rows->count ? &rows->items[rows->count - 1] : NULL;

	if (last && row.kind != ROW_DELTA && last->kind == row.kind && last->length == row.length &&
	    memcmp(last->path, row.path, row.length) == 0)
		tally_add(&last->tally, &row.tally);
	else
		*ARRAY_PUSH(rows) = row;
}

static void add_sensitive(struct summary *summary, const struct delta *delta)
{
	struct row row = row_of(delta);
	size_t length = (size_t)(path_name(row.path) - row.path) - 1;

	if (delta->change->is_in_bunch && !is_named(summary, row.path, length)) {
		row.kind = ROW_BUNCH;
		row.length = length;
	}
	add_joined(&summary->leaves[LIST_SENSITIVE], row);
}

static void add_ignored(struct summary *summary, const struct delta *delta)
{
	struct row row = row_of(delta);
	size_t length = delta->change->ignored_from;
	bool is_opened = is_named(summary, row.path, length);

	if (!is_opened && is_edit_in_ignored(summary, delta)) {
		*ARRAY_PUSH(&summary->leaves[LIST_IGNORED_EDITED]) = row;
		return;
	}
	if ((length < row.length || delta_is_dir(delta)) && !is_opened) {
		row.kind = ROW_DIR;
		row.length = length;
	}
	add_joined(&summary->leaves[LIST_IGNORED], row);
}

static enum list list_of(enum section section, const struct delta *delta)
{
	if (section == SECTION_OUTSIDE)
		return LIST_OUTSIDE;
	if (delta->old && delta->new)
		return LIST_EDITED;
	return delta->new ? LIST_ADDED : LIST_DELETED;
}

static void collect(struct summary *summary, const struct delta *delta)
{
	enum section section = section_of(summary->changes, delta->change);

	if (delta->carried || delta_is_implied(&summary->deltas, delta))
		return;
	if (delta->change->conflict)
		*ARRAY_PUSH(&summary->leaves[LIST_CONFLICTS]) = row_of(delta);
	if (section == SECTION_IGNORED)
		add_ignored(summary, delta);
	else if (section == SECTION_SENSITIVE)
		add_sensitive(summary, delta);
	else if (section != SECTION_CONFLICTS && section != SECTION_GIT)
		*ARRAY_PUSH(&summary->leaves[list_of(section, delta)]) = row_of(delta);
}

static void collect_notices(struct summary *summary)
{
	AUTO(strings) struct strings notices = {0};
	size_t width = summary->style->width;

	notices_collect(summary->selection, &notices);
	ARRAY_EACH(notice, &notices) {
		AUTO(mem) char *text = escape_text(*notice);

		grid_add_sentence(&summary->notices, text,
				  text_after(text, SYSTEM_REPORT_COMMAND) ? 0 : width);
	}
}

static void collect_network(struct summary *summary)
{
	AUTO(strings) struct strings lines = {0};

	traffic_describe(summary->changes->session, SIZE_MAX, &lines);
	ARRAY_EACH(line, &lines)
		grid_add_sentence(&summary->network, *line, summary->style->width);
}

static void fold(struct summary *summary, enum list list, size_t room, struct rows *out)
{
	struct folding folding = {.context = summary, .room = room};

	if (!summary->style->unfolded && (list == LIST_ADDED || list == LIST_OUTSIDE))
		folding.is_bulk = is_new_bulk;
	if (!summary->style->unfolded && (list == LIST_IGNORED || list == LIST_IGNORED_EDITED))
		folding.is_bulk = is_ignored_bulk;
	if (list == LIST_IGNORED_EDITED)
		folding.room = MIN(room, (size_t)IGNORED_EDITS_MOST);
	fold_rows(&summary->leaves[list], &folding, out);
}

static size_t demand(struct summary *summary, enum list list, size_t most)
{
	AUTO(rows) struct rows rows = {0};

	if (list == LIST_NETWORK)
		return summary->network.count;
	if (list >= LIST_HISTORY)
		return list == LIST_HISTORY ? summary->history.count : summary->notices.count;
	fold(summary, list, most, &rows);
	return rows.count + (list <= LIST_CONFLICTS ? summary->refs[list].count : 0);
}

static void grant(struct summary *summary, enum list list, size_t share, size_t *left)
{
	for (; *left > 0 && summary->room[list] < share &&
	       summary->room[list] < summary->wanted[list];
	     --*left)
		summary->room[list]++;
}

/* Gives every list that has anything its first line. Gives the lines that are left after that. */
static size_t reserve_room(struct summary *summary, size_t height)
{
	size_t used = 0;
	bool has_changes = false;

	for (enum list list = 0; list < LIST_COUNT; list++) {
		bool is_changes = list >= LIST_EDITED && list <= LIST_ADDED;

		summary->wanted[list] = demand(summary, list, height);
		if (summary->wanted[list] == 0)
			continue;
		summary->room[list] = 1;
		used += is_changes && has_changes ? 1 : 2; /* with the heading */
		has_changes |= is_changes;
	}
	return height > used ? height - used : 0;
}

/* What needs a decision is served first, but never so that it leaves no word on the rest. */
static void share_room(struct summary *summary, size_t height)
{
	size_t left = reserve_room(summary, height);

	grant(summary, LIST_SENSITIVE, 1 + left / 2, &left);
	for (enum list list = 0; list < LIST_COUNT; list++)
		grant(summary, list, FAIR_SHARE, &left);
	grant(summary, LIST_SENSITIVE, height, &left);
	grant(summary, LIST_CONFLICTS, height, &left);
	for (size_t turn = FAIR_SHARE; turn <= height; turn++)
		for (enum list list = 0; list < LIST_COUNT; list++)
			grant(summary, list, list == LIST_EDITED ? 2 * turn : turn, &left);
	/* In a log, nothing that needs a decision is worth folding. */
	for (enum list list = 0; list < LIST_COUNT; list++)
		if (summary->style->unfolded || (summary->style->height == 0 &&
						 (list <= LIST_CONFLICTS || list == LIST_NOTICES)))
			summary->room[list] = SIZE_MAX;
}

static char folded_letter(enum section section, const struct row *row)
{
	if (row->tally.deleted == row->tally.files + row->tally.dirs)
		return 'D';
	if (row->kind == ROW_BUNCH)
		return 'A';
	if (section != SECTION_CHANGES)
		return ' ';
	return row->delta->old ? 'M' : 'A';
}

/* "dir/" stands for a whole directory, and a star after it for some of its entries. */
static void add_folded(struct summary *summary, enum section section, const struct row *row)
{
	struct grid_line *line = grid_add_text(&summary->out, GRID_ENTRY, TEXT_STYLE_PLAIN, "");
	AUTO(mem) char *path = text_copy_n(row->path, row->length);
	bool is_edits = section == SECTION_IGNORED && is_edit_in_ignored(summary, row->delta);
	bool whole = row->kind == ROW_DIR && !is_edits &&
		     (section == SECTION_IGNORED ? row->length >= row->delta->change->ignored_from
						 : dir_change(summary, row) != NULL);

	line->letter = folded_letter(is_edits ? SECTION_CHANGES : section, row);
	describe_path(&line->name, summary->changes, path);
	bytes_add_text(&line->name, whole ? "/" : "/*");
	tally_describe(&line->detail.facts, &row->tally);
	if (row->kind == ROW_BUNCH)
		bytes_printf(&line->detail.facts, " (%s)", row->delta->change->sensitive);
	if (section == SECTION_IGNORED && row->delta->change->is_in_cache)
		bytes_add_text(&line->detail.facts, " (by its own mark as a cache)");
}

static void add_row(struct summary *summary, enum section section, const struct row *row)
{
	if (row->kind != ROW_DELTA) {
		add_folded(summary, section, row);
		return;
	}
	if (row->content) {
		content_rows_add_line(&summary->out, summary->changes, row);
		return;
	}

	const struct change *change = row->delta->change;

	struct grid_line *line = grid_add_delta(&summary->out, summary->changes, row->delta);
	struct bytes *facts = &line->detail.facts;

	if (section == SECTION_CONFLICTS) {
		detail_cleanup(&line->detail);
		line->detail = (struct detail){0};
		bytes_add_text(facts, conflict_describe(change->conflict));
	} else if (section == SECTION_SENSITIVE) {
		bytes_add_text(facts, facts->size ? " (" : "(");
		escape_add(facts, change->sensitive, strlen(change->sensitive));
		bytes_add_text(facts, ")");
	}
}

/* Moves up to room lines to the output. */
static void move_lines(struct summary *summary, struct grid *lines, size_t room)
{
	for (size_t i = 0; i < lines->count && i < room; i++) {
		*ARRAY_PUSH(&summary->out) = lines->items[i];
		lines->items[i] = (struct grid_line){0};
	}
}

static void note_cut(struct bytes *heading, const struct grid *lines, size_t room)
{
	if (lines->count <= room)
		return;
	bytes_add_text(heading, " (");
	words_count(heading, lines->count - room, "more line");
	bytes_add_text(heading, " in status --all)");
}

static void add_section(struct summary *summary, enum section section, enum list first,
			enum list last)
{
	AUTO(rows) struct rows rows = {0};
	struct grid *refs = first <= LIST_CONFLICTS ? &summary->refs[first] : &(struct grid){0};
	size_t for_rows = summary->leaves[first].count > 0 && summary->room[first] > 0;
	size_t ref_room = MIN(refs->count, summary->room[first] - for_rows);

	for (enum list list = first; list <= last; list++)
		fold(summary, list, summary->room[list] - ref_room, &rows);
	rows_sort(&rows);
	if (rows.count + refs->count == 0)
		return;

	enum text_style style = section < SECTION_CHANGES ? TEXT_STYLE_WARNING : TEXT_STYLE_HEADER;

	note_cut(&grid_add_text(&summary->out, GRID_HEADING, style, section_titles[section])->name,
		 refs, ref_room);
	move_lines(summary, refs, ref_room);
	ARRAY_EACH(row, &rows)
		add_row(summary, section, row);
}

static void add_lines(struct summary *summary, const char *title, struct grid *lines, size_t room)
{
	if (lines->count == 0)
		return;
	note_cut(&grid_add_text(&summary->out, GRID_HEADING, TEXT_STYLE_HEADER, title)->name, lines,
		 room);
	move_lines(summary, lines, room);
}

static void describe_run(struct bytes *out, const struct session *session)
{
	const char *program = path_name(session->program ? session->program : "the command");

	if (session->checkpoint) {
		bytes_printf(out, "at checkpoint %s", session->checkpoint);
		return;
	}
	escape_add(out, program, strlen(program));
	if (session->state == SESSION_RUNNING || session->running) {
		bytes_add_text(out, " is still running");
	} else if (session->exit_status < 0) {
		bytes_add_text(out, session->was_forked_running
					    ? " was running when this fork was made"
					    : " was interrupted");
	} else if (session->limit) {
		bytes_add_text(out, " was ended at the ");
		escape_add(out, session->limit, strlen(session->limit));
		bytes_add_text(out, " limit after ");
		words_duration(out, session->ended - session->started);
	} else {
		bytes_printf(out, " exited %d after ", session->exit_status);
		words_duration(out, session->ended - session->started);
	}
	if (session_is_held(session))
		bytes_printf(out, "; %s", session_state_names[session->state]);
}

static void add_title(struct summary *summary)
{
	const struct session *session = summary->changes->session;
	AUTO(bytes) struct bytes place = {0}, run = {0};
	struct bytes *title =
		&grid_add_text(&summary->out, GRID_HEADING, TEXT_STYLE_PLAIN, "")->name;
	size_t width = summary->style->width ? summary->style->width : SIZE_MAX;

	describe_place(&place, summary->changes, session->layout.workspace);
	describe_run(&run, session);
	if (session->from) {
		bytes_add_text(&place, " from ");
		escape_add(&place, session->from, strlen(session->from));
	}
	bytes_printf(title, "session %s   ", session->name);

	size_t used = title->size + strlen("   ") + columns_width(run.data);

	columns_add_elided(title, place.data, width > used + FOLD_BULK ? width - used : FOLD_BULK);
	bytes_printf(title, "   %s", run.data);
	grid_add_text(&summary->out, GRID_HEADING, TEXT_STYLE_PLAIN, "");
}

static void summary_cleanup(struct summary *summary)
{
	for (enum list list = 0; list < LIST_HISTORY; list++)
		rows_cleanup(&summary->leaves[list]);
	for (enum list list = 0; list <= LIST_CONFLICTS; list++)
		grid_cleanup(&summary->refs[list]);
	grid_cleanup(&summary->history);
	grid_cleanup(&summary->network);
	grid_cleanup(&summary->notices);
	grid_cleanup(&summary->out);
	deltas_cleanup(&summary->deltas);
}

void summary_print(const struct selection *selection, const struct summary_style *style, FILE *out)
{
	AUTO(summary)
	struct summary summary = {
		.style = style, .changes = selection->changes, .selection = selection};
	size_t height = style->height ? style->height : LOG_HEIGHT;

	deltas_build(&summary.deltas, selection);
	ARRAY_EACH(delta, &summary.deltas)
		collect(&summary, delta);
	git_summary_describe(&summary.history, selection, &summary.deltas);
	git_summary_list_concerns(&summary.refs[LIST_CONFLICTS], &summary.refs[LIST_SENSITIVE],
				  selection);
	content_rows_collect(
		&(struct content_rows){&summary.leaves[LIST_ONLY_IN_GIT],
				       &summary.refs[LIST_SENSITIVE], &summary.history,
				       style->unfolded || style->named->paths.count > 0},
		selection);

	const char *history_title =
		summary.history.count > 0 ? section_titles[SECTION_GIT] : "Version control";

	git_summary_add_stores(&summary.history, selection);
	collect_network(&summary);
	collect_notices(&summary);
	add_title(&summary);
	share_room(&summary, height > summary.out.count ? height - summary.out.count : 1);
	if (selection_count(selection) == 0 && selection->named.paths.count == 0)
		grid_add_text(&summary.out, GRID_HEADING, TEXT_STYLE_PLAIN, "No changes");
	add_section(&summary, SECTION_SENSITIVE, LIST_SENSITIVE, LIST_SENSITIVE);
	add_section(&summary, SECTION_CONFLICTS, LIST_CONFLICTS, LIST_CONFLICTS);
	add_section(&summary, SECTION_CHANGES, LIST_EDITED, LIST_ADDED);
	add_lines(&summary, history_title, &summary.history, summary.room[LIST_HISTORY]);
	add_section(&summary, SECTION_ONLY_IN_GIT, LIST_ONLY_IN_GIT, LIST_ONLY_IN_GIT);
	add_section(&summary, SECTION_OUTSIDE, LIST_OUTSIDE, LIST_OUTSIDE);
	add_section(&summary, SECTION_IGNORED, LIST_IGNORED, LIST_IGNORED_EDITED);
	add_lines(&summary, "Network", &summary.network, summary.room[LIST_NETWORK]);
	add_lines(&summary, "Notices", &summary.notices, summary.room[LIST_NOTICES]);
	grid_print(&summary.out, out, style->width, style->color);
}

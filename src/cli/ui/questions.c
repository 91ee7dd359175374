#include "cli/ui/questions.h"

#include <string.h>

#include "base/escape.h"
#include "cli/ui/ask.h"
#include "cli/ui/say.h"
#include "git/repository.h"
#include "review/diff/emphasis.h"
#include "review/words.h"

enum {
	QUIT = 'q',
	INTERRUPTED = 0
};

struct questions {
	struct outline *outline;
	struct sheet_form form;
	bool color;
};

static bool ends_review(int key)
{
	return key == QUIT || key == INTERRUPTED;
}

static void remember(struct outline *outline)
{
	struct error err;

	if (outline_remember(outline, &err) < 0)
		notice_error(&err);
}

static int ask_hunks(const struct questions *questions, const struct topic *topic,
		     const struct sheet *sheet)
{
	int key = 'y';

	for (size_t hunk = 0; hunk < sheet->hunk_count && !ends_review(key); hunk++) {
		AUTO(mem)
		char *question = text_format("Take hunk %zu of %zu?  [y]es  [n]o  [q]uit ?",
					     hunk + 1, sheet->hunk_count);

		ARRAY_EACH(line, &sheet->page)
			if (line->hunk == (int)hunk)
				page_print_line(line, stderr, questions->color);
		key = ask_key(question, "ynq");
		if (!ends_review(key))
			sheet_take_hunk(sheet, questions->outline, topic, hunk, key == 'y');
	}
	return key;
}

/* "12: text" is on that line of the session's file, and any other text on the whole file. */
static void ask_note(struct outline *outline, const struct topic *topic, const struct sheet *sheet)
{
	AUTO(mem) char *typed = NULL;
	size_t room = 0;
	struct error err;
	char *rest;

	fputs("Note, as TEXT or LINE: TEXT\n> ", stderr);
	if (getline(&typed, &room, stdin) < 0)
		return;
	typed[strcspn(typed, "\r\n")] = '\0';

	unsigned long number = strtoul(typed, &rest, 10);
	bool has_number = rest > typed && *rest == ':' &&
			  number <= hunks_count_lines(&sheet->page.comparison.after);
	struct page_line line = {.new_number = (uint32_t)number};
	const char *start = has_number ? rest + 1 : typed;
	AUTO(mem) char *text = escape_text(start + strspn(start, " "));

	if (*text &&
	    sheet_add_note(sheet, outline, topic, has_number ? &line : NULL, text, &err) < 0)
		notice_error(&err);
}

static int ask_choice(const struct topic *topic, const struct sheet *sheet)
{
	bool is_group = outline_is_group(topic), is_file = topic->kind == TOPIC_FILE;
	const struct {
		bool is_offered;
		char key;
		const char *text;
	} answers[] = {{true, 'y', "[y]es"},
		       {true, 'n', "[n]o"},
		       {topic->split > 0, 's', "[s]ame as before"},
		       {is_group, 'e', "[e]ach"},
		       {sheet->hunk_count > 1, 'h', "[h]unks"},
		       {sheet->is_folded || sheet->is_since_read, 'v', "[v]iew all"},
		       {is_file, 't', "no[t]e"},
		       {true, 'a', "[a]ll the rest"},
		       {true, QUIT, "[q]uit"}};
	AUTO(bytes) struct bytes question = {0}, keys = {0};

	if (topic->taken < topic->leaves)
		fprintf(stderr, "So far %s left.\n",
			topic->taken + topic->split > 0 ? "partly" : "all");
	bytes_add_text(&question, is_group ? "Take these?" : "Take it?");
	for (size_t i = 0; i < LENGTH(answers); i++) {
		if (!answers[i].is_offered)
			continue;
		bytes_printf(&question, "  %s", answers[i].text);
		bytes_add(&keys, &answers[i].key, 1);
	}
	bytes_add_text(&question, " ?");
	return ask_key(question.data, keys.data);
}

static int ask_topic(const struct questions *questions, struct topic *topic,
		     const struct sheet_form *form)
{
	struct outline *outline = questions->outline;
	AUTO(sheet) struct sheet sheet = {0};
	struct error err;
	int key;

	sheet_build(&sheet, outline, topic, form);
	emphasis_add(&sheet.page);
	fputc('\n', stderr);
	page_print(&sheet.page, stderr, "", questions->color);
	if (topic->leaves == 0)
		return 'y';
	while ((key = ask_choice(topic, &sheet)) == 't')
		ask_note(outline, topic, &sheet);
	if (topic->kind == TOPIC_FILE && sheet_shows_all(&sheet) && !ends_review(key) &&
	    readings_add(&outline->readings, topic->delta, &sheet.page.comparison, &err) < 0)
		notice_error(&err);
	if (key == 'h')
		return ask_hunks(questions, topic, &sheet);
	if (key == 'y' || key == 'n' || key == 'a')
		outline_take(outline, topic, key != 'n');
	return key;
}

/* What the full screen starts with folded is one question here. */
static int ask_topics(const struct questions *questions)
{
	struct outline *outline = questions->outline;
	int key = 'y';

	for (size_t i = 0; i < outline->count && !ends_review(key);) {
		struct topic *topic = &outline->items[i];

		if (topic->open || topic->content || topic->is_hidden) {
			i = topic->is_hidden ? topic->end : i + 1;
			continue;
		}
		if (key == 'a') {
			outline_take(outline, topic, true);
		} else {
			key = ask_topic(questions, topic, &questions->form);
			if (key == 'v')
				key = ask_topic(
					questions, topic,
					&(struct sheet_form){USUAL_PAGE_FORM, .unfolds = true});
			remember(outline);
		}
		i = key == 'e' ? i + 1 : topic->end;
	}
	outline_recount(outline);
	remember(outline);
	return key;
}

static int ask_verdict(const struct outline *outline)
{
	AUTO(bytes) struct bytes total = {0}, question = {0}, keys = {0};
	struct topic counts = outline_total(outline);
	bool has_taken = counts.taken + counts.split > 0;
	bool has_branch = has_taken && repository_of_workspace(outline->changes->session);
	bool has_notes = notes_count_unsent(&outline->notes) > 0;

	outline_describe_total(&total, outline);
	fprintf(stderr, "\nTaking %s.\n", total.data);
	bytes_printf(&question, "%s%s%s[s]hell  [a]gain  [k]eep for later ?",
		     has_taken ? "[c]ommit  " : "", has_branch ? "[b]ranch  " : "",
		     has_notes ? "send [n]otes  " : "");
	bytes_printf(&keys, "%s%s%ssak", has_taken ? "c" : "", has_branch ? "b" : "",
		     has_notes ? "n" : "");
	return ask_key(question.data, keys.data);
}

static enum verdict converse(struct questions *questions, int key)
{
	while (key == 'a') {
		key = ask_topics(questions);
		if (!ends_review(key))
			key = ask_verdict(questions->outline);
		questions->form.since_read = outline_show_only_new(questions->outline, false);
	}
	if (key == 'b' || key == 'c')
		return key == 'c' ? VERDICT_COMMIT : VERDICT_BRANCH;
	if (key == 'n' || key == 's')
		return key == 's' ? VERDICT_SHELL : VERDICT_SEND;
	return key == INTERRUPTED ? VERDICT_INTERRUPTED : VERDICT_KEEP;
}

static bool has_readings(const struct outline *outline)
{
	ARRAY_EACH(topic, outline) {
		const struct reading *reading =
			topic->kind == TOPIC_FILE ? readings_of(&outline->readings, topic->delta)
						  : NULL;

		if (reading && (reading->is_read || reading->has_changed))
			return true;
	}
	return false;
}

enum verdict questions_ask_all(struct outline *outline, bool color)
{
	struct questions questions = {outline, {.page = USUAL_PAGE_FORM}, color};
	int key = has_readings(outline) ? ask_key("You have read some of this. Show  [o]nly what "
						  "is new  [a]ll  [q]uit ?",
						  "oaq")
					: 'a';

	if (key != 'o')
		return converse(&questions, key);
	questions.form.since_read = outline_show_only_new(outline, true);
	return converse(&questions, questions.form.since_read ? 'a' : ask_verdict(outline));
}

enum verdict questions_ask_verdict(struct outline *outline, bool color)
{
	return converse(&(struct questions){outline, {.page = USUAL_PAGE_FORM}, color},
			ask_verdict(outline));
}

bool questions_confirm_left(const struct selection *taken)
{
	const struct changes *changes = taken->changes;
	AUTO(selection) struct selection none = selection_new(changes, false);
	AUTO(choices) struct choices choices = {0};
	AUTO(outline) struct outline outline = {0};
	AUTO(bytes) struct bytes question = {0};
	struct error err;

	if (!outline_has_memory(changes))
		return true;
	choices_begin(&choices, changes);
	outline_build(&outline, changes, &choices);
	if (outline_recall(&outline, &none, &err) < 0)
		notice_error(&err);
	for (size_t item = 0; item < choices.count; item++)
		if (!taken->chosen[item])
			choices_set(&choices, item, true);
	outline_recount(&outline);

	struct topic total = outline_total(&outline);

	if (total.taken == total.leaves)
		return true;
	bytes_add_text(&question, "This also commits ");
	words_count(&question, total.leaves - total.taken, "change");
	bytes_add_text(&question, " that you left in the review.  [y]es  [b]ack ?");
	return ask_key(question.data, "yb") == 'y';
}

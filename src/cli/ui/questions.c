#include "cli/ui/questions.h"

#include "cli/ui/ask.h"
#include "git/repository.h"

enum {
	QUIT = 'q',
	INTERRUPTED = 0
};

static bool ends_review(int key)
{
	return key == QUIT || key == INTERRUPTED;
}

static int ask_hunks(struct outline *outline, const struct topic *topic, const struct page *page,
		     bool color)
{
	int key = 'y';

	for (size_t hunk = 0; hunk < page->hunk_count && !ends_review(key); hunk++) {
		AUTO(mem)
		char *question = text_format("Take hunk %zu of %zu?  [y]es  [n]o  [q]uit ?",
					     hunk + 1, page->hunk_count);

		ARRAY_EACH(line, page) {
			if (line->hunk != (int)hunk)
				continue;
			text_style_print(stderr, color, line->text_style, line->text);
			fputc('\n', stderr);
		}
		key = ask_key(question, "ynq");
		outline_take_hunk(outline, topic, hunk, page->hunk_count, key == 'y');
	}
	return key;
}

static int ask_topic(struct outline *outline, const struct topic *topic, bool color)
{
	AUTO(page) struct page page = {0};
	int key;

	outline_page(&page, outline, topic);
	fputc('\n', stderr);
	page_print(&page, stderr, "", color);
	if (topic->kind == TOPIC_NOTICES)
		return 'y';
	if (outline_is_group(topic))
		key = ask_key("Take these?  [y]es  [n]o  [e]ach  [a]ll the rest  [q]uit ?",
			      "yneaq");
	else if (page.hunk_count > 1)
		key = ask_key("Take it?  [y]es  [n]o  [h]unks  [a]ll the rest  [q]uit ?", "ynhaq");
	else
		key = ask_key("Take it?  [y]es  [n]o  [a]ll the rest  [q]uit ?", "ynaq");
	if (key == 'h')
		return ask_hunks(outline, topic, &page, color);
	if (key == 'y' || key == 'n' || key == 'a')
		outline_take(outline, topic, key != 'n');
	return key;
}

/* What the full screen starts with folded is one question here. */
static int ask_topics(struct outline *outline, bool color)
{
	int key = 'y';

	for (size_t i = 0; i < outline->count && !ends_review(key);) {
		const struct topic *topic = &outline->items[i];

		if (topic->open || topic->content) {
			i++;
			continue;
		}
		if (key == 'a')
			outline_take(outline, topic, true);
		else
			key = ask_topic(outline, topic, color);
		i = key == 'e' ? i + 1 : topic->end;
	}
	return key;
}

static int ask_verdict(const struct outline *outline)
{
	AUTO(bytes) struct bytes total = {0};
	struct topic counts = outline_total(outline);

	outline_describe_total(&total, outline);
	fprintf(stderr, "\nTaking %s.\n", total.data);
	if (counts.taken + counts.split == 0)
		return ask_key("[s]hell  [a]gain  [k]eep for later ?", "sak");
	if (repository_of_workspace(outline->changes->session))
		return ask_key("[c]ommit  [b]ranch  [s]hell  [a]gain  [k]eep for later ?", "cbsak");
	return ask_key("[c]ommit  [s]hell  [a]gain  [k]eep for later ?", "csak");
}

static enum verdict converse(struct outline *outline, bool color, int key)
{
	while (key == 'a') {
		key = ask_topics(outline, color);
		if (!ends_review(key))
			key = ask_verdict(outline);
	}
	if (key == 'b')
		return VERDICT_BRANCH;
	if (key == 'c' || key == 's')
		return key == 'c' ? VERDICT_COMMIT : VERDICT_SHELL;
	return key == INTERRUPTED ? VERDICT_INTERRUPTED : VERDICT_KEEP;
}

enum verdict questions_ask_all(struct outline *outline, bool color)
{
	return converse(outline, color, 'a');
}

enum verdict questions_ask_verdict(struct outline *outline, bool color)
{
	return converse(outline, color, ask_verdict(outline));
}

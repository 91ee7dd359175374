#include "checkpoint/rewinds.h"

#include <string.h>
#include <sys/param.h>

#include "base/advice.h"
#include "base/escape.h"
#include "checkpoint/record.h"

enum {
	NAMED_AT_MOST = 20,
	QUOTE_LIMIT = 200,
	NEWS_LIMIT = 8000 /* claude puts more than 10,000 characters of a hook's into a file */
};

int rewinds_load(struct rewinds *rewinds, const struct session *session, struct error *err)
{
	AUTO(table) struct table table = {0};
	int found = table_load(&table, session, REWINDS_FILE, REWINDS_FILE, err);

	if (found <= 0)
		return found;
	bytes_add_text(&rewinds->news, table_text(&table));
	while (table_has_more(&table))
		*ARRAY_PUSH(rewinds) = table_number(&table);
	return table.unsound ? session_damaged(session, REWINDS_FILE, err) : 0;
}

int rewinds_save(const struct rewinds *rewinds, const struct session *session, struct error *err)
{
	AUTO(bytes) struct bytes out = {0};
	const char *news = bytes_text(&rewinds->news);

	/* Of too many rewinds without a turn between them, the latest matter. */
	while (strlen(news) > NEWS_LIMIT && strchr(news, '\n'))
		news = strchr(news, '\n') + 1;
	table_begin(&out, REWINDS_FILE);
	table_put_text(&out, news);
	ARRAY_EACH(number, rewinds)
		table_put_number(&out, *number);
	/* A moment is synced as a whole before it takes a session's place. */
	return session->running ? table_save_unsynced(session, REWINDS_FILE, &out, err)
				: table_save(session, REWINDS_FILE, &out, err);
}

static int compare_numbers(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

bool rewinds_have(const struct rewinds *rewinds, uint64_t number)
{
	return rewinds->count > 0 &&
	       bsearch(&number, rewinds->items, rewinds->count, sizeof(number), compare_numbers);
}

/* Adds first and all later checkpoints. */
static int add_from(struct rewinds *rewinds, const struct session *session, uint64_t first,
		    struct error *err)
{
	uint64_t latest;

	if (checkpoint_find_latest(session, &latest, err) < 0)
		return -1;
	for (uint64_t number = MAX(first, 1); number <= latest; number++)
		*ARRAY_PUSH(rewinds) = number;
	return 0;
}

int rewinds_find_target(const struct session *session, uint64_t *number, struct error *err)
{
	AUTO(rewinds) struct rewinds rewinds = {0};
	AUTO(checkpoints) struct checkpoints all = {0};
	const struct checkpoint *found = NULL;
	bool has_turns = false;

	if (rewinds_load(&rewinds, session, err) < 0 || checkpoints_load(&all, session, err) < 0)
		return -1;
	ARRAY_EACH(checkpoint, &all)
		has_turns |= checkpoint->kind == CHECKPOINT_TURN;
	ARRAY_EACH(checkpoint, &all) {
		bool counts = has_turns ? checkpoint->kind == CHECKPOINT_TURN
					: checkpoint->kind != CHECKPOINT_REWIND;

		if (counts && !rewinds_have(&rewinds, checkpoint->number))
			found = checkpoint;
	}
	if (found) {
		*number = found->number;
		return 0;
	}

	AUTO(mem) char *start = text_format("%s@0", session->name);

	(void)error_set(err, "session %s has no %s", session->name,
			all.count ? "turn left to take back" : "checkpoint");
	return error_advise(err, "take back all of its work:", "rewind", start, NULL);
}

static void add_quoted(struct bytes *out, const char *text)
{
	size_t length = strnlen(text, QUOTE_LIMIT);

	while (length > 0 && (text[length] & 0xc0) == 0x80)
		length--;
	bytes_add_text(out, " \"");
	escape_add(out, text, length);
	bytes_add_text(out, text[length] ? "...\"" : "\"");
}

/* Lists the prompts of those checkpoints that are among these and not among the others. */
static int list_turns(struct bytes *out, const struct rewinds *these, const struct rewinds *others,
		      const struct session *session, struct error *err)
{
	size_t count = 0;

	ARRAY_EACH(number, these) {
		AUTO(checkpoint) struct checkpoint checkpoint = {0};

		if (rewinds_have(others, *number))
			continue;
		if (checkpoint_load(&checkpoint, session, *number, err) < 0 && err->code)
			return -1;
		if (checkpoint.kind == CHECKPOINT_TURN && count++ < NAMED_AT_MOST)
			add_quoted(out, checkpoint.label ? checkpoint.label : "");
	}
	if (count > NAMED_AT_MOST)
		bytes_printf(out, " and %zu later ones", count - NAMED_AT_MOST);
	return 0;
}

int rewinds_go_back(struct rewinds *after, const struct rewinds *before,
		    const struct session *moment, uint64_t number, struct error *err)
{
	AUTO(bytes) struct bytes gone = {0};
	AUTO(bytes) struct bytes back = {0};

	if (rewinds_load(after, moment, err) < 0 || add_from(after, moment, number, err) < 0 ||
	    list_turns(&gone, after, before, moment, err) < 0 ||
	    list_turns(&back, before, after, moment, err) < 0)
		return -1;
	bytes_truncate(&after->news, 0);
	bytes_add_text(&after->news, bytes_text(&before->news));
	bytes_add_text(&after->news,
		       "The user has put the files and git's state back to another point.");
	if (gone.size > 0)
		bytes_printf(&after->news,
			     " These turns were taken back, and their work is gone, with all that "
			     "their commands did:%s.",
			     gone.data);
	if (back.size > 0)
		bytes_printf(&after->news, " The work of these turns is there again:%s.",
			     back.data);
	bytes_add_text(&after->news, "\n");
	return 0;
}

int rewinds_tell_paths(struct rewinds *rewinds, const struct session *session, uint64_t number,
		       const struct strings *paths, struct error *err)
{
	AUTO(rewinds) struct rewinds since = {0};
	AUTO(bytes) struct bytes turns = {0};
	if (add_from(&since, session, number, err) < 0 ||
	    list_turns(&turns, &since, rewinds, session, err) < 0)
		return -1;
	bytes_add_text(&rewinds->news, "The user has put these paths back to an earlier state:");
	for (size_t i = 0; i < paths->count && i < NAMED_AT_MOST; i++)
		add_quoted(&rewinds->news, paths->items[i]);
	bytes_add_text(&rewinds->news, paths->count > NAMED_AT_MOST ? " and more." : ".");
	if (turns.size > 0)
		bytes_printf(&rewinds->news, " What these turns did there was taken back:%s.",
			     turns.data);
	bytes_add_text(&rewinds->news, "\n");
	return 0;
}

void rewinds_cleanup(struct rewinds *rewinds)
{
	free(rewinds->items);
	bytes_cleanup(&rewinds->news);
	*rewinds = (struct rewinds){0};
}

#include "git/refs/reftable_log.h"

#include <string.h>

#include "git/refs/plan.h"
#include "git/refs/reflog.h"
#include "git/repository.h"
#include "git/run.h"

/* Git writes one entry at a time, so only the latest are carried. */
enum {
	MOST_ENTRIES = 200
};

/* An entry is "REF@{SECONDS ZONE}", the id, the name, the address and the message, by tabs. */
#define LIST_OPTIONS                                                                               \
	"--walk-reflogs", "--date=raw", "--format=%gD%x09%H%x09%gn%x09%ge%x09%gs", "--stdin"

static const char list_script[] = "shift; git log \"$@\"";

enum entry_field {
	ENTRY_SELECTOR,
	ENTRY_ID,
	ENTRY_NAME,
	ENTRY_ADDRESS,
	ENTRY_MESSAGE,
	ENTRY_FIELDS
};

static void split_lines(struct bytes *text, struct strings *lines)
{
	size_t at = 0;

	for (const char *line; (line = bytes_next(text, &at, '\n'));)
		strings_add(lines, line);
}

static bool is_of(const char *entry, const char *ref)
{
	const char *rest = text_after(entry, ref);

	return rest && text_after(rest, "@{");
}

static bool has_message(const char *entry, const char *message)
{
	const char *tab = strrchr(entry, '\t');

	return tab && text_equal(tab + 1, message);
}

static char *id_of(const char *entry)
{
	const char *id = entry + strcspn(entry, "\t");

	id += *id == '\t';
	return text_copy_n(id, strcspn(id, "\t"));
}

/* Gives git's status. */
static int write_entry(const char *git_dir, const char *ref, const char *old, const char *entry,
		       struct error *err)
{
	AUTO(mem) char *copy = text_copy(entry);
	AUTO(strings) struct strings env = {0};
	char *fields[ENTRY_FIELDS], *rest = copy;

	for (enum entry_field field = 0; field < ENTRY_FIELDS; field++)
		if (!(fields[field] = strsep(&rest, "\t")))
			return 1;
	if (!git_is_object_id(fields[ENTRY_ID]))
		return 1;

	const char *date = fields[ENTRY_SELECTOR] + strlen(ref) + strlen("@{");
	AUTO(mem) char *none = text_format("%0*d", (int)strlen(fields[ENTRY_ID]), 0);

	strings_take(&env, text_format("GIT_COMMITTER_DATE=@%.*s", (int)strcspn(date, "}"), date));
	strings_take(&env, text_format("GIT_COMMITTER_NAME=%s", fields[ENTRY_NAME]));
	strings_take(&env, text_format("GIT_COMMITTER_EMAIL=%s", fields[ENTRY_ADDRESS]));
	return git_try(
		&(struct git_call){.git_dir = git_dir, .env = (const char *const *)env.items},
		GIT("reflog", "write", "--", ref, git_is_object_id(old) ? old : none,
		    fields[ENTRY_ID], fields[ENTRY_MESSAGE]),
		err);
}

/* Both lists have the newest entry first. */
struct log_lists {
	struct strings ours, theirs, known;
	size_t budget;
};

static void log_lists_cleanup(struct log_lists *lists)
{
	strings_cleanup(&lists->ours);
	strings_cleanup(&lists->theirs);
	strings_cleanup(&lists->known);
}

static int carry_ref(const char *git_dir, const char *ref, struct log_lists *lists,
		     const char *reason, struct error *err)
{
	AUTO(strings) struct strings news = {0};
	AUTO(mem) char *old = NULL;
	size_t marks = 0, written = 0;

	ARRAY_EACH(entry, &lists->theirs) {
		if (is_of(*entry, ref) && !old && has_message(*entry, reason))
			marks++;
		else if (is_of(*entry, ref) && !old)
			old = id_of(*entry);
	}
	ARRAY_EACH(entry, &lists->ours) {
		if (!is_of(*entry, ref) || has_message(*entry, REFLOG_FOLLOWED))
			continue;
		if (strings_search(&lists->known, *entry) || news.count == lists->budget)
			break;
		strings_add(&news, *entry);
	}
	lists->budget -= news.count;
	for (size_t i = news.count; i-- > 0; written++) {
		int status = write_entry(git_dir, ref, old, news.items[i], err);

		if (status != 0)
			return status < 0 ? -1 : 0;
		free(old);
		old = id_of(news.items[i]);
	}

	AUTO(mem) char *mark = text_format("%s@{%zu}", ref, written);

	for (; written > 0 && marks > 0; marks--)
		if (git_run(&(struct git_call){.git_dir = git_dir}, GIT("reflog", "delete", mark),
			    err) < 0)
			return -1;
	return 0;
}

int reftable_log_carry(const struct session *session, size_t index, const struct git_moves *moves,
		       const struct git_state *host, bool with_head, const char *reason,
		       struct error *err)
{
	const struct repository *repository = &session->repositories.items[index];
	const char *git_dir = repository_host_dir(repository);
	AUTO(log_lists) struct log_lists lists = {.budget = MOST_ENTRIES};
	AUTO(strings) struct strings refs = {0};
	AUTO(bytes) struct bytes input = {0};
	AUTO(bytes) struct bytes ours = {0};
	AUTO(bytes) struct bytes theirs = {0};
	struct view_call listing = {.view = VIEW_SESSION,
				    .script = list_script,
				    .args = (const char *const[]){LIST_OPTIONS, NULL},
				    .input = &input,
				    .out = &ours};

	if (with_head && host->checkout.tip)
		strings_add(&refs, "HEAD");
	ARRAY_EACH(move, moves)
		if (text_after(move->name, "refs/heads/") &&
		    move->new &&ref_move_is_made(move, host) && refs.count < MOST_ENTRIES)
			strings_add(&refs, move->name);
	if (refs.count == 0)
		return 0;
	ARRAY_EACH(ref, &refs)
		bytes_printf(&input, "%s\n", *ref);
	if (view_run(session, repository, &listing, err) < 0 ||
	    git_run(&(struct git_call){.git_dir = git_dir, .input = &input, .out = &theirs},
		    GIT("log", LIST_OPTIONS), err) < 0)
		return -1;
	split_lines(&ours, &lists.ours);
	split_lines(&theirs, &lists.theirs);
	strings_add_all(&lists.known, (const char *const *)lists.theirs.items);
	strings_sort(&lists.known);
	ARRAY_EACH(ref, &refs)
		if (carry_ref(git_dir, *ref, &lists, reason, err) < 0)
			return -1;
	return 0;
}

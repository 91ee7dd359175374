/* The rule of what goes together, as a commit and a discard of some paths follow it. */
#include <string.h>

#include "base/path.h"
#include "changes/internal.h"
#include "changes/renames/renames.h"
#include "commit/commit.h"
#include "unit.h"

/*
 * A change is "PATH:" and two letters, for the host's side and the session's: - nothing, d a
 * directory, f a file, m the one file that was moved. A third may follow: s sensitive, c in
 * conflict, u part of the unit "db". The changes are in tree order.
 *
 * The outcome has a letter for each change: W written, Y yields to the host, X discarded, - left.
 */
static const struct {
	const char *changes, *named, *committed, *discarded;
} rows[] = {
	{"a:ff b:ff", "a", "W-", "X-"},
	{"d:-d d/a:-f d/b:-f", "d/a", "WW-", "-X-"},
	{"d:-d d/a:-f d/b:-f", "d", "WWW", "XXX"},
	{"d:d- d/a:f- d/b:f-", "d/a", "-W-", "-X-"},
	{"d:fd d/a:-f", "d/a", "WW", "-X"},
	/* A rename's deletion goes only with its new name. */
	{"new:-m old:m-", "old", "WW", "-X"},
	{"new:-m old:m-", "new", "W-", "XX"},
	{"d:-d d/new:-m old:m-", "old", "WWW", "--X"},
	{"new:-ms old:m- other:ff", "", "--W", "XXX"},
	{"new:fmc old:m- other:ff", "", "YYW", "XXX"},
	/* It never brings along the overwriting of a file that was not named. */
	{"new:fm old:m-", "old", "--", "-X"},
	{"d:fd d/new:-m old:m-", "old", "---", "--X"},
	/* A directory stays for what stays in it. */
	{"d:d- d/a:f-c d/b:f-", "", "YYW", "XXX"},
	{"d:d- d/a:f-s d/b:f-", "", "--W", "XXX"},
	{"d:-d d/a:-fs other:ff", "", "--W", "XXX"},
	/* A unit is written whole, or stays whole. */
	{"db:ffu db-wal:-fu other:ff", "db", "WW-", "XX-"},
	{"db:ffuc db-wal:-fu other:ff", "", "--W", "XXX"},
};

/* Each is too large to be read, so a rename is known by size and mtime, and no file need exist. */
static struct entry entry_for(char letter, size_t serial)
{
	if (letter == '-')
		return (struct entry){0};
	if (letter == 'd')
		return (struct entry){.mode = S_IFDIR | 0755};
	return (struct entry){.mode = S_IFREG | 0644,
			      .size = RENAME_SIZE_LIMIT + 1 + (letter == 'm' ? 0 : serial)};
}

static void add_change(struct changes *changes, const char *word)
{
	const char *sides = strchr(word, ':') + 1;
	struct change *change = ARRAY_PUSH(changes);

	*change = (struct change){.path = text_format("/w/%.*s", (int)(sides - 1 - word), word),
				  .host = entry_for(sides[0], 2 * changes->count),
				  .upper = entry_for(sides[1], 2 * changes->count + 1),
				  .repository = -1};
	change->kind =
		entry_same_type(&change->host, &change->upper) ? CHANGE_MODIFIED : CHANGE_TYPE;
	if (sides[0] == '-')
		change->kind = CHANGE_ADDED;
	if (sides[1] == '-')
		change->kind = CHANGE_DELETED;
	if (strchr(sides + 2, 's'))
		change->sensitive = "it runs";
	if (strchr(sides + 2, 'c'))
		change->conflict = CONFLICT_EDITED;
	if (strchr(sides + 2, 'u')) {
		change->unit_kind = 1;
		change->unit_length = strlen("/w/db");
	}
}

static void check_row(const struct changes *changes, size_t row)
{
	const struct commit_request request = {.on_conflict = RESOLVE_HOST, .skip_sensitive = true};
	AUTO(selection) struct selection selection = selection_new(changes, false);
	AUTO(commit_plan) struct commit_plan plan = {0};
	AUTO(strings) struct strings paths = {0};
	AUTO(bytes) struct bytes committed = {0};
	AUTO(bytes) struct bytes discarded = {0};
	struct error err;

	strings_take(&paths, path_join("/w", rows[row].named));
	assert_null(selection_try_paths(&selection, &paths));
	assert_int_equal(commit_plan(&plan, &selection, &request, &err), 0);
	ARRAY_EACH(change, changes)
		bytes_add(&committed, &"-WY"[commit_plan_fate(&plan, change)], 1);
	selection_add_old_names(&selection);
	ARRAY_EACH(change, changes)
		bytes_add_text(&discarded, selection_has(&selection, change) ? "X" : "-");
	if (!text_equal(committed.data, rows[row].committed) ||
	    !text_equal(discarded.data, rows[row].discarded))
		fail_msg("%s, naming '%s': %s and %s", rows[row].changes, rows[row].named,
			 committed.data, discarded.data);
}

TEST(each_row_gets_its_outcome)
{
	struct session session = {.layout.workspace = "/w"};
	int root = 0; /* it only has to be there */
	struct changes_state walked = {.roots = {&root, &root}};

	for (size_t row = 0; row < LENGTH(rows); row++) {
		AUTO(changes) struct changes changes = {.session = &session, .state = &walked};
		AUTO(mem) char *words = text_copy(rows[row].changes);

		for (char *rest = words; rest;)
			add_change(&changes, strsep(&rest, " "));
		check_row(&changes, row);
		changes.state = NULL;
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(each_row_gets_its_outcome)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

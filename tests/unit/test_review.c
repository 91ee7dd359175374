/* The pure logic of src/review: hunks, folding, numbers and columns. */
#include <string.h>

#include "base/path.h"
#include "changes/changes.h"
#include "review/columns.h"
#include "review/diff/edits.h"
#include "review/summary/fold.h"
#include "review/words.h"
#include "unit.h"

enum {
	ROUNDS = 300,
	PLACES = 6,
	LINES_BETWEEN = 8,
	RANDOM_LINES = 40
};

/* The same sequence on every machine. */
static unsigned next_below(unsigned limit)
{
	static uint32_t state = 1;

	state = state * 1664525 + 1013904223;
	return (state >> 16) % limit;
}

/* Places that lie too far apart to share a hunk. Each has old[i] or new[i] lines of its own. */
static void build_text(struct bytes *text, const unsigned *old, const unsigned *new,
		       const bool *is_new, bool final_newline)
{
	for (int place = 0; place < PLACES; place++) {
		for (int i = 0; place > 0 && i < LINES_BETWEEN; i++)
			bytes_printf(text, "same %d %d\n", place, i);
		for (unsigned i = 0; i < (is_new[place] ? new : old)[place]; i++)
			bytes_printf(text, "%s %d %u\n", is_new[place] ? "new" : "old", place, i);
	}
	bytes_truncate(text, text->size - !final_newline);
}

TEST(any_choice_of_hunks_gives_the_text_with_just_those_edits)
{
	for (int round = 0; round < ROUNDS; round++) {
		AUTO(bytes) struct bytes before = {0}, after = {0}, wanted = {0}, made = {0};
		AUTO(edits) struct edits edits = {0};
		unsigned old[PLACES], new[PLACES];
		bool none[PLACES] = {0}, all[PLACES], taken[PLACES];
		bool old_end = next_below(2), new_end = next_below(2);
		struct error err;

		for (int i = 0; i < PLACES; i++) {
			old[i] = next_below(3);
			new[i] = old[i] ? next_below(3) : 1;
			all[i] = true;
			taken[i] = next_below(2);
		}
		build_text(&before, old, new, none, old_end);
		build_text(&after, old, new, all, new_end);
		build_text(&wanted, old, new, taken, taken[PLACES - 1] ? new_end : old_end);
		assert_int_equal(edits_find(&edits, &before, &after, &err), 0);
		assert_int_equal(edits.count, PLACES);
		edits_apply(&edits, &before, &after, taken, &made);
		assert_string_equal(made.data, wanted.data);
	}
}

static void add_random_lines(struct bytes *text, unsigned count)
{
	static const char *const lines[] = {"{\n", "}\n", "  }\n", "\n",
					    " \n", "a\n", "  a\n", "b\n"};

	while (count-- > 0)
		bytes_add_text(text, lines[next_below(LENGTH(lines))]);
}

static char *without_spaces(const struct bytes *text)
{
	struct bytes rest = {0};

	for (const char *at = bytes_text(text); *at; at++)
		bytes_add(&rest, at, *at != ' ');
	return rest.data ? rest.data : text_copy("");
}

static void assert_same_but_for_spaces(const struct bytes *a, const struct bytes *b)
{
	AUTO(mem) char *left = without_spaces(a);
	AUTO(mem) char *right = without_spaces(b);

	assert_string_equal(left, right);
}

/* So few kinds of line make the two differences pair them in other ways. */
TEST(hunks_that_ignore_space_stand_for_every_edit_of_more_than_space)
{
	for (int round = 0; round < ROUNDS; round++) {
		AUTO(bytes) struct bytes before = {0}, after = {0}, with_hunks = {0}, without = {0};
		AUTO(hunks) struct hunks hunks = {0};
		AUTO(edits) struct edits exact = {0}, shown = {0};
		struct hunk_rules rules = {next_below(4), .ignores_space = true};
		struct edit_range ranges[RANDOM_LINES + 1];
		bool in_hunk[RANDOM_LINES + 1] = {0}, outside[RANDOM_LINES + 1];
		struct error err;

		add_random_lines(&before, next_below(RANDOM_LINES));
		add_random_lines(&after, next_below(RANDOM_LINES));
		assert_int_equal(edits_find(&exact, &before, &after, &err), 0);
		assert_int_equal(hunks_find(&hunks, &before, &after, rules, &err), 0);
		edits_of_hunks(&shown, &hunks);
		edits_match(&exact, &shown, hunks_count_lines(&before), ranges);
		for (size_t hunk = 0; hunk < hunks.count; hunk++)
			for (size_t i = ranges[hunk].first; i < ranges[hunk].end; i++)
				in_hunk[i] = true;
		for (size_t i = 0; i < exact.count; i++)
			outside[i] = !in_hunk[i];
		edits_apply(&exact, &before, &after, in_hunk, &with_hunks);
		edits_apply(&exact, &before, &after, outside, &without);
		assert_same_but_for_spaces(&with_hunks, &after);
		assert_same_but_for_spaces(&without, &before);
	}
}

static char *random_path(unsigned number)
{
	static const char *const names[] = {"a", "a.b", "ab", ".c"};
	struct bytes path = {0};

	for (unsigned depth = next_below(4); depth > 0; depth--)
		bytes_printf(&path, "/%s", names[next_below(LENGTH(names))]);
	bytes_printf(&path, "/%s%u", names[next_below(LENGTH(names))], number);
	return path.data;
}

static size_t count_below(const struct strings *paths, const struct row *row)
{
	AUTO(mem) char *dir = text_copy_n(row->path, row->length);
	size_t count = 0;

	ARRAY_EACH(path, paths)
		count += path_below(*path, dir) != NULL;
	return count;
}

TEST(folding_fills_its_room_and_counts_every_path_once)
{
	for (int round = 0; round < ROUNDS; round++) {
		AUTO(strings) struct strings paths = {0};
		AUTO(rows) struct rows leaves = {0}, rows = {0};
		struct folding folding = {.room = 1 + next_below(30)};
		size_t counted = 0;

		for (unsigned left = 1 + next_below(200); left > 0; left--)
			strings_take(&paths, random_path(left));
		ARRAY_EACH(path, &paths)
			*ARRAY_PUSH(&leaves) = (struct row){
				.path = *path, .length = strlen(*path), .tally.files = 1};
		fold_rows(&leaves, &folding, &rows);
		assert_int_equal(rows.count,
				 paths.count < folding.room ? paths.count : folding.room);
		ARRAY_EACH(row, &rows) {
			counted += row->tally.files;
			if (row->kind != ROW_REST)
				assert_int_equal(row->tally.files, count_below(&paths, row));
		}
		assert_int_equal(counted, paths.count);
	}
}

static char *worded(void (*add)(struct bytes *, uint64_t), uint64_t number)
{
	struct bytes out = {0};

	add(&out, number);
	return out.data;
}

TEST(numbers_and_sizes_round_at_their_edges)
{
	assert_gives(worded(words_number, 999), "999");
	assert_gives(worded(words_number, 1000005), "1,000,005");
	assert_gives(worded(words_number, UINT64_MAX), "18,446,744,073,709,551,615");
	assert_gives(worded(words_size, 999), "999 B");
	assert_gives(worded(words_size, 9960), "10 kB");
	assert_gives(worded(words_size, 999600), "1.0 MB");
	assert_gives(worded(words_size, UINT64_MAX), "18 EB");
}

TEST(eliding_keeps_to_the_width_with_wide_characters_too)
{
	const char *text = "語語語語語語語語/é/語語語語語語語語.c";

	assert_int_equal(columns_width(text), 37);
	for (size_t width = 0; width <= 37; width++) {
		AUTO(bytes) struct bytes out = {0};

		columns_add_elided(&out, text, width);
		assert_true(columns_width(out.data) <= width);
		assert_true(columns_width(out.data) + 2 >= width);
	}
}

TEST(every_conflict_has_its_words)
{
	for (enum conflict conflict = 0; conflict < CONFLICT_COUNT; conflict++) {
		assert_non_null(conflict_name(conflict));
		assert_non_null(conflict_describe(conflict));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_choice_of_hunks_gives_the_text_with_just_those_edits),
		cmocka_unit_test(hunks_that_ignore_space_stand_for_every_edit_of_more_than_space),
		cmocka_unit_test(folding_fills_its_room_and_counts_every_path_once),
		cmocka_unit_test(numbers_and_sizes_round_at_their_edges),
		cmocka_unit_test(every_conflict_has_its_words),
		cmocka_unit_test(eliding_keeps_to_the_width_with_wide_characters_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The parts of src/base that touch no file: strings, paths, escaping, errors and hashes. */
#include <string.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/hash.h"
#include "base/path.h"
#include "unit.h"

TEST(fields_keep_empty_ones_and_need_no_last_separator)
{
	AUTO(bytes) struct bytes list = {0};
	size_t offset = 0;

	bytes_add_text(&list, "one::three");
	assert_string_equal(bytes_next(&list, &offset, ':'), "one");
	assert_string_equal(bytes_next(&list, &offset, ':'), "");
	assert_string_equal(bytes_next(&list, &offset, ':'), "three");
	assert_null(bytes_next(&list, &offset, ':'));
}

TEST(bytes_are_compared_beyond_a_nul)
{
	AUTO(bytes) struct bytes a = {0};
	AUTO(bytes) struct bytes b = {0};

	assert_true(bytes_equal(&a, &b));
	bytes_add(&a, "x\0y", 3);
	bytes_add(&b, "x\0z", 3);
	assert_false(bytes_equal(&a, &b));
}

TEST(a_list_serves_as_an_argv_at_every_length)
{
	AUTO(strings) struct strings list = {0};

	assert_false(strings_search(&list, "7"));
	for (int i = 0; i < 100; i++) {
		strings_take(&list, text_format("%d", i));
		assert_null(list.items[list.count]);
	}
	strings_sort(&list);
	assert_true(strings_search(&list, "7"));
	assert_false(strings_search(&list, "100"));
}

TEST(below_goes_by_whole_components)
{
	assert_string_equal(path_below("/a/b/c", "/a"), "b/c");
	assert_string_equal(path_below("/a", "/a"), "");
	assert_string_equal(path_below("/a", "/"), "a");
	assert_string_equal(path_below("a/b", ""), "a/b");
	assert_null(path_below("/ab", "/a"));
	assert_null(path_below("/a", "/a/b"));
}

TEST(paths_join_and_split_at_the_root_too)
{
	assert_gives(path_join("/", "a"), "/a");
	assert_gives(path_join("", "a"), "a");
	assert_gives(path_join("a", ""), "a");
	assert_gives(path_parent("/a"), "/");
	assert_gives(path_parent("a"), "");
	assert_gives(path_parent("a/b/c"), "a/b");
}

TEST(absolute_paths_never_climb_above_the_root)
{
	assert_gives(path_absolute("/a/b", "../c//./d/"), "/a/c/d");
	assert_gives(path_absolute("/a", "../../.."), "/");
	assert_gives(path_absolute("/a", "/../x"), "/x");
	assert_gives(path_absolute("/a", "..."), "/a/...");
}

TEST(in_tree_order_entries_follow_their_directory)
{
	const char *const sorted[] = {"a", "a/b", "a/\xff", "a\x01", "a b", "a.c", "a0", "\xff"};

	for (size_t i = 0; i < LENGTH(sorted); i++) {
		assert_int_equal(path_compare(sorted[i], sorted[i]), 0);
		for (size_t later = i + 1; later < LENGTH(sorted); later++) {
			assert_true(path_compare(sorted[i], sorted[later]) < 0);
			assert_true(path_compare(sorted[later], sorted[i]) > 0);
		}
	}
}

TEST(a_table_gives_the_same_covering_path_as_a_search_of_all)
{
	/* In tree order. Each subset of them is a table. */
	static const char *const all[] = {"/",	  "/a",	  "/a/b",   "/a/b/c", "/a/b-c",
					  "/a/d", "/a-b", "/a-b/c", "/ab",    "/b/c/d"};
	static const char *const asked[] = {"/",      "/a",   "/a/b/c/d", "/a/b/d", "/a/c", "/a/e",
					    "/a-b/d", "/a-c", "/ab/c",	  "/b/c",   "/c",   "a"};

	for (unsigned subset = 0; subset < 1U << LENGTH(all); subset++) {
		const char *paths[LENGTH(all)];
		struct path_table table = {paths, 0, sizeof(*paths)};

		for (size_t i = 0; i < LENGTH(all); i++)
			if (subset & 1U << i)
				paths[table.count++] = all[i];
		for (size_t i = 0; i < LENGTH(asked); i++) {
			ptrdiff_t expected = (ptrdiff_t)table.count - 1;

			while (expected >= 0 && !path_below(asked[i], paths[expected]))
				expected--;
			assert_int_equal(path_table_covering(table, asked[i]), expected);
		}
	}
}

TEST(malformed_utf8_is_refused)
{
	const char *const overlong = "\xc0\xaf", *const surrogate = "\xed\xa0\x80";

	assert_true(utf8_is_valid("caf\xc3\xa9 \xf0\x9f\x99\x82"));
	assert_false(utf8_is_valid(overlong));
	assert_false(utf8_is_valid(surrogate));
	assert_false(utf8_is_valid("\xf4\x90\x80\x80"));
	assert_false(utf8_is_valid("\xe2\x82"));
	assert_false(utf8_is_valid("\x80"));
}

TEST(nothing_that_steers_a_terminal_is_left_unescaped)
{
	const char right_to_left[] = {'\xe2', '\x80', '\xae', 0};

	assert_gives(escape_text("a\n\t\r\x1b[2J\x7f"), "a\\n\\t\\r\\x1b[2J\\x7f");
	assert_gives(escape_text("\xc2\x9b"), "\\u{009B}");
	assert_gives(escape_text(right_to_left), "\\u{202E}");
	assert_gives(escape_text("\x9b\xff"), "\\x9b\\xff");
	assert_gives(escape_text("caf\xc3\xa9"), "caf\xc3\xa9");
	assert_gives(escape_text(""), "");
}

TEST(shell_words_are_quoted_only_where_needed)
{
	assert_gives(escape_shell("src/a-b.c"), "src/a-b.c");
	assert_gives(escape_shell(""), "''");
	assert_gives(escape_shell("it's $x"), "'it'\\''s $x'");
}

TEST(a_long_message_keeps_its_cause)
{
	AUTO(mem) char *path = text_format("%09000d", 0);
	struct error err;

	errno = ENOSPC;
	assert_int_equal(error_errno(&err, "cannot write %s", path), -1);
	assert_non_null(text_after(err.message, "cannot write 000"));
	assert_true(text_ends_with(err.message, strerror(ENOSPC)));
	assert_int_equal(err.code, ENOSPC);
}

TEST(a_name_cannot_add_a_line_to_a_hint)
{
	struct error err;

	assert_int_equal(error_refuse(&err, "no"), -1);
	error_add_hint(&err, "see %s", "a\nb");
	assert_string_equal(err.hint, "see a?b\n");
	assert_int_equal(err.status, 123);
}

TEST(the_hash_is_sha256)
{
	char text[HASH_TEXT_SIZE];

	hash_text("abc", 3, text);
	assert_string_equal(text,
			    "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_keep_empty_ones_and_need_no_last_separator),
		cmocka_unit_test(bytes_are_compared_beyond_a_nul),
		cmocka_unit_test(a_list_serves_as_an_argv_at_every_length),
		cmocka_unit_test(below_goes_by_whole_components),
		cmocka_unit_test(paths_join_and_split_at_the_root_too),
		cmocka_unit_test(absolute_paths_never_climb_above_the_root),
		cmocka_unit_test(in_tree_order_entries_follow_their_directory),
		cmocka_unit_test(a_table_gives_the_same_covering_path_as_a_search_of_all),
		cmocka_unit_test(malformed_utf8_is_refused),
		cmocka_unit_test(nothing_that_steers_a_terminal_is_left_unescaped),
		cmocka_unit_test(shell_words_are_quoted_only_where_needed),
		cmocka_unit_test(a_long_message_keeps_its_cause),
		cmocka_unit_test(a_name_cannot_add_a_line_to_a_hint),
		cmocka_unit_test(the_hash_is_sha256),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

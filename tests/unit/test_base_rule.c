/* The rule of the baseline: when does the host still have a base? */
#include "baseline/base.h"
#include "unit.h"

#define FILE_AT(number, bytes, written, changed)                                                   \
	{                                                                                          \
		.mode = S_IFREG | 0644, .inode = (number), .size = (bytes), .mtime = (written),    \
		.ctime = (changed)                                                                 \
	}
#define THE_FILE FILE_AT(7, 100, 10, 10)
#define DIR_AT(number, born, changed)                                                              \
	{                                                                                          \
		.mode = S_IFDIR | 0755, .inode = (number), .btime = (born), .ctime = (changed)     \
	}
#define THE_DIR DIR_AT(7, 10, 10)

static const struct {
	const char *story;
	struct base base;
	struct entry host;
	enum base_verdict verdict;
} rows[] = {
	{"still absent", {0}, {0}, BASE_HOLDS},
	{"created", {0}, THE_FILE, BASE_IS_LOST},
	{"untouched", {.entry = THE_FILE}, THE_FILE, BASE_HOLDS},
	{"deleted", {.entry = THE_FILE, .has_hash = true}, {0}, BASE_IS_LOST},
	{"now a directory", {.entry = THE_FILE, .has_hash = true}, THE_DIR, BASE_IS_LOST},
	{"grown", {.entry = THE_FILE, .has_hash = true}, FILE_AT(7, 101, 20, 20), BASE_IS_LOST},
	{"made executable",
	 {.entry = THE_FILE, .has_hash = true},
	 {.mode = S_IFREG | 0755, .inode = 7, .size = 100, .mtime = 10, .ctime = 20},
	 BASE_IS_LOST},
	{"touched, without a hash", {.entry = THE_FILE}, FILE_AT(7, 100, 20, 20), BASE_IS_LOST},
	{"touched",
	 {.entry = THE_FILE, .has_hash = true},
	 FILE_AT(7, 100, 20, 20),
	 BASE_HOLDS_IF_SAME_HASH},
	{"written anew by git",
	 {.entry = THE_FILE, .has_hash = true},
	 FILE_AT(8, 100, 20, 20),
	 BASE_HOLDS_IF_SAME_HASH},
	{"edited, and its mtime put back",
	 {.entry = THE_FILE},
	 FILE_AT(7, 100, 10, 20),
	 BASE_IS_LOST},
	{"edited after the clock stepped back",
	 {.entry = THE_FILE, .has_hash = true},
	 FILE_AT(7, 100, 5, 5),
	 BASE_HOLDS_IF_SAME_HASH},
	{"seen within the tick of a write",
	 {.entry = THE_FILE, .has_hash = true, .is_racy = true},
	 THE_FILE,
	 BASE_HOLDS_IF_SAME_HASH},
	{"the same, without a hash", {.entry = THE_FILE, .is_racy = true}, THE_FILE, BASE_IS_LOST},
	{"unknown",
	 {.entry = THE_FILE, .has_hash = true, .is_unknown = true},
	 THE_FILE,
	 BASE_IS_LOST},
	{"unknown, and deleted", {.entry = THE_FILE, .is_unknown = true}, {0}, BASE_IS_LOST},
	{"a directory with new entries", {.entry = THE_DIR}, DIR_AT(7, 10, 20), BASE_HOLDS},
	{"another directory",
	 {.entry = THE_DIR, .has_hash = true},
	 DIR_AT(8, 10, 10),
	 BASE_IS_LOST},
	{"another directory with its inode", {.entry = THE_DIR}, DIR_AT(7, 20, 20), BASE_IS_LOST},
	{"an unknown directory", {.entry = THE_DIR, .is_unknown = true}, THE_DIR, BASE_IS_LOST},
};

TEST(each_row_gets_its_verdict)
{
	for (size_t i = 0; i < LENGTH(rows); i++)
		if (base_judge(&rows[i].base, &rows[i].host) != rows[i].verdict)
			fail_msg("%s: verdict %d", rows[i].story,
				 base_judge(&rows[i].base, &rows[i].host));
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(each_row_gets_its_verdict)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "unit.h"

#include <string.h>

#include "sandbox/tty/modes.h"

/* One byte at a time, since a read may end anywhere. */
static char *undo_after(const char *output)
{
	AUTO(bytes) struct bytes undo = {0};
	struct modes modes = {0};

	for (; *output; output++)
		modes_watch(&modes, output, 1);
	modes_undo(&modes, &undo);
	return text_copy(bytes_text(&undo));
}

TEST(a_program_that_cleans_up_gets_nothing_added)
{
	assert_gives(undo_after("plain\r\n\033[1;31mred\033[0m\033]0;title\a\033[2J"), "");
	assert_gives(undo_after("\033[?1049h\033[?25l\033[>1u\033[<u\033[?25h\033[?1049l"), "");
	assert_gives(undo_after("\033[?1000h\033[31m\033c"), "");
}

TEST(modes_left_on_are_switched_off)
{
	assert_gives(undo_after("\033[?1000;1006h\033[?25l"), "\033[?25h\033[?1000l\033[?1006l");
	assert_gives(undo_after("\033[38;5;0m\033="), "\033[0m\033>");
	assert_gives(undo_after("\033[>4;2m"), "\033[>4m");
}

TEST(each_screen_has_its_own_keyboard_stack)
{
	assert_gives(undo_after("\033[>1u\033[?1049h\033[>1u\033[>3u"),
		     "\033[<2u\033[?1049l\033[<1u");
	assert_gives(undo_after("\033[<5u\033[u\033[?u"), "");
}

TEST(an_unfinished_sequence_is_cancelled)
{
	assert_gives(undo_after("\033]0;half a title"), "\030\033\\");
}

TEST(an_endless_sequence_does_no_harm)
{
	char output[1000] = "\033[?";

	memset(output + 3, '9', sizeof(output) - 5);
	output[sizeof(output) - 2] = 'h';
	assert_gives(undo_after(output), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_program_that_cleans_up_gets_nothing_added),
		cmocka_unit_test(modes_left_on_are_switched_off),
		cmocka_unit_test(each_screen_has_its_own_keyboard_stack),
		cmocka_unit_test(an_unfinished_sequence_is_cancelled),
		cmocka_unit_test(an_endless_sequence_does_no_harm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "unit.h"

#include <string.h>

#include "config/conf.h"
#include "config/envfile.h"

/* The variables as "NAME=VALUE;", or the error. */
static char *parsed_n(const char *text, size_t size)
{
	AUTO(setting_list) struct setting_list list = {0};
	AUTO(bytes) struct bytes out = {0};
	struct error err;

	if (envfile_parse("f", text, size, &list, &err) < 0)
		return text_copy(err.message);
	ARRAY_EACH(item, &list)
		bytes_printf(&out, "%s;", item->value);
	return text_copy(bytes_text(&out));
}

static char *parsed(const char *text)
{
	return parsed_n(text, strlen(text));
}

TEST(an_env_file_reads_the_same_however_it_was_saved)
{
	const char *const forms[] = {
		"A=k-1\nB=Zo\u00eb T\n",
		"\ufeffA=k-1\r\n\r\nB=Zo\u00eb T",
		"# why\rA=k-1 # why\r \t\rB=Zo\u00eb T  \r\n\n\n",
		"export A='k-1'\n\texport  B = \"Zo\u00eb T\" # why\n",
		"\u00a0export\u00a0A\u00a0=\u00a0k-1\u00a0# why\n\ufeffB=Zo\u00eb T\u00a0\n",
	};

	for (size_t i = 0; i < LENGTH(forms); i++)
		assert_gives(parsed(forms[i]), "A=k-1;B=Zo\u00eb T;");
	assert_gives(parsed(""), "");
}

TEST(a_value_keeps_what_a_password_may_hold)
{
	assert_gives(parsed("A=#a;b=\"c'\\d$1$\nB=\nC= # none\nexport=1\nlower=\u00a0a\u00a0b"),
		     "A=#a;b=\"c'\\d$1$;B=;C=;export=1;lower=a\u00a0b;");
	assert_gives(parsed("A=' $b \\n \" # '\nB=\"\\$b\\n\\\"\\d # '\""),
		     "A= $b \\n \" # ;B=$b\n\"\\d # ';");
}

TEST(a_quoted_value_may_span_lines)
{
	assert_gives(parsed("A=\"one\r\n\r\n  # two\r\n\"\r\nB=1"), "A=one\n\n  # two\n;B=1;");
}

TEST(what_tools_read_differently_is_an_error_that_quotes_nothing)
{
	assert_gives(parsed("\nKEY\n"), "f:2: expected NAME=VALUE");
	assert_gives(parsed("KEY: secret"), "f:1: expected NAME=VALUE");
	assert_gives(parsed("set KEY=secret"), "f:1: expected NAME=VALUE");
	assert_gives(parsed("=secret"), "f:1: expected NAME=VALUE");
	assert_gives(parsed("A=a$B"), "f:1: variables and commands are not expanded here");
	assert_gives(parsed("A=\"$(b)\""), "f:1: variables and commands are not expanded here");
	assert_gives(parsed("A=\"a\nB=b\n"), "f:1: the quote is never closed");
	assert_gives(parsed("A=\"a\nB=\"b\"\n"), "f:1: the quotes must enclose the whole value");
	assert_gives(parsed("A=\u201ca\u201d"), "f:1: the quotes are curly ones; use \" or '");
	assert_gives(parsed_n("\xff\xfe"
			      "A\0=\0",
			      6),
		     "f:1: this is not UTF-8 text; save it as such");
}

TEST(a_long_value_stays_whole_as_far_as_the_kernel_takes_it)
{
	AUTO(mem) char *longest = text_format("A=%0131069d;", 1);
	AUTO(mem) char *too_long = text_format("A=%0131070d", 1);

	assert_gives(parsed_n(longest, strlen(longest) - 1), longest);
	assert_gives(parsed(too_long), "f:1: the kernel takes no variable of 128 KiB or more");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_env_file_reads_the_same_however_it_was_saved),
		cmocka_unit_test(a_value_keeps_what_a_password_may_hold),
		cmocka_unit_test(a_quoted_value_may_span_lines),
		cmocka_unit_test(what_tools_read_differently_is_an_error_that_quotes_nothing),
		cmocka_unit_test(a_long_value_stays_whole_as_far_as_the_kernel_takes_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

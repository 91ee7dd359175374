#include "unit.h"

#include <string.h>

#include "base/clock.h"
#include "config/conf.h"
#include "config/expand.h"
#include "config/values.h"
#include "policy/placeholders.h"

#define WORDS(...) ((char *const[]){__VA_ARGS__, NULL})

/* The settings as "[section]key=value;", or the error. */
static char *parsed(const char *text)
{
	AUTO(setting_list) struct setting_list list = {0};
	AUTO(bytes) struct bytes out = {0};
	struct error err;

	if (conf_parse("f", text, strlen(text), &list, &err) < 0)
		return text_copy(err.message);
	ARRAY_EACH(item, &list) {
		if (item->profile || item->workspace)
			bytes_printf(&out, "[%s]", item->profile ? item->profile : item->workspace);
		bytes_printf(&out, "%s=%s;", item->key, item->value);
	}
	return text_copy(bytes_text(&out));
}

static int load(struct settings *settings, enum verb_mask verb, char *const *args,
		struct error *err)
{
	setenv("XDG_CONFIG_HOME", "/nonexistent", 1);
	setenv("XDG_STATE_HOME", "/nonexistent", 1);
	return settings_load(settings, verb, args, err);
}

static char *complaint(enum verb_mask verb, char *const *args)
{
	AUTO(settings) struct settings settings = {0};
	struct error err = {0};

	assert_int_equal(load(&settings, verb, args, &err), -1);
	return text_format("%s|%s", err.message, err.hint);
}

static char *expanded(const char *text)
{
	struct error err;
	char *result = expand_text(&(struct expansion){.home = "/h"}, text, &err);

	return result ? result : text_copy("failed");
}

TEST(times_take_units_and_refuse_what_is_ambiguous)
{
	const char *const bad[] = {"", "-1", "1h30", "1x", "1e3", "inf", "1,5", "99999999999w"};
	int64_t time = 0;

	assert_true(value_duration("1.5", &time) && time == 3 * SECOND / 2);
	assert_true(value_duration("1h 30m", &time) && time == 5400 * SECOND);
	assert_true(value_duration("250ms", &time) && time == SECOND / 4);
	for (size_t i = 0; i < LENGTH(bad); i++)
		assert_false(value_duration(bad[i], &time));
}

TEST(sizes_are_powers_of_two)
{
	uint64_t size = 0;

	assert_true(value_size("1.5 GiB", &size) && size == UINT64_C(3) << 29);
	assert_true(value_size("0", &size) && size == 0);
	assert_false(value_size("1G2", &size));
}

TEST(the_commands_own_options_are_left_alone)
{
	AUTO(settings) struct settings settings = {0};
	struct error err;

	assert_int_equal(load(&settings, VERB_RUN,
			      WORDS("--name=a", "--timeout", "2", "ls", "--keep", "--"), &err),
			 0);
	assert_string_equal(settings.name, "a");
	assert_int_equal(settings.timeout, 2 * SECOND);
	assert_int_equal(settings.ending, END_ASK);
	assert_int_equal(settings.rest.count, 3);
}

TEST(other_verbs_mix_operands_and_options)
{
	AUTO(settings) struct settings settings = {0};
	struct error err;

	assert_int_equal(
		load(&settings, VERB_DIFF, WORDS("--color", "s", "--stat", "--", "--all"), &err),
		0);
	assert_true(settings.stat && !settings.all && settings.color == COLOR_ALWAYS);
	assert_string_equal(settings.operands.items[0], "s");
	assert_string_equal(settings.rest.items[0], "--all");
}

TEST(a_bad_flag_is_named)
{
	assert_gives(complaint(VERB_RUN, WORDS("--comit")),
		     "unknown option --comit|did you mean --commit?\n");
	assert_gives(complaint(VERB_RUN, WORDS("--commit", "--discard")),
		     "--commit and --discard contradict each other|");
	assert_gives(complaint(VERB_RUN, WORDS("--name", "--keep")),
		     "--name: needs a value: NAME|");
	assert_gives(complaint(VERB_RUN, WORDS("--keep=no")), "--keep takes no value|");
}

TEST(a_config_reads_the_same_however_it_was_saved)
{
	const char *const forms[] = {
		"ro = a b\n[profile p]\nenv = A=x y\n",
		"\xef\xbb\xbfro=a b\r\n\r\n[profile p]\r\nenv=A=x y",
		"  RO : a b  # why\r\t[ Profile \"p\" ] ; why\r    --env = A = \"x y\"\r",
		"\u00a0ro\u00a0=\u00a0a b\n[profile p]\nenv = A=x y\n",
		"ro = a b\u00a0\n \t\n[profile p]\r\nENV = A=x y\u00a0# why\n\n\n",
		"# ro = c\nro = 'a b' ; why\n[profile p]\nenv = \"A=x y\"\n",
	};

	for (size_t i = 0; i < LENGTH(forms); i++)
		assert_gives(parsed(forms[i]), "ro=a b;[p]env=A=x y;");
}

TEST(long_lines_and_section_names_stay_whole)
{
	AUTO(mem) char *text = text_format("[workspace /%0300d]\nro = %0900d\n", 1, 2);
	AUTO(mem) char *expected = text_format("[/%0300d]ro=%0900d;", 1, 2);

	assert_gives(parsed(text), expected);
}

TEST(a_bad_config_line_is_named)
{
	assert_gives(parsed("\nro ~/notes\nhid = x\n"), "f:2: expected KEY = VALUE");
	assert_gives(parsed("hid = x\n"), "f:1: unknown key \"hid\"");
	assert_gives(parsed("discard = true\n"),
		     "f:1: discard can only be given on the command line");
	assert_gives(parsed("[claude]\n"), "f:1: a section is [profile NAME] or [workspace DIR]");
	assert_gives(parsed("net = off\n"),
		     "f:1: net: \"off\" is not one of host|none|allow|public");
}

TEST(variables_expand_and_an_empty_one_is_unset)
{
	setenv("FULL", "/f", 1);
	setenv("EMPTY", "", 1);
	assert_gives(expanded("~/a~/$$b"), "/h/a~/$b");
	assert_gives(expanded("$FULL/${FULL:-x}"), "/f//f");
	assert_gives(expanded("${EMPTY:-${EMPTY:-~/go}/pkg}/x"), "/h/go/pkg/x");
	assert_gives(expanded("$EMPTY/x"), "failed");
	assert_gives(expanded("${FULL"), "failed");
}

TEST(dashed_names_count_utf16_units)
{
	AUTO(mem) char *long_path = text_format("/%0250d", 0);
	AUTO(mem) char *name = placeholder_dashed(long_path);

	assert_gives(placeholder_dashed("/a_b/\xc3\xa9.\xf0\x9f\x98\x80"), "-a-b-----");
	assert_string_equal(name + 198, "00-c1y4q7");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_take_units_and_refuse_what_is_ambiguous),
		cmocka_unit_test(sizes_are_powers_of_two),
		cmocka_unit_test(the_commands_own_options_are_left_alone),
		cmocka_unit_test(other_verbs_mix_operands_and_options),
		cmocka_unit_test(a_bad_flag_is_named),
		cmocka_unit_test(a_config_reads_the_same_however_it_was_saved),
		cmocka_unit_test(long_lines_and_section_names_stay_whole),
		cmocka_unit_test(a_bad_config_line_is_named),
		cmocka_unit_test(variables_expand_and_an_empty_one_is_unset),
		cmocka_unit_test(dashed_names_count_utf16_units),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

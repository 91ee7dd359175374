#include "config/option_help.h"

#include <stdio.h>
#include <string.h>

#include "config/options.h"

#define HELP_COLUMN 24
#define LINE_WIDTH 79

/* Goes on from HELP_COLUMN, and breaks lines between words. */
static void print_wrapped(const char *text)
{
	const size_t room = LINE_WIDTH - HELP_COLUMN;
	const char *space;

	while (strlen(text) > room && (space = memrchr(text, ' ', room + 1))) {
		printf("%.*s\n%*s", (int)(space - text), text, HELP_COLUMN, "");
		text = space + 1;
	}
	puts(text);
}

static void print_option(const struct option *option)
{
	AUTO(bytes) struct bytes usage = {0};
	const char *short_form = option_short_form(option);

	bytes_printf(&usage, "  --%s", option->name);
	if (short_form)
		bytes_printf(&usage, ", %s", short_form);
	if (option->implied)
		bytes_printf(&usage, "[=%s]", option->argument);
	else if (option->argument)
		bytes_printf(&usage, " %s", option->argument);
	if (usage.size + 2 > HELP_COLUMN)
		printf("%s\n%*s", usage.data, HELP_COLUMN, "");
	else
		printf("%-*s", HELP_COLUMN, usage.data);
	print_wrapped(option->help);
}

void option_help_print(enum verb_mask verb)
{
	bool has_groups = verb & (VERB_RUN | VERB_RESUME | VERB_POLICY);
	const char *unprinted_heading = "Options";
	const struct option *option;

	for (size_t i = 0; (option = option_at(i)); i++) {
		if (has_groups && option->heading)
			unprinted_heading = option->heading;
		if (!option_is_listed(option, verb))
			continue;
		if (unprinted_heading)
			printf("\n%s:\n", unprinted_heading);
		unprinted_heading = NULL;
		print_option(option);
	}
}

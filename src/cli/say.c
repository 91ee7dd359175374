/* Ephemeral's own words. Any of them may quote a name that an agent chose. */
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/escape.h"
#include "cli/cli.h"
#include "review/traffic.h"

enum {
	HOSTS_NAMED = 20
};

static __attribute__((format(printf, 2, 0))) void say_line(const char *lead, const char *format,
							   va_list args)
{
	AUTO(mem) char *raw = NULL;

	if (vasprintf(&raw, format, args) < 0)
		mem_exhausted();

	AUTO(mem) char *safe = escape_text(raw);

	fflush(stdout);
	fprintf(stderr, "%s%s\n", lead, safe);
}

void say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say_line("ephemeral: ", format, args);
	va_end(args);
}

void say_more(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say_line("  ", format, args);
	va_end(args);
}

void say_advice(const char *label, const char *verb, const char *session, const char *rest)
{
	AUTO(mem) char *command = advice_command(verb, session, rest);

	say_more("%s %s", label, command);
}

void say_all(struct strings *lines)
{
	ARRAY_EACH(line, lines) {
		if (text_after(*line, "  "))
			say_more("%s", text_after(*line, "  "));
		else
			say("%s", *line);
	}
	strings_cleanup(lines);
}

void say_traffic(const struct session *session)
{
	AUTO(strings) struct strings lines = {0};

	traffic_describe(session, HOSTS_NAMED, &lines);
	if (lines.count > 0)
		say("network");
	ARRAY_EACH(line, &lines)
		say_more("%s", *line);
}

void say_error(const struct error *err)
{
	say("%s", err->message);
	for (const char *line = err->hint; *line;) {
		size_t length = strcspn(line, "\n");

		say_more("%.*s", (int)length, line);
		line += length + (line[length] != '\0');
	}
}

bool say_in_color(const struct settings *settings, int fd)
{
	const char *no_color = getenv("NO_COLOR"), *term = getenv("TERM");

	if (settings->color != COLOR_AUTO)
		return settings->color == COLOR_ALWAYS;
	return isatty(fd) && !(no_color && *no_color) && term && !text_equal(term, "dumb");
}

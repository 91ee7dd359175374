/* Any message may quote a name that an agent chose. */
#include "cli/ui/say.h"

#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/escape.h"
#include "base/notice.h"
#include "cli/ui/progress.h"

static __attribute__((format(printf, 2, 0))) void say_line(const char *lead, const char *format,
							   va_list args)
{
	AUTO(mem) char *raw = NULL;

	if (vasprintf(&raw, format, args) < 0)
		mem_exhausted();

	AUTO(mem) char *safe = escape_text(raw);

	fflush(stdout);
	progress_line_pause();
	fprintf(stderr, "%s%s\n", lead, safe);
	progress_line_resume();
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

bool say_in_color(const struct settings *settings, int fd)
{
	const char *no_color = getenv("NO_COLOR"), *term = getenv("TERM");

	if (settings->color != COLOR_AUTO)
		return settings->color == COLOR_ALWAYS;
	return isatty(fd) && !(no_color && *no_color) && term && !text_equal(term, "dumb");
}

static void say_notice(const char *line, bool continues)
{
	(continues ? say_more : say)("%s", line);
}

void say_begin(void)
{
	notice_listen(say_notice);
	progress_line_switch(true);
}

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

/* A very long path loses its middle, since the cause stands at the end. */
static void set_message(struct error *err, const char *text)
{
	size_t length = strlen(text), half = sizeof(err->message) / 2 - 4;

	if (length < sizeof(err->message))
		memcpy(err->message, text, length + 1);
	else
		snprintf(err->message, sizeof(err->message), "%.*s...%s", (int)half, text,
			 text + length - half);
}

static __attribute__((format(printf, 1, 0))) char *format_list(const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		mem_exhausted();
	return text;
}

void error_fill(struct error *err, int status, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *what = format_list(format, args);
	va_end(args);

	char *text = text_format("%s%s%s", what, code ? ": " : "", code ? strerror(code) : "");

	*err = (struct error){.status = status, .code = code};
	set_message(err, text);
	free(text);
	free(what);
}

void error_add_hint(struct error *err, const char *format, ...)
{
	size_t used = strlen(err->hint);
	va_list args;

	va_start(args, format);
	char *line = format_list(format, args);
	va_end(args);

	/* A newline in a name must not start a line of its own. */
	for (char *at = line; (at = strchr(at, '\n'));)
		*at = '?';
	/* A command that was cut short would do something else. */
	if (used + strlen(line) + 1 < sizeof(err->hint))
		snprintf(err->hint + used, sizeof(err->hint) - used, "%s\n", line);
	free(line);
}

void error_add_prefix(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *context = format_list(format, args);
	va_end(args);

	char *text = text_format("%s: %s", context, err->message);

	set_message(err, text);
	free(text);
	free(context);
}

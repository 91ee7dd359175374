#include "base/notice.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void (*listening)(const char *line, bool continues);

void notice_listen(void (*listener)(const char *line, bool continues))
{
	listening = listener;
}

static __attribute__((format(printf, 2, 0))) void pass_on(bool continues, const char *format,
							  va_list args)
{
	AUTO(mem) char *line = NULL;

	if (vasprintf(&line, format, args) < 0)
		mem_exhausted();
	if (listening)
		listening(line, continues);
}

void notice(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	pass_on(false, format, args);
	va_end(args);
}

void notice_more(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	pass_on(true, format, args);
	va_end(args);
}

void notice_all(struct strings *lines)
{
	ARRAY_EACH(line, lines) {
		if (text_after(*line, "  "))
			notice_more("%s", text_after(*line, "  "));
		else
			notice("%s", *line);
	}
	strings_cleanup(lines);
}

void notice_error(const struct error *err)
{
	notice("%s", err->message);
	for (const char *line = err->hint; *line;) {
		size_t length = strcspn(line, "\n");

		notice_more("%.*s", (int)length, line);
		line += length + (line[length] != '\0');
	}
}

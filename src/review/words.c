#include "review/words.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"

void words_number(struct bytes *out, uint64_t number)
{
	uint64_t unit = 1;

	while (number / unit >= 1000)
		unit *= 1000;
	bytes_printf(out, "%" PRIu64, number / unit);
	while ((unit /= 1000) > 0)
		bytes_printf(out, ",%03" PRIu64, number / unit % 1000);
}

void words_count(struct bytes *out, uint64_t count, const char *noun)
{
	words_number(out, count);
	if (count != 1 && text_ends_with(noun, "ry"))
		bytes_printf(out, " %.*sies", (int)strlen(noun) - 1, noun);
	else
		bytes_printf(out, " %s%s", noun, count == 1 ? "" : "s");
}

void words_size(struct bytes *out, uint64_t size)
{
	static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
	double value = (double)size;
	size_t unit = 0;

	for (; value >= 999.5; unit++)
		value /= 1000;
	bytes_printf(out, "%.*f %s", unit > 0 && value < 9.95, value, units[unit]);
}

void words_duration(struct bytes *out, int64_t nanoseconds)
{
	int64_t seconds = nanoseconds > 0 ? nanoseconds / SECOND : 0;

	if (seconds < 60)
		bytes_printf(out, "%" PRId64 "s", seconds);
	else if (seconds < 3600)
		bytes_printf(out, "%" PRId64 "m", seconds / 60);
	else
		bytes_printf(out, "%" PRId64 "h %" PRId64 "m", seconds / 3600, seconds / 60 % 60);
}

void words_comma(struct bytes *out)
{
	if (out->size > 0)
		bytes_add_text(out, ", ");
}

void words_on_one_line(struct bytes *out, const char *text)
{
	while (*(text += strspn(text, " \t\r\n"))) {
		size_t length = strcspn(text, " \t\r\n");

		bytes_printf(out, "%s%.*s", out->size ? " " : "", (int)length, text);
		text += length;
	}
}

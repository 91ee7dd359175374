#include "config/values.h"

#include <string.h>
#include <strings.h>

#include "base/clock.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
/* Far from overflowing when it is added to a time. */
#define LARGEST 4e18

struct value_unit {
	const char *names;
	double factor;
};

static const struct value_unit time_units[] = {
	{"ms", 1e6},
	{"|s|sec|second|seconds", 1e9},
	{"m|min|minute|minutes", 60e9},
	{"h|hour|hours", 3600e9},
	{"d|day|days", 86400e9},
	{"w|week|weeks", 7 * 86400e9},
	{NULL, 0},
};

static const struct value_unit size_units[] = {
	{"|b", 1},
	{"k|kb|ki|kib", 0x1p10},
	{"m|mb|mi|mib", 0x1p20},
	{"g|gb|gi|gib", 0x1p30},
	{"t|tb|ti|tib", 0x1p40},
	{NULL, 0},
};

bool value_choice(const char *text, const char *choices, int *index)
{
	size_t wanted = strlen(text);

	for (int i = 0;; i++) {
		size_t length = strcspn(choices, "|");

		if (length == wanted && strncasecmp(text, choices, length) == 0) {
			*index = i;
			return true;
		}
		if (!choices[length])
			return false;
		choices += length + 1;
	}
}

bool value_is_among(const char *text, const char *choices)
{
	return value_choice(text, choices, &(int){0});
}

/* Not strtod, which also takes signs, exponents, "inf" and the locale's separator. */
static bool read_number(const char **text, double *number)
{
	const char *at = *text;
	double scale = 1;

	for (*number = 0; *at >= '0' && *at <= '9'; at++)
		*number = *number * 10 + (*at - '0');
	if (*at == '.' && at[1] >= '0' && at[1] <= '9')
		for (at++; *at >= '0' && *at <= '9'; at++) {
			*number = *number * 10 + (*at - '0');
			scale *= 10;
		}
	*number /= scale;
	if (at == *text)
		return false;
	*text = at + strspn(at, " ");
	return true;
}

/* Reads one number with its unit, and moves *text past them. */
static bool read_amount(const char **text, const struct value_unit *units, double *amount)
{
	int index;

	if (!read_number(text, amount))
		return false;

	AUTO(mem) char *name = text_copy_n(*text, strspn(*text, LETTERS));

	while (units->names && !value_choice(name, units->names, &index))
		units++;
	*amount *= units->factor;
	*text += strlen(name);
	*text += strspn(*text, " ");
	return units->names && *amount < LARGEST;
}

bool value_duration(const char *text, int64_t *nanoseconds)
{
	double total = 0, part;

	for (int parts = 0; parts == 0 || *text; parts++) {
		/* "1h30" could mean minutes or seconds. */
		if ((parts > 0 && !strpbrk(text, LETTERS)) ||
		    !read_amount(&text, time_units, &part))
			return false;
		total += part;
	}
	if (total >= LARGEST)
		return false;
	*nanoseconds = (int64_t)total;
	return true;
}

bool value_size(const char *text, uint64_t *bytes)
{
	double amount;

	if (!read_amount(&text, size_units, &amount) || *text)
		return false;
	*bytes = (uint64_t)amount;
	return true;
}

bool value_count(const char *text, uint64_t *count)
{
	return !text[strspn(text, "0123456789")] && value_size(text, count);
}

bool value_boolean(const char *text, bool *value)
{
	int index;

	if (!value_choice(text, "false|true|no|yes|off|on|0|1", &index))
		return false;
	*value = index % 2 == 1;
	return true;
}

bool value_is_hostname(const char *text)
{
	size_t length = strspn(text, LETTERS DIGITS "-._");

	return length > 0 && length <= 64 && !text[length];
}

bool value_is_variable(const char *text)
{
	size_t length = strspn(text, LETTERS DIGITS "_.-");
	const char *rest = text + length;

	return length > 0 && (!*rest || *rest == '=' || text_equal(rest, "*"));
}

size_t value_distance(const char *a, const char *b)
{
	size_t length = strlen(b);
	AUTO(mem) size_t *row = mem_zeroed(length + 1, sizeof(*row));

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replaced = diagonal + (*a != b[j - 1]);
			size_t shifted = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;

			diagonal = row[j];
			row[j] = replaced < shifted ? replaced : shifted;
		}
	}
	return row[length];
}

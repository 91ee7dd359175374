#include "run/trace_suggest.h"

#include <string.h>

#include "base/escape.h"
#include "base/path.h"
#include "config/conf.h"

static const char *const headings[MISS_COVERED] = {
	[MISS_FILE] = "Files",
	[MISS_DIRECTORY] = "Directories, with all that is in them",
	[MISS_WRITTEN] = "It tried to write to these",
	[MISS_SPECIAL] = "Not suggested: sockets and devices, which only rw can show",
	[MISS_TOO_WIDE] = "Not suggested: these hold too much; name what it needs of them",
	[MISS_HIDDEN] = "Not suggested: a rule hides these",
	[MISS_CREDENTIAL] = "Not suggested: credentials and private data",
};

static char *shorten(const char *path, const char *home)
{
	const char *rest = path_below(path, home);

	return rest ? path_join("~", rest) : text_copy(path);
}

static char *double_dollars(const char *text)
{
	AUTO(bytes) struct bytes doubled = {0};

	for (; *text; text++)
		bytes_add(&doubled, *text == '$' ? "$$" : text, *text == '$' ? 2 : 1);
	return text_copy(bytes_text(&doubled));
}

/* The config's own reader is the judge. A section needs a key below it to show. */
static bool reads_back(const char *line, const char *value)
{
	bool is_section = *line == '[';
	AUTO(mem) char *text = text_format("%s\n%s", line, is_section ? "ro = /usr\n" : "");
	AUTO(mem) char *escaped = escape_text(line);
	AUTO(setting_list) struct setting_list list = {0};
	struct error ignored;

	if (!text_equal(escaped, line) || conf_parse("", text, strlen(text), &list, &ignored) < 0)
		return false;
	return list.count == 1 &&
	       text_equal(is_section ? list.items->workspace : list.items->value, value);
}

/* Gives NULL if no line can hold value. */
static char *write_line(const char *before, const char *value, const char *after)
{
	static const char *const quotes[] = {"", "\"", "'"};

	for (size_t i = 0; i < LENGTH(quotes); i++) {
		char *line = text_format("%s%s%s%s%s", before, quotes[i], value, quotes[i], after);

		if (reads_back(line, value))
			return line;
		free(line);
	}
	return NULL;
}

char *suggest_line(const char *key, const char *path, const char *home)
{
	AUTO(mem) char *name = shorten(path, home);
	AUTO(mem) char *before = text_format("%s = ", key);
	AUTO(mem) char *value = double_dollars(name);

	return write_line(before, value, "");
}

static char *describe(const struct miss *miss, const char *home)
{
	AUTO(mem) char *name = shorten(miss->path, home);
	AUTO(mem) char *escaped = escape_text(name);

	if (miss->kind >= MISS_SPECIAL)
		return text_format("#   %s", escaped);

	char *line = suggest_line(access_names[miss->access], miss->path, home);

	return line ? line
		    : text_format("#   %s (no config line can hold this name; use --%s)", escaped,
				  access_names[miss->access]);
}

/* The lines get a section header, or they would join whatever section the config ends with. */
static void add_section(const struct layout *layout, struct strings *lines)
{
	AUTO(mem) char *name = shorten(layout->workspace, layout->home);
	char *line = write_line("[workspace ", name, "]");

	strings_take(lines, line ? line : text_copy("# These belong above the first [section]."));
}

void suggest_config(const struct missing *missing, const struct layout *layout,
		    struct strings *lines)
{
	for (enum miss_kind kind = 0; kind < MISS_COVERED; kind++) {
		bool is_first = true;

		ARRAY_EACH(miss, missing) {
			if (miss->kind != kind)
				continue;
			if (lines->count == 0 && kind < MISS_SPECIAL)
				add_section(layout, lines);
			if (is_first)
				strings_take(lines, text_format("# %s", headings[kind]));
			is_first = false;
			strings_take(lines, describe(miss, layout->home));
		}
	}
	if (missing->overflowed)
		strings_add(lines, "# There were more. Add these, and trace again.");
}

/* A guard whose list of rules is missing lets everything pass, so this errs towards more names. */
#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "policy/references/names.h"

#define PATH_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./~"
#define JOINERS " /,+"

enum {
	TEXT_MOST = 256 << 10, /* a longer script is a bundle, with its data inside */
	NAME_MOST = 255,
};

static void add_if_file(const char *dir, const char *name, struct names *names)
{
	AUTO(mem) char *path = path_join(dir, name);
	struct stat status;

	if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
		names_add(names, "/", path, USE_ARGUMENT);
}

/* "rules" / "a.json" and join("rules", "a.json") spell one name. Gives the place after it. */
static const char *read_name(const char *at, struct bytes *name)
{
	for (;;) {
		size_t size = strspn(at, PATH_CHARACTERS);
		const char *end = at + size;
		const char *next =
			*end && strchr("\"'", *end) ? end + 1 + strspn(end + 1, JOINERS) : end;

		bytes_add(name, at, size);
		if (next <= end + 1 || *next != *end || strspn(next + 1, PATH_CHARACTERS) == 0)
			return end;
		bytes_add_text(name, "/");
		at = next + 1;
	}
}

static void take_line(const char *line, const struct naming *naming, struct names *names)
{
	AUTO(mem) char *dir = path_parent(naming->real_path);
	bool speaks_of_home = strcasestr(line, "home");

	for (const char *at = line; *(at += strcspn(at, PATH_CHARACTERS));) {
		AUTO(bytes) struct bytes name = {0};
		bool is_quoted = at > line && strchr("\"'", at[-1]);

		at = read_name(at, &name);

		const char *in_home = text_after(name.data, "~/");

		if (name.size > NAME_MOST || (!is_quoted && !strchr(name.data, '.')))
			continue;
		if (in_home && is_quoted)
			names_add(names, naming->home, in_home, USE_ARGUMENT);
		add_if_file(dir, name.data, names);
		if (speaks_of_home && is_quoted)
			add_if_file(naming->home, name.data, names);
	}
}

void names_of_data(const char *text, const struct naming *naming, struct names *names)
{
	AUTO(mem) char *lines = text_copy(strlen(text) <= TEXT_MOST ? text : "");

	for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
		const char *start = line + strspn(line, " \t");

		if (*start != '#' && !text_after(start, "//"))
			take_line(start, naming, names);
	}
}

/* A terminal pastes the path of a file that is dropped on it: bare, quoted, escaped or as a URL. */
#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/fs/copy.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "run/desktop/desktop.h"

#define PASTE_START "\033[200~"
#define PASTE_END "\033[201~"
#define BLANKS " \r\n"

enum {
	SIZE_LIMIT = 64 << 20,
	MOST_FILES = 16
};

static const char *read_word(const char *at, struct bytes *word)
{
	bool is_url = text_after(at + (*at == '\''), "file://");
	char quote = 0;

	for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
		if (*at == quote) {
			quote = 0;
		} else if (!quote && (*at == '\'' || *at == '"')) {
			quote = *at;
		} else if (is_url && *at == '%' && isxdigit((unsigned char)at[1]) &&
			   isxdigit((unsigned char)at[2])) {
			bytes_add(word, &(char){(char)strtol((char[]){at[1], at[2], 0}, NULL, 16)},
				  1);
			at += 2;
		} else {
			at += *at == '\\' && !quote && at[1];
			bytes_add(word, at, 1);
		}
	}
	return at;
}

static void split(const char *text, struct strings *paths)
{
	if (*text == '/' && access(text, F_OK) == 0) {
		strings_add(paths, text);
		return;
	}
	for (const char *at = text; *(at += strspn(at, BLANKS));) {
		AUTO(bytes) struct bytes word = {0};

		at = read_word(at, &word);

		const char *in_url = text_after(bytes_text(&word), "file://");

		strings_add(paths, in_url ? in_url : bytes_text(&word));
	}
}

/*
 * A path may be pasted as mere text, and the command can put one on the clipboard. So what a dot
 * hides, where programs keep their keys, never comes in this way.
 */
static bool may_bring(const struct layout *layout, const char *path, struct entry *entry)
{
	const struct rule *rule = layout_rule_for(layout, path);

	if ((rule && rule->access != ACCESS_PRIVATE) || strstr(path, "/.") ||
	    path_below(path, "/proc") || path_below(path, "/run/secrets") ||
	    path_below(path, "/etc"))
		return false;
	return fs_stat(AT_FDCWD, path, entry) == 0 && S_ISREG(entry->mode) &&
	       entry->size <= SIZE_LIMIT;
}

/* The copy's name needs no quotes. Adds its path inside. */
static bool bring(const struct desktop *desktop, const char *path, const struct entry *entry,
		  struct bytes *out)
{
	AUTO(mem) char *name = text_copy(path_name(path));
	AUTO(mem) char *folder = NULL;

	for (char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr(".-", *at))
			*at = '_';
	for (unsigned number = 1;; number++) {
		free(folder);
		folder = text_format("%u", number);
		if (mkdirat(desktop->dir, folder, 0700) == 0)
			break;
		if (errno != EEXIST)
			return false;
	}

	AUTO(fd) int dir = fs_open_dir(desktop->dir, folder);

	bytes_printf(out, DESKTOP_INSIDE "/%s/%s", folder, name);
	return dir >= 0 && copy_entry(AT_FDCWD, path, dir, name, entry) == 0;
}

void dropped_bring_in(const struct desktop *desktop, struct bytes *keys)
{
	const char *start = text_after(bytes_text(keys), PASTE_START);
	const char *end = start ? strstr(start, PASTE_END) : NULL;

	if (!end)
		return;

	AUTO(mem) char *text = text_copy_n(start, (size_t)(end - start));
	AUTO(strings) struct strings paths = {0};
	AUTO(strings) struct strings real = {0};
	AUTO(bytes) struct bytes pasted = {0};
	struct entry entries[MOST_FILES];

	split(text, &paths);
	if (paths.count == 0 || paths.count > MOST_FILES)
		return;
	ARRAY_EACH(path, &paths) {
		if (**path != '/')
			return;
		strings_take(&real, fs_real_path(*path));
		if (!may_bring(&desktop->policy->layout, real.items[real.count - 1],
			       &entries[real.count - 1]))
			return;
	}
	for (size_t i = 0; i < real.count; i++) {
		bytes_add_text(&pasted, i == 0 ? PASTE_START : " ");
		if (!bring(desktop, real.items[i], &entries[i], &pasted))
			return;
	}
	bytes_add_text(&pasted, text_ends_with(text, " ") ? " " : "");
	bytes_add(&pasted, end, keys->size - (size_t)(end - keys->data));
	bytes_truncate(keys, 0);
	bytes_add(keys, pasted.data, pasted.size);
}

#include "cli/path_arguments.h"

#include <string.h>

#include "base/escape.h"
#include "base/failure.h"
#include "base/path.h"
#include "cli/pick_session.h"

#define RENAME_ARROW " -> "

static char *place_of(const struct layout *layout, const char *name)
{
	const char *in_home = layout->home ? path_below(name, "~") : NULL;

	return in_home ? path_absolute(layout->home, *in_home ? in_home : ".")
		       : path_absolute(layout->workspace, name);
}

/* Gives NULL unless status prints that for a change. */
static char *find_shown(const struct changes *changes, const char *shown)
{
	AUTO(mem) char *unescaped = escape_undo(shown);
	const char *const names[] = {shown, unescaped};
	bool starts_here = path_below(shown, ".") || path_below(shown, "..");

	/* "discard -- ." in a subdirectory must never come to mean the whole workspace. */
	if (!*shown || (starts_here && !path_below(shown, "./~")))
		return NULL;
	for (size_t i = 0; i < LENGTH(names); i++) {
		char *path = place_of(&changes->session->layout, names[i]);

		if (changes_lie_at(changes, path))
			return path;
		free(path);
	}
	return NULL;
}

static bool add_shown(const struct changes *changes, const char *word, struct strings *paths)
{
	char *whole = find_shown(changes, word);

	if (whole) {
		strings_take(paths, whole);
		return true;
	}
	for (const char *arrow = word; (arrow = strstr(arrow, RENAME_ARROW)); arrow++) {
		AUTO(mem) char *first = text_copy_n(word, (size_t)(arrow - word));
		AUTO(mem) char *old = find_shown(changes, first);
		AUTO(mem) char *new = find_shown(changes, arrow + strlen(RENAME_ARROW));

		if (old && new) {
			strings_add_all(paths, (const char *const[]){old, new, NULL});
			return true;
		}
	}
	return false;
}

/* A discard cannot be undone, so it does not guess where the user may have meant this other file.
 */
static bool may_be_meant(const struct settings *settings, const char *literal)
{
	struct entry entry;

	return settings->verb == VERB_DISCARD &&
	       could_read(fs_stat(AT_FDCWD, literal, &entry), literal) && entry.mode;
}

void path_arguments_find(const struct settings *settings, const struct changes *changes,
			 struct strings *paths)
{
	AUTO(strings) struct strings literals = {0};

	pick_paths(settings, changes->session, &literals);
	for (size_t i = 0; i < literals.count; i++) {
		const char *literal = literals.items[i];

		if (changes_lie_at(changes, literal) || may_be_meant(settings, literal) ||
		    !add_shown(changes, settings->rest.items[i], paths))
			strings_add(paths, literal);
	}
}

/*
 * Build output and installed packages only work as the whole that one run of a tool made. So where
 * some path in an ignored directory conflicts, the host keeps all of that directory, and the rest
 * of the work is not blocked. A lone ignored file, such as .env, is the user's data, and is left
 * alone.
 */
#include <string.h>

#include "base/path.h"
#include "changes/internal.h"

/* Directories that hold nothing but what a tool makes again by itself. */
static const char *const caches[] = {
	"/__pycache__",	  "/.mypy_cache",	  "/.parcel-cache",
	"/.pytest_cache", "/.ruff_cache",	  "/.sass-cache",
	"/.turbo",	  "/node_modules/.cache", "/node_modules/.vite",
};

/* Gives the length of the path of the directory that a change belongs to; 0 if there is none. */
typedef size_t group_function(const struct changes *changes, const struct change *change);

static bool is_ignored_output(const struct changes *changes, const struct change *change)
{
	return change->ignored_from && change->repository < 0 &&
	       changes_in_workspace(changes, change);
}

static size_t cache_of(const struct changes *changes, const struct change *change)
{
	const char *inside = change->path + strlen(changes->session->layout.workspace);

	if (!is_ignored_output(changes, change) || change->unit_length)
		return 0;
	for (const char *slash = inside; slash; slash = strchr(slash + 1, '/')) {
		for (size_t i = 0; i < LENGTH(caches); i++) {
			const char *rest = text_after(slash, caches[i]);

			if (rest && (*rest == '/' || *rest == '\0'))
				return (size_t)(rest - change->path);
		}
	}
	return 0;
}

bool changes_is_in_known_cache(const struct changes *changes, const struct change *change)
{
	return cache_of(changes, change) > 0;
}

static size_t ignored_directory_of(const struct changes *changes, const struct change *change)
{
	if (!is_ignored_output(changes, change) || change->hold == HOLD_CACHE)
		return 0;

	bool lies_inside = change->path[change->ignored_from] == '/';
	bool is_directory = S_ISDIR(change->host.mode) || S_ISDIR(change->upper.mode);

	return lies_inside || is_directory ? change->ignored_from : 0;
}

/*
 * Whether the host and the session both changed something. Other conflicts come from the rules or
 * the mounts, and the user has to hear of those.
 */
static bool is_between_sides(enum conflict conflict)
{
	return conflict != CONFLICT_NONE && conflict != CONFLICT_HIDDEN &&
	       conflict < CONFLICT_PROTECTED;
}

static void put_on_hold(struct change *change, size_t length, enum hold hold)
{
	if (is_between_sides(change->conflict))
		change->conflict = CONFLICT_NONE;
	change->hold = hold;
	if (hold == HOLD_CACHE)
		return;
	change->unit_length = (uint32_t)length;
	change->unit_kind = 0;
	change->can_replace_unit = false;
}

/* In tree order a directory's changes lie side by side, with any tracked files among them. */
static void hold_groups(struct changes *changes, group_function *group_of, enum hold hold)
{
	struct change *all_end = changes->items + changes->count;

	for (struct change *first = changes->items, *end; first < all_end; first = end) {
		size_t length = group_of(changes, first);
		AUTO(mem) char *directory = length ? text_copy_n(first->path, length) : NULL;
		bool has_conflict = false;

		end = first + 1;
		while (directory && end < all_end && path_below(end->path, directory))
			end++;
		for (struct change *change = first; directory && change < end; change++)
			has_conflict |= is_between_sides(change->conflict) &&
					group_of(changes, change) == length;
		for (struct change *change = first; has_conflict && change < end; change++)
			if (group_of(changes, change) == length)
				put_on_hold(change, length, hold);
	}
}

void ignored_settle_conflicts(struct changes *changes)
{
	if (changes->count == 0)
		return;
	hold_groups(changes, cache_of, HOLD_CACHE);
	hold_groups(changes, ignored_directory_of, HOLD_IGNORED_DIRECTORY);
}

#include "review/diff/tool_dirs.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/path.h"
#include "review/describe.h"
#include "review/diff/patch.h"

enum {
	LONGEST_PATH = PATH_MAX - 512 /* the tool must be able to open it by its whole name */
};

struct trees {
	struct scope *scope;
	int roots[2];		   /* by side */
	char *sensitive, *outside; /* top directories that no change uses */
};

static char *unused_name(const struct deltas *deltas, const char *wish)
{
	AUTO(strings) struct strings taken = {0};
	struct bytes name = {0};

	ARRAY_EACH(change, deltas->changes) {
		const char *path = changes_name(deltas->changes, change);

		if (text_after(path, wish))
			strings_take(&taken, text_copy_n(path, strcspn(path, "/")));
	}
	bytes_add_text(&name, wish);
	while (strings_contain(&taken, name.data))
		bytes_add_text(&name, "_");
	return name.data;
}

/* With ".d" after each directory and ".txt" after the file, no program finds its settings. */
static char *inert_path(const char *top, const char *path)
{
	struct bytes inert = {0};

	bytes_printf(&inert, "%s/", top);
	for (path += *path == '/'; *path; path++) {
		bytes_add_text(&inert, *path == '/' ? ".d" : "");
		bytes_add(&inert, path, 1);
	}
	bytes_add_text(&inert, ".txt");
	return inert.data;
}

static char *place_of(const struct trees *trees, const struct change *change)
{
	const struct changes *changes = trees->scope->all.changes;
	const char *name = changes_name(changes, change);

	if (!changes_in_workspace(changes, change))
		return inert_path(trees->outside, name);
	if (change->sensitive || !patch_can_name(changes, change))
		return inert_path(trees->sensitive, name);
	return text_copy(name);
}

static int describe_entry(struct bytes *text, const struct changes *changes,
			  const struct change *change, enum side side, struct error *err)
{
	const struct entry *entry = side == SIDE_HOST ? &change->host : &change->upper;

	bytes_add_text(text, describe_type(entry->mode));
	if (S_ISREG(entry->mode))
		bytes_printf(text, " of %" PRIu64 " bytes, %s", entry->size,
			     side == SIDE_HOST ? "before" : "after");
	if (S_ISLNK(entry->mode)) {
		AUTO(bytes) struct bytes target = {0};

		if (changes_read_content(changes, change, side, EXACT_LIMIT, &target, err) < 0)
			return -1;
		bytes_printf(text, " to %s", bytes_text(&target));
	}
	bytes_add_text(text, "\n");
	return 0;
}

static int write_side(struct trees *trees, const struct delta *delta, enum side side,
		      struct error *err)
{
	const struct changes *changes = trees->scope->all.changes;
	const struct change *change = side == SIDE_HOST ? delta->old : delta->new;
	const struct entry *entry = delta_entry(delta, side);
	bool huge = S_ISREG(entry->mode) && entry->size > EXACT_LIMIT;
	AUTO(bytes) struct bytes content = {0};

	if (!change || S_ISDIR(entry->mode))
		return 0;
	if (huge && (side == SIDE_SESSION || !delta->new))
		scope_omit(trees->scope, OMIT_HUGE, delta);
	if (S_ISREG(entry->mode) && !huge) {
		if (changes_read_content(changes, change, side, EXACT_LIMIT, &content, err) < 0)
			return -1;
	} else if (describe_entry(&content, changes, change, side, err) < 0) {
		return -1;
	}

	AUTO(mem) char *path = place_of(trees, change);
	AUTO(mem) char *parent = path_parent(path);

	errno = ENAMETOOLONG;

	AUTO(fd)
	int dir = strlen(path) > LONGEST_PATH ? -1 : fs_make_dirs(trees->roots[side], parent, 0700);

	/* Read-only, because an edit here would be lost. */
	if (dir >= 0 &&
	    fs_create(dir, path_name(path), bytes_text(&content), content.size, 0400) == 0)
		return 0;
	if (errno != ENAMETOOLONG)
		return error_errno(err, "cannot copy %s", changes_name(changes, change));
	scope_omit(trees->scope, OMIT_NAME, delta);
	return 0;
}

static void note_losses(struct scope *scope, const struct delta *delta)
{
	if (delta_has_notable_mode(delta))
		scope_omit(scope, OMIT_MODE, delta);
	else if (delta_is_dir(delta) && !delta_is_rename(delta))
		scope_omit(scope, OMIT_EMPTY_DIR, delta);
	if (delta->change->attrs_differ)
		scope_omit(scope, OMIT_ATTRS, delta);
}

static void trees_cleanup(struct trees *trees)
{
	fd_cleanup(&trees->roots[SIDE_HOST]);
	fd_cleanup(&trees->roots[SIDE_SESSION]);
	free(trees->sensitive);
	free(trees->outside);
}

int tool_dirs_write(struct scope *scope, int dir, char **only, struct error *err)
{
	AUTO(trees)
	struct trees trees = {
		.scope = scope,
		.sensitive = unused_name(&scope->all, "_sensitive"),
		.outside = unused_name(&scope->all, "_outside"),
		.roots = {fs_make_dirs(dir, "before", 0700), fs_make_dirs(dir, "after", 0700)}};
	const struct delta *first = scope->shown.items;

	if (trees.roots[SIDE_HOST] < 0 || trees.roots[SIDE_SESSION] < 0)
		return error_errno(err, "cannot make the trees to compare");
	ARRAY_EACH(delta, &scope->shown) {
		note_losses(scope, delta);
		if (write_side(&trees, delta, SIDE_HOST, err) < 0 ||
		    write_side(&trees, delta, SIDE_SESSION, err) < 0)
			return -1;
	}
	*only = NULL;
	if (scope->shown.count == 1 && S_ISREG(first->change->host.mode) &&
	    S_ISREG(first->change->upper.mode))
		*only = place_of(&trees, first->change);
	return 0;
}

/* Finds the changes that would make the host run something without being asked. */
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/path.h"
#include "changes/internal.h"
#include "changes/sensitive/in_content.h"
#include "changes/sensitive/reach.h"

enum {
	SMALLEST_BUNCH = 5
};

static void find_reach(struct reach *reach)
{
	const struct changes *changes = reach->changes;

	shadows_read_path(reach);
	ARRAY_EACH(tree, &changes->state->work_trees)
		reach_add_work_tree(reach, *tree);
	ARRAY_EACH(content, &changes->contents)
		if ((*content)->source.index >= 0 &&
		    !strings_contain(&changes->state->work_trees, (*content)->tree))
			reach_add_work_tree(reach, (*content)->tree);
	ARRAY_EACH(change, changes) {
		bool is_of_repository = change->sensitive && change->git_from &&
					text_after(change->path + change->git_from, "config");

		if (is_of_repository ||
		    (change->git == GIT_NONE && !changes_in_workspace(changes, change) &&
		     text_equal(
			     places_judge(changes, &(struct subject){.path = change->path}).reason,
			     GIT_CONFIG)))
			reach_add_config(reach, change);
	}
	reach_add_links(reach);
}

static bool test_finds(const struct changes *changes, const struct change *change,
		       enum content_test test)
{
	AUTO(bytes) struct bytes before = {0};
	AUTO(bytes) struct bytes after = {0};

	if ((change->host.mode &&
	     !changes_read_side(changes, change, SIDE_HOST, TESTED_LIMIT, &before)) ||
	    (change->upper.mode &&
	     !changes_read_side(changes, change, SIDE_SESSION, TESTED_LIMIT, &after)))
		return true;
	return content_test_finds(test, &before, &after);
}

static bool is_in_home_bin(const struct layout *layout, const char *path)
{
	AUTO(mem) char *bin = path_join(layout->home, "bin");

	return path_below(path, bin) != NULL;
}

/* A directory runs nothing, and what is in it is judged by itself. */
static const char *judge_file(const struct reach *reach, const struct change *change)
{
	const struct changes *changes = reach->changes;
	struct subject subject = {change->path, S_ISDIR(change->host.mode) ? 0 : change->host.mode,
				  S_ISDIR(change->upper.mode) ? 0 : change->upper.mode};
	uint32_t gained = change->upper.mode & ~(change->same_content ? change->host.mode : 0);

	if (!subject.old_mode && !subject.new_mode)
		return NULL;
	if (S_ISREG(change->upper.mode) && (gained & (S_ISUID | S_ISGID)))
		return "setuid or setgid";
	if (change->git != GIT_NONE)
		return NULL;
	if (change->is_beside && is_in_home_bin(&changes->session->layout, change->path))
		return "a program that login shells put on PATH";

	struct path_verdict verdict = reach_judge(reach, &subject);

	if (verdict.reason &&
	    (verdict.test == TEST_NONE || test_finds(changes, change, verdict.test)))
		return verdict.reason;
	return shadows_judge(reach, &subject);
}

static bool may_join(const struct change *first, const struct change *change)
{
	size_t length = (size_t)(path_name(first->path) - first->path);

	return change->kind == CHANGE_ADDED && !change->conflict &&
	       text_equal(first->sensitive, change->sensitive) &&
	       path_name(change->path) == change->path + length &&
	       strncmp(first->path, change->path, length) == 0;
}

/* A tool that installs its hooks writes a dozen files, and that is one thing to decide. */
static void find_bunches(struct changes *changes)
{
	const struct change *all_end = changes->items + changes->count;

	for (struct change *first = changes->items, *end; first < all_end;
	     first = MAX(end, first + 1)) {
		end = first;
		while (first->sensitive && end < all_end && may_join(first, end))
			end++;
		for (struct change *change = first; end - first >= SMALLEST_BUNCH && change < end;
		     change++)
			change->is_in_bunch = true;
	}
}

static void judge_paths(struct git_content *content)
{
	ARRAY_EACH(file, &content->files)
		if (file->sensitive)
			content->paths.items[file->path].sensitive = file->sensitive;
}

int sensitive_classify(struct changes *changes, struct error *err)
{
	AUTO(reach) struct reach reach = {.changes = changes};

	if (changes_item_count(changes) == 0)
		return 0;
	ARRAY_EACH(change, changes)
		if (!change->sensitive)
			change->sensitive = git_dirs_judge(changes, change);
	find_reach(&reach);
	ARRAY_EACH(change, changes)
		if (!change->sensitive)
			change->sensitive = judge_file(&reach, change);
	ARRAY_EACH(content, &changes->contents)
		if (in_content_judge(&reach, *content, err) < 0)
			return -1;
	if (known_waive(changes, err) < 0)
		return -1;
	ARRAY_EACH(content, &changes->contents)
		judge_paths(*content);
	find_bunches(changes);
	return 0;
}

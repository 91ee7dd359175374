#include "session/relocate.h"

#include <string.h>
#include <unistd.h>

#include "base/path.h"

static void move_path(char **path, const struct relocation *relocation)
{
	const char *rest = *path ? path_below(*path, relocation->from) : NULL;

	if (!rest)
		return;

	AUTO(mem) char *old = *path;

	*path = path_join(relocation->to, rest);
}

char *relocate_stored_path(const struct session *session, const char *path)
{
	char *moved = text_copy(path);

	ARRAY_EACH(relocation, &session->relocations)
		move_path(&moved, relocation);
	return moved;
}

/* The directory that was renamed: the highest that is gone, and above which the names differ. */
static struct relocation find_renamed(const struct layout *layout, const char *workspace)
{
	struct relocation found = {text_copy(layout->workspace), text_copy(workspace)};

	while (text_equal(path_name(found.from), path_name(found.to))) {
		AUTO(mem) char *from = path_parent(found.from);
		AUTO(mem) char *to = path_parent(found.to);

		if (access(from, F_OK) == 0 || !*path_name(to) || path_below(layout->home, from))
			break;
		free(found.from);
		free(found.to);
		found = (struct relocation){text_copy(from), text_copy(to)};
	}
	return found;
}

static int compare_rules(const void *a, const void *b)
{
	return path_compare(((const struct rule *)a)->path, ((const struct rule *)b)->path);
}

static void move_layout(struct layout *layout, const struct relocation *relocation)
{
	move_path(&layout->workspace, relocation);
	move_path(&layout->git_dir, relocation);
	move_path(&layout->git_common_dir, relocation);
	ARRAY_EACH(rule, &layout->rules) {
		move_path(&rule->path, relocation);
		move_path(&rule->alias, relocation);
	}
	ARRAY_EACH(layer, &layout->layers)
		move_path(&layer->root, relocation);
	ARRAY_EACH(history, &layout->histories)
		move_path(&history->dir, relocation);
	mem_sort(layout->rules.items, layout->rules.count, sizeof(struct rule), compare_rules);
}

/* A layer that holds the workspace, and did not move with it, has its files under the old name. */
static bool layers_move_whole(const struct layout *layout, const struct relocation *relocation)
{
	int layer = layout_overlay_for(layout, layout->workspace);

	return layer >= 0 && path_below(layout->layers.items[layer].root, relocation->from);
}

static void move_remembered(struct strings *lines, const struct relocation *relocation)
{
	ARRAY_EACH(line, lines) {
		AUTO(mem) char *path = text_copy_optional(text_after(*line, LAYOUT_BINDING));

		if (!path)
			continue;
		move_path(&path, relocation);
		free(*line);
		*line = text_format(LAYOUT_BINDING "%s", path);
	}
}

bool relocate_session(struct session *session, const char *workspace)
{
	struct relocation relocation = find_renamed(&session->layout, workspace);
	AUTO(layout) struct layout moved = {0};

	layout_copy(&moved, &session->layout);
	move_layout(&moved, &relocation);
	if (!layers_move_whole(&session->layout, &relocation) || !layout_is_sound(&moved)) {
		free(relocation.from);
		free(relocation.to);
		return false;
	}
	move_layout(&session->layout, &relocation);
	move_path(&session->cwd, &relocation);
	move_remembered(&session->remembered, &relocation);
	ARRAY_EACH(repository, &session->repositories) {
		move_path(&repository->git_dir, &relocation);
		move_path(&repository->common_dir, &relocation);
	}
	*ARRAY_PUSH(&session->relocations) = relocation;
	return true;
}

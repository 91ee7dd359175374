#include "run/turns/hook_files.h"

#include <string.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/zone.h"

static bool is_set(const struct strings *env, const char *assignment)
{
	size_t length = strcspn(assignment, "=") + 1;

	ARRAY_EACH(variable, env)
		if (strncasecmp(*variable, assignment, length) == 0)
			return true;
	return false;
}

/* Showing a new file in a directory that is writable for real would create it on the host. */
static bool can_be_shown(const struct layout *layout, const char *path)
{
	const struct rule *rule = layout_rule_for(layout, path);

	return !rule || rule->access != ACCESS_RW || access(path, F_OK) == 0;
}

static int add_hooks(struct turn_hook_files *files, const struct layout *layout,
		     const struct turn_hook_place *place, struct error *err)
{
	size_t first = files->count;

	if (turn_hooks_add(files, layout, place->agent, place->path, err) < 0)
		return -1;
	for (size_t i = first; i < files->count; i++) {
		const char *path = files->items[i].path;

		if (can_be_shown(layout, path))
			continue;
		notice("%s gets no checkpoint before its turns: hooks cannot be added to %s, which "
		       "is writable for real",
		       place->agent, layout_rule_for(layout, path)->path);
		break;
	}
	return 0;
}

int hook_files_show(struct helpers *helpers, const struct launch *launch, struct error *err)
{
	const struct policy *policy = launch->policy;

	ARRAY_EACH(place, &policy->turn_hooks)
		if (add_hooks(&helpers->hook_files, &policy->layout, place, err) < 0)
			return -1;
	ARRAY_EACH(file, &helpers->hook_files) {
		struct sandbox_file *shown = ARRAY_PUSH(&helpers->files);

		*shown = (struct sandbox_file){
			.path = file->path, .is_added = true, .overrules = true};
		bytes_add(&shown->content, bytes_text(&file->content), file->content.size);
	}
	ARRAY_EACH(variable, &helpers->hook_files.env)
		if (!is_set(&policy->env, *variable))
			strings_add(&helpers->env, *variable);
	return 0;
}

/* Removes an empty file or directory, and then each directory above it that is left empty. */
static void remove_empty(int upper, const char *path)
{
	AUTO(fd) int dir = fs_open_parent(upper, path);
	AUTO(mem) char *parent = path_parent(path);
	struct entry entry;

	if (dir < 0 || fs_stat(dir, path_name(path), &entry) < 0 ||
	    (S_ISREG(entry.mode) && entry.size > 0))
		return;
	if (unlinkat(dir, path_name(path), S_ISDIR(entry.mode) ? AT_REMOVEDIR : 0) == 0 &&
	    strchr(path, '/'))
		remove_empty(upper, parent);
}

void hook_files_clear(const struct turn_hook_files *files, const struct session *session)
{
	ARRAY_EACH(file, files) {
		const struct rule *rule = layout_rule_for(&session->layout, file->path);

		if (!rule || rule->layer < 0)
			continue;

		const struct layer *layer = &session->layout.layers.items[rule->layer];
		AUTO(fd) int upper = session_open_layer(session, (size_t)rule->layer, "upper");

		if (layer->kind == LAYER_PRIVATE)
			remove_empty(upper, path_below(file->path, layer->root));
	}
}

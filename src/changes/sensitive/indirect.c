#include "changes/sensitive/indirect.h"

#include <fnmatch.h>
#include <string.h>

#include "base/failure.h"
#include "base/path.h"
#include "changes/internal.h"
#include "git/run.h"

#define LEADING_KEYS "^(core\\.hookspath|include\\.path|includeif\\..*\\.path)$"

static void add(struct indirect *reach, const char *path, const char *reason)
{
	*ARRAY_PUSH(reach) = (struct reached){text_copy(path), reason};
}

/* A link may dangle until the commit creates what it names, and then has no real path yet. */
void indirect_add_place(struct indirect *reach, const char *path, const char *reason)
{
	AUTO(mem) char *real = fs_real_path(path);
	AUTO(mem) char *parent = path_parent(real);
	AUTO(bytes) struct bytes target = {0};

	if (!text_equal(real, path))
		add(reach, real, reason);
	if (could_read(fs_read_link(AT_FDCWD, real, &target), real)) {
		AUTO(mem) char *named = path_absolute(parent, bytes_text(&target));

		add(reach, named, reason);
	}
}

static void add_linked_hooks(struct indirect *reach, const char *path)
{
	AUTO(mem) char *real = fs_real_path(path);
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, real);
	AUTO(strings) struct strings names = {0};

	could_read(fs_list(dir, &names), real);
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *hook = path_join(real, *name);

		if (!text_ends_with(hook, ".sample"))
			indirect_add_place(reach, hook, GIT_HOOK);
	}
}

static void add_hooks_path(struct indirect *reach, const char *dir)
{
	AUTO(mem) char *parent = path_parent(dir);

	add(reach, dir, GIT_HOOK);
	indirect_add_place(reach, dir, GIT_HOOK);
	add_linked_hooks(reach, dir);
	/* Husky's hooks in .husky/_ run their namesakes in .husky. */
	if (text_ends_with(dir, "/_"))
		add(reach, parent, GIT_HOOK);
}

static char *expand(const char *base, const char *value)
{
	const char *home = getenv("HOME"), *rest = text_after(value, "~/");

	return home && rest ? path_absolute(home, rest) : path_absolute(base, value);
}

/* An entry is "KEY\nVALUE" of the config file at file. */
static void add_entry(struct indirect *reach, const char *tree, const char *file, const char *entry)
{
	const char *value = strchr(entry, '\n');

	if (!value || !*++value)
		return;

	AUTO(mem) char *key = text_copy_n(entry, (size_t)(value - entry) - 1);
	AUTO(mem) char *beside = path_parent(file);
	bool is_hooks = text_equal(key, "core.hookspath");
	AUTO(mem) char *path = expand(is_hooks ? tree : beside, value);

	if (is_hooks) {
		add_hooks_path(reach, path);
	} else if (fnmatch("include*.path", key, 0) == 0) {
		add(reach, path, GIT_CONFIG);
		indirect_add_place(reach, path, GIT_CONFIG);
	}
}

void indirect_add_work_tree(struct indirect *reach, const char *tree)
{
	AUTO(mem) char *hooks = path_join(tree, ".git/hooks");
	AUTO(bytes) struct bytes out = {0};
	size_t at = 0;

	indirect_add_place(reach, hooks, GIT_HOOK);
	add_linked_hooks(reach, hooks);
	if (git_ask(&(struct git_call){.work_tree = tree, .out = &out},
		    GIT("config", "-z", "--show-origin", "--get-regexp", LEADING_KEYS)) != 0)
		return;
	for (const char *origin, *entry;
	     (origin = bytes_next(&out, &at, '\0')) && (entry = bytes_next(&out, &at, '\0'));) {
		const char *name = text_after(origin, "file:");
		AUTO(mem) char *file = name ? path_absolute(tree, name) : NULL;

		if (file)
			add_entry(reach, tree, file, entry);
	}
}

void indirect_add_config(struct indirect *reach, const struct changes *changes,
			 const struct change *config)
{
	AUTO(strings) struct strings entries = {0};
	const char *git_dir = strstr(config->path, "/.git/");
	AUTO(mem)
	char *tree = git_dir ? text_copy_n(config->path, (size_t)(git_dir - config->path))
			     : text_copy(changes->session->layout.workspace);

	/* Git follows nothing in a file that it cannot parse. */
	if (gitconfig_read(changes, config, SIDE_SESSION, &entries) < 0)
		return;
	ARRAY_EACH(entry, &entries)
		add_entry(reach, tree, config->path, *entry);
}

const char *indirect_reason(const struct indirect *reach, const struct change *change)
{
	ARRAY_EACH(place, reach)
		if (path_below(change->path, place->path) ||
		    (S_ISLNK(change->upper.mode) && path_below(place->path, change->path)))
			return place->reason;
	return NULL;
}

void indirect_cleanup(struct indirect *reach)
{
	ARRAY_EACH(place, reach)
		free(place->path);
	free(reach->items);
	*reach = (struct indirect){0};
}

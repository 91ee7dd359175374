#include "git/checkout/mask.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/fs/remove.h"
#include "base/path.h"
#include "overlay/lowers.h"
#include "overlay/marks.h"
#include "session/table.h"

#define KIND "git-shown"
#define SHOWN_FILE "git/shown"

static void find_dirs(struct mask_plan *plan, const struct layout *layout)
{
	AUTO(strings) struct strings all = {0};
	size_t top = strlen(layout->workspace);

	strings_sort(&plan->shown);
	strings_add(&all, layout->workspace);
	ARRAY_EACH(path, &plan->shown)
		for (const char *slash = *path + top; *slash && (slash = strchr(slash + 1, '/'));)
			strings_take(&all, text_copy_n(*path, (size_t)(slash - *path)));
	/* The root of a layer cannot be covered from above. */
	ARRAY_EACH(layer, &layout->layers)
		if (layer->kind == LAYER_OVERLAY && path_below(layer->root, layout->workspace))
			strings_add(&all, layer->root);
	strings_sort(&all);
	ARRAY_EACH(dir, &all) {
		bool is_within_shown = false;

		if (dir > all.items && text_equal(dir[-1], *dir))
			continue;
		for (const char *end = *dir + top; *end;) {
			end += 1 + strcspn(end + 1, "/");

			AUTO(mem) char *part = text_copy_n(*dir, (size_t)(end - *dir));

			is_within_shown |= strings_search(&plan->shown, part);
		}
		if (!is_within_shown)
			strings_add(&plan->dirs, *dir);
	}
}

static void note_file(const char *name, uint64_t inode, int type, void *files)
{
	(void)inode;
	if (type != DT_DIR)
		strings_add(files, name);
}

/* A file of the checkout's covers the host's by itself. */
static int list_covering(const struct session *session, const char *dir, struct strings *files)
{
	size_t layer = (size_t)layout_overlay_for(&session->layout, dir);
	AUTO(mem) char *checkout = session_checkout_path(session, layer);
	AUTO(mem)
	char *path = path_join(checkout ? checkout : "",
			       path_below(dir, session->layout.layers.items[layer].root));
	AUTO(fd) int fd = checkout ? fs_open_dir(AT_FDCWD, path) : FS_ABSENT;

	if (fs_each(fd, note_file, files) < 0)
		return -1;
	strings_sort(files);
	return 0;
}

int mask_cover_directory(const struct session *session, const struct mask_plan *plan,
			 const char *dir)
{
	AUTO(fd) int host = fs_open_dir(AT_FDCWD, dir);
	AUTO(strings) struct strings names = {0};
	AUTO(strings) struct strings covering = {0};
	const char *model = NULL;

	if (host == FS_ABSENT)
		return 0;

	AUTO(fd) int mask = lowers_make_dirs(session, LAYER_MASK, dir);

	if (mask < 0 || fs_list(host, &names) < 0 || list_covering(session, dir, &covering) < 0)
		return -1;
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *path = path_join(dir, *name);

		if (strings_search(&covering, *name) || strings_search(&plan->shown, path) ||
		    strings_search(&plan->dirs, path))
			continue;
		/* A link is cheaper than an inode. */
		if (model && (linkat(mask, model, mask, *name, 0) == 0 || errno == EEXIST))
			continue;
		if (marks_make_whiteout(mask, *name) < 0)
			return -1;
		model = *name;
	}
	return 0;
}

/* A rule needs its mount point. One that only opens a layer of its own is masked like the rest. */
static void add_ruled(const struct layout *layout, struct strings *shown)
{
	ARRAY_EACH(rule, &layout->rules) {
		const char *rest = path_below(rule->path, layout->workspace);

		if (rest && *rest && rule->access != ACCESS_HIDE && rule->access != ACCESS_COW)
			strings_add(shown, rule->path);
	}
}

int mask_make(const struct session *session, struct strings *shown, struct error *err)
{
	AUTO(mask_plan) struct mask_plan plan = {.shown = *shown};
	AUTO(bytes) struct bytes out = {0};

	*shown = (struct strings){0};
	add_ruled(&session->layout, &plan.shown);
	find_dirs(&plan, &session->layout);
	for (size_t layer = 0; layer < session->layout.layers.count; layer++) {
		AUTO(mem) char *old = session_layer_path(session, layer, LAYER_MASK);

		if (remove_tree(AT_FDCWD, old) < 0)
			return error_errno(err, "cannot remove %s", old);
	}
	ARRAY_EACH(dir, &plan.dirs)
		if (mask_cover_directory(session, &plan, *dir) < 0)
			return error_errno(
				err, "cannot keep the host's files in %s out of the session", *dir);
	table_begin(&out, KIND);
	table_put_strings(&out, &plan.shown);
	return table_save_unsynced(session, SHOWN_FILE, &out, err);
}

int mask_load(struct mask_plan *plan, const struct session *session, struct error *err)
{
	AUTO(table) struct table table = {0};

	if (table_load(&table, session, SHOWN_FILE, KIND, err) < 0)
		return -1;
	table_paths(&table, &plan->shown);
	if (table.unsound)
		return session_damaged(session, SHOWN_FILE, err);
	find_dirs(plan, &session->layout);
	return 0;
}

void mask_plan_cleanup(struct mask_plan *plan)
{
	strings_cleanup(&plan->shown);
	strings_cleanup(&plan->dirs);
}

#include "policy/history_rules.h"

#include <string.h>

#include "base/fs/fs.h"
#include "base/path.h"
#include "config/conf.h"
#include "policy/claude_dirs.h"

#define GLOB_CHARACTERS "*?["
#define EACH_FOLDER "/${dashed_each}/"

void histories_record(struct layout *layout, const char *dir, const char *pattern)
{
	ARRAY_EACH(history, &layout->histories)
		if (text_equal(history->dir, dir) && text_equal(history->pattern, pattern))
			return;
	*ARRAY_PUSH(&layout->histories) = (struct history){text_copy(dir), text_copy(pattern)};
}

/* What a private rule keeps out must not come back with an overlay; its transcripts are copied. */
static bool takes_history(const struct draft_rule *item)
{
	return item && (access_is_layered(item->rule.access) ||
			(item->rule.access == ACCESS_PRIVATE && item->rank != RANK_HOME));
}

/* path is the part before the pattern; without a pattern, it is the one file to save. */
static int add_history_at(struct files *files, const struct choice *choice, const char *path,
			  const char *pattern, struct error *err)
{
	AUTO(mem) char *real = fs_real_path(path);
	AUTO(mem) char *parent = path_parent(real);
	const struct draft_rule *item = draft_rule_for(&files->draft, real);
	/* Unlike other paths on the command line, this one need not exist yet. */
	struct request request = {ACCESS_SCRATCH, path,
				  choice->rank == RANK_FLAG ? RANK_CONFIG : choice->rank,
				  choice->setting->origin};

	if (path_below(files->layout->home, real))
		return error_set(err, "%s: history %s would show the whole home directory",
				 request.origin, choice->setting->value);
	if (!(takes_history(item) || (item && item->rule.access == ACCESS_RW)) &&
	    draft_add(&files->draft, &request, err) < 0)
		return -1;
	item = draft_rule_for(&files->draft, real);
	if (!takes_history(item))
		return 0;
	histories_record(files->layout, *pattern ? real : parent,
			 *pattern ? pattern : path_name(real));

	AUTO(mem) char *whole = path_join(real, pattern);

	if (files->draft.origins)
		setting_list_add(files->draft.origins, "history", whole, request.origin);
	return 0;
}

/* Whether the command can write at path, since all that hides it is a profile's. */
static bool is_writable_beneath(const struct draft *draft, const char *path)
{
	const struct draft_rule *item = draft_rule_for(draft, path);

	while (item && item->rule.access == ACCESS_HIDE && !item->binding && !item->rule.own)
		item = draft_rule_above(draft, item);
	return takes_history(item) && item->rule.access != ACCESS_COW;
}

/* Those that exist are shown. The rest of their parent stays hidden, and only takes new ones. */
static int add_folders(struct files *files, const struct choice *choice, const char *path,
		       const char *pattern, struct error *err)
{
	AUTO(mem) char *real = fs_real_path(path);
	AUTO(mem) char *folders = claude_dirs_pattern(files->layout->workspace);
	AUTO(mem) char *whole = path_join(folders, pattern);
	AUTO(strings) struct strings names = {0};

	claude_dirs_find(real, folders, &names);
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *folder = path_join(path, *name);

		if (add_history_at(files, choice, folder, pattern, err) < 0)
			return -1;
	}
	if (!is_writable_beneath(&files->draft, real))
		return 0;
	histories_record(files->layout, real, whole);

	AUTO(mem) char *shown = path_join(real, whole);

	if (files->draft.origins)
		setting_list_add(files->draft.origins, "history", shown, choice->setting->origin);
	return 0;
}

/* The pattern is split off first, so that a bracket in the name of $HOME is just a bracket. */
static int add_history(struct files *files, const struct choice *choice, struct error *err)
{
	const char *text = choice->setting->value, *pattern = text + strcspn(text, GLOB_CHARACTERS);
	const char *each = choice->rank == RANK_BUILT_IN ? strstr(text, EACH_FOLDER) : NULL;
	AUTO(mem) char *path = NULL;

	while (*pattern && pattern > text && pattern[-1] != '/')
		pattern--;

	AUTO(mem) char *head = text_copy_n(text, (size_t)((each ? each : pattern) - text));

	if (files_expand_path(files, choice, head, &path, err) < 0)
		return -1;
	return path ? (each ? add_folders : add_history_at)(files, choice, path, pattern, err) : 0;
}

int histories_add(struct files *files, struct error *err)
{
	ARRAY_EACH(choice, files->active)
		if (text_equal(choice->setting->key, "history") &&
		    add_history(files, choice, err) < 0)
			return -1;
	return 0;
}

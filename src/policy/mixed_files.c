#include "policy/mixed_files.h"

#include <string.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "policy/policy.h"
#include "policy/setting_files.h"

#define WHOLE "with-secrets"

bool mixed_files_has(const struct mixed_files *files, const char *path)
{
	ARRAY_EACH(file, files)
		if (text_equal(file->path, path))
			return true;
	return false;
}

/* A file that git tracks is in its objects too, and an altered copy would look like an edit. */
static bool is_projects_own(const struct layout *layout, const char *path)
{
	const char *inside = path_below(path, layout->workspace);

	return inside && !text_after(inside, ".git/") && !strstr(inside, "/.git/");
}

static void add(struct policy *policy, const char *path, struct mixed_file file)
{
	struct mixed_files *files = &policy->mixed;
	AUTO(mem) char *real = fs_real_path(path);
	const struct rule *rule = layout_rule_for(&policy->layout, real);

	if (!rule || rule->access == ACCESS_HIDE || rule->access == ACCESS_PRIVATE ||
	    rule->access == ACCESS_LOGIN || is_projects_own(&policy->layout, real))
		return;
	/* Whoever keeps its changes means the whole file: the other entries could not be put back.
	 */
	if (file.lists_projects && (rule->access == ACCESS_COW || rule->access == ACCESS_RW))
		return;
	if (strings_contain(&files->whole, real) || mixed_files_has(files, real))
		return;
	file.path = text_copy(real);
	*ARRAY_PUSH(files) = file;
}

static void keep_whole(struct policy *policy, const char *path, bool is_remembered)
{
	AUTO(mem) char *real = fs_real_path(path);
	AUTO(mem) char *line = text_format(WHOLE "=%s", real);

	strings_add(&policy->mixed.whole, real);
	if (is_remembered && !strings_contain(&policy->remembered, line))
		strings_add(&policy->remembered, line);
}

static int choose_whole(struct policy *policy, const struct active_settings *active,
			const struct strings *remembered, struct error *err)
{
	ARRAY_EACH(line, remembered)
		if (text_after(*line, WHOLE "="))
			keep_whole(policy, text_after(*line, WHOLE "="), true);
	ARRAY_EACH(choice, active) {
		AUTO(strings) struct strings paths = {0};

		if (text_equal(choice->setting->key, WHOLE) &&
		    setting_files_list(choice, &policy->layout, &paths, err) < 0)
			return -1;
		ARRAY_EACH(path, &paths)
			keep_whole(policy, *path, choice->setting->is_flag);
	}
	return 0;
}

static int check_sizes(const struct mixed_files *files, struct error *err)
{
	struct stat status;

	ARRAY_EACH(file, files) {
		if (!could_read(stat(file->path, &status), file->path) ||
		    status.st_size <= MIXED_FILE_LIMIT)
			continue;
		(void)error_set(err, "%s is too large to be searched for secrets: over %d MiB",
				file->path, MIXED_FILE_LIMIT >> 20);
		return error_hint(err,
				  "--with-secrets shows it as it is; --hide shows nothing of it");
	}
	return 0;
}

int mixed_files_choose(struct policy *policy, const struct active_settings *active,
		       const struct strings *remembered, const struct strings *git_files,
		       struct error *err)
{
	if (choose_whole(policy, active, remembered, err) < 0)
		return -1;
	ARRAY_EACH(path, git_files)
		add(policy, *path, (struct mixed_file){.syntax = SYNTAX_GIT});
	ARRAY_EACH(choice, active) {
		bool lists_projects = text_equal(choice->setting->key, "without-other-projects");
		AUTO(strings) struct strings paths = {0};

		if ((lists_projects || text_equal(choice->setting->key, "without-secrets")) &&
		    setting_files_list(choice, &policy->layout, &paths, err) < 0)
			return -1;
		ARRAY_EACH(path, &paths)
			add(policy, *path,
			    (struct mixed_file){.lists_projects = lists_projects,
						.syntax = secrets_syntax_of(*path)});
	}
	return check_sizes(&policy->mixed, err);
}

void mixed_files_cleanup(struct mixed_files *files)
{
	ARRAY_EACH(file, files)
		free(file->path);
	free(files->items);
	strings_cleanup(&files->whole);
}

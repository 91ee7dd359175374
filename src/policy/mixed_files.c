#include "policy/mixed_files.h"

#include <string.h>

#include "base/escape.h"
#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/fs/memo.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "policy/policy.h"
#include "policy/setting_files.h"

#define WHOLE "with-secrets"
#define WITHOUT_OTHERS "without-other-projects"
#define REVIEWED_WHOLE "reviewed-whole="

enum {
	IN_DIRECTORY_LIMIT = 64 << 10
};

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

/* Gives whether it is new, and will be shown as a copy. */
static bool add(struct policy *policy, const char *path, struct mixed_file file)
{
	struct mixed_files *files = &policy->mixed;
	AUTO(mem) char *real = route_real_path(path, policy->layout.home);
	const struct rule *rule = layout_rule_for(&policy->layout, real);

	if (!rule || rule->access == ACCESS_HIDE || rule->access == ACCESS_PRIVATE ||
	    rule->access == ACCESS_LOGIN || is_projects_own(&policy->layout, real))
		return false;
	/* Whoever keeps its changes means the whole file: the other entries could not be put back.
	 */
	if (file.lists_projects && !text_equal(real, files->servers_file) &&
	    (rule->access == ACCESS_COW || rule->access == ACCESS_RW))
		return false;
	if (strings_contain(&files->whole, real) || mixed_files_has(files, real))
		return false;
	file.path = text_copy(real);
	*ARRAY_PUSH(files) = file;
	return true;
}

static void add_reference(struct policy *policy, const struct reference *reference)
{
	if (!add(policy, reference->path, (struct mixed_file){.syntax = reference->syntax}) ||
	    !reference->secret)
		return;

	AUTO(mem) char *path = escape_path(policy->layout.home, reference->path);
	AUTO(mem) char *secret = escape_text(reference->secret);

	strings_take(&policy->warnings,
		     text_format("%s in %s is withheld, so a hook or a server may fail; in the "
				 "config, \"" WHOLE " = %s\" passes it",
				 secret, path, path));
}

/* A large program is not the user's own, and a copy with parts left out might not run. */
static void add_if_text(struct policy *policy, const struct tree_walk *walk)
{
	AUTO(bytes) struct bytes text = {0};

	if (!could_read(fs_read(walk->dir, walk->name, IN_DIRECTORY_LIMIT, &text), walk->path) ||
	    memchr(bytes_text(&text), '\0', text.size))
		return;

	bool is_script = text_after(bytes_text(&text), "#!");
	struct mixed_file file = {.syntax =
					  is_script ? SYNTAX_CODE : secrets_syntax_of(walk->path)};
	AUTO(secrets) struct secrets found = {0};

	secrets_find(&text, (struct secret_search){.syntax = file.syntax}, &found);
	if (found.count > 0)
		add(policy, walk->path, file);
}

static void add_all_below(struct policy *policy, const char *dir)
{
	AUTO(mem) char *real = route_real_path(dir, policy->layout.home);
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(AT_FDCWD, real, real);

	while (tree_walk_next(&walk)) {
		if (walk.type == DT_DIR && !text_equal(walk.name, ".git") &&
		    !text_equal(walk.name, "node_modules") &&
		    !text_equal(walk.name, "site-packages"))
			tree_walk_enter(&walk);
		else if (walk.type == DT_REG)
			add_if_text(policy, &walk);
	}
	could_read(tree_walk_check(&walk), real);
}

static void add_named(struct policy *policy, const char *path, bool lists_projects)
{
	if (S_ISDIR(memo_stat(path)))
		add_all_below(policy, path);
	else
		add(policy, path,
		    (struct mixed_file){.lists_projects = lists_projects,
					.syntax = secrets_syntax_of(path)});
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

static bool is_users_cow(const struct active_settings *active, const char *name)
{
	ARRAY_EACH(choice, active)
		if (choice->rank != RANK_BUILT_IN && text_equal(choice->setting->key, "cow") &&
		    text_equal(path_name(choice->setting->value), name))
			return true;
	return false;
}

/* It need not exist yet. A cow rule of the user's own asks for all of it to be reviewed. */
static void find_servers_file(struct policy *policy, const struct active_settings *active,
			      const struct strings *remembered, const char *name)
{
	AUTO(mem) char *line = text_format(REVIEWED_WHOLE "%s", name);

	if (is_users_cow(active, name) || strings_contain(remembered, line)) {
		strings_add(&policy->remembered, line);
		return;
	}
	ARRAY_EACH(rule, &policy->layout.rules)
		if (!policy->mixed.servers_file && rule->access == ACCESS_COW &&
		    rule->type != RULE_LINK && layout_is_copied(&policy->layout, rule) &&
		    text_equal(path_name(rule->alias ? rule->alias : rule->path), name))
			policy->mixed.servers_file = text_copy(rule->path);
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
		       const struct references *references, struct error *err)
{
	if (choose_whole(policy, active, remembered, err) < 0)
		return -1;
	ARRAY_EACH(path, git_files)
		add(policy, *path, (struct mixed_file){.syntax = SYNTAX_GIT});
	ARRAY_EACH(reference, references)
		add_reference(policy, reference);
	ARRAY_EACH(choice, active) {
		bool lists_projects = text_equal(choice->setting->key, WITHOUT_OTHERS);
		AUTO(strings) struct strings paths = {0};

		if (lists_projects && choice->rank == RANK_BUILT_IN)
			find_servers_file(policy, active, remembered,
					  path_name(choice->setting->value));

		if ((lists_projects || text_equal(choice->setting->key, "without-secrets")) &&
		    setting_files_list(choice, &policy->layout, &paths, err) < 0)
			return -1;
		ARRAY_EACH(path, &paths)
			add_named(policy, *path, lists_projects);
	}
	return check_sizes(&policy->mixed, err);
}

void mixed_files_cleanup(struct mixed_files *files)
{
	ARRAY_EACH(file, files)
		free(file->path);
	free(files->items);
	free(files->servers_file);
	strings_cleanup(&files->whole);
}

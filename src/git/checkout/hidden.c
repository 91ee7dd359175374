#include "git/checkout/hidden.h"

#include "base/failure.h"
#include "base/path.h"
#include "base/zone.h"
#include "git/pin.h"
#include "git/run.h"
#include "git/view.h"

/* update-index fails on a path that the index lacks, so ls-files picks first. */
static const char script[] = "xargs -0 git --literal-pathspecs ls-files -z -t -- |\n"
			     "sed -zn 's/^[HS] //p' | git update-index -z $2 --stdin\n";

/* A frozen session's commit may have a file that the host lacks. */
static bool may_hide_tracked(const struct session *session, const struct rule *rule)
{
	if (rule->access != ACCESS_HIDE || (rule->type == RULE_ABSENT && !session->from))
		return false;

	AUTO(mem) char *parent = path_parent(rule->path);

	return zone_is_reviewed(&session->layout, parent);
}

static bool has_rule_below(const struct session *session, const char *tree)
{
	ARRAY_EACH(rule, &session->layout.rules)
		if (path_below(rule->path, tree) && may_hide_tracked(session, rule))
			return true;
	return false;
}

/* Those that the session started with, unmarked. */
static void list_hidden(const struct session *session, const struct repository *repository,
			const char *tree, struct bytes *names)
{
	AUTO(mem) char *index = pin_index_path(session, repository);
	AUTO(mem) char *setting = text_format("GIT_INDEX_FILE=%s", index);
	AUTO(bytes) struct bytes listed = {0};
	struct git_call call = {.git_dir = repository_host_dir(repository),
				.env = (const char *const[]){setting, NULL},
				.out = &listed};
	size_t at = 0;

	if (!git_dir_has(AT_FDCWD, index) || git_ask(&call, GIT("ls-files", "-z", "-t")) != 0)
		return;
	for (const char *line; (line = bytes_next(&listed, &at, '\0'));) {
		const char *name = text_after(line, "H ");
		AUTO(mem) char *path = name ? path_join(tree, name) : NULL;

		if (name && layout_rule_for(&session->layout, path)->access == ACCESS_HIDE)
			bytes_add_field(names, name);
	}
}

static int set_marks(const struct session *session, const struct repository *repository,
		     const char *option, struct error *err)
{
	AUTO(bytes) struct bytes names = {0};

	if (!has_rule_below(session, "/"))
		return 0;

	AUTO(mem) char *tree = repository_work_tree(session, repository->git_dir);

	if (tree && has_rule_below(session, tree))
		list_hidden(session, repository, tree, &names);
	if (failure_check(err) < 0)
		return -1;
	if (names.size == 0)
		return 0;
	return view_run(session, repository,
			&(struct view_call){.view = VIEW_WRITABLE,
					    .script = script,
					    .args = (const char *const[]){option, NULL},
					    .input = &names},
			err);
}

int hidden_mark(const struct session *session, const struct repository *repository,
		struct error *err)
{
	return set_marks(session, repository, "--skip-worktree", err);
}

int hidden_unmark(const struct session *session, const struct repository *repository,
		  struct error *err)
{
	return set_marks(session, repository, "--no-skip-worktree", err);
}

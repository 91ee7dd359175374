#include "git/checkout/frozen_pin.h"

#include <errno.h>
#include <string.h>

#include "base/failure.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "git/checkout/advance.h"
#include "git/pin.h"
#include "git/refs/reflog.h"
#include "git/run.h"
#include "overlay/lowers.h"
#include "overlay/marks.h"

enum {
	EXCLUDES_LIMIT = 16 << 20
};

static int pin_text(const struct session *session, const struct repository *repository,
		    const char *dir, const char *name, const char *text, struct error *err)
{
	AUTO(mem) char *path = path_join(dir, name);

	if (remove_tree(session->fd, PIN_STAGED) < 0 ||
	    fs_create(session->fd, PIN_STAGED, text, strlen(text), 0644) < 0)
		return error_errno(err, "cannot write to %s", session->path);
	return pin_replace(session, repository, path, PIN_STAGED, err);
}

static int white_out(const struct session *session, const char *path)
{
	AUTO(mem) char *parent = path_parent(path);
	AUTO(fd) int dir = lowers_make_dirs(session, LAYER_PIN, parent);

	if (dir < 0 || remove_tree(dir, path_name(path)) < 0)
		return -1;
	return marks_make_whiteout(dir, path_name(path));
}

static int drop_operation(const struct session *session, const struct repository *repository,
			  struct error *err)
{
	AUTO(mem)
	char *pin_path = repository_path_in(session, repository, LAYER_PIN, repository->git_dir);
	AUTO(fd) int pin = fs_open_dir(AT_FDCWD, pin_path);
	const struct git_name *name;

	for (size_t i = 0; (name = git_name_at(i)); i++) {
		if (name->kind != NAME_OPERATION || !git_dir_has(pin, name->path))
			continue;

		AUTO(mem) char *path = path_join(repository->git_dir, name->path);

		if (white_out(session, path) < 0)
			return error_errno(err, "cannot keep %s out of the session", path);
	}
	return 0;
}

/* Only git can write a reftable. $2 is the commit, and $3 any branch. */
static int set_head_by_git(const struct session *session, const struct repository *repository,
			   const char *commit, const char *branch, struct error *err)
{
	static const char script[] =
		"reason='" REFLOG_FOLLOWED "'\n"
		"git for-each-ref --include-root-refs --format='delete %(refname)' "
		"CHERRY_PICK_HEAD \\\n"
		"  REVERT_HEAD REBASE_HEAD MERGE_AUTOSTASH | git update-ref --stdin\n"
		"git update-ref -m \"$reason\" --no-deref \"${3:-HEAD}\" $2\n"
		"[ -z \"$3\" ] || git symbolic-ref -m \"$reason\" HEAD \"$3\"\n";
	struct view_call call = {.view = VIEW_WRITABLE,
				 .script = script,
				 .args = (const char *const[]){commit, branch, NULL}};

	if (view_run(session, repository, &call, err) < 0)
		return -1;
	return advance_start(session, repository_index(session, repository), err);
}

static int set_head(const struct session *session, const struct repository *repository,
		    const char *commit, const char *branch, struct error *err)
{
	AUTO(mem) char *table = path_join(repository->common_dir, "reftable");
	AUTO(mem) char *id = text_format("%s\n", commit);
	AUTO(mem) char *head = branch ? text_format("ref: %s\n", branch) : text_copy(id);

	if (git_dir_has(AT_FDCWD, table))
		return set_head_by_git(session, repository, commit, branch, err);
	/* The user may have moved the branch since it was looked up. */
	if (branch && pin_text(session, repository, repository->common_dir, branch, id, err) < 0)
		return -1;
	return pin_text(session, repository, repository->git_dir, "HEAD", head, err);
}

/* A commit may bring this index to the host, where the user's skip-worktree marks must last. */
static int carry_marks(const struct session *session, const struct repository *repository,
		       struct error *err)
{
	static const char script[] =
		"marked=$GIT_INDEX_FILE.marked; trap 'rm -f \"$marked\"' EXIT\n"
		"(unset GIT_INDEX_FILE; git ls-files -z -t) | sed -zn 's/^S //p' | sort -z "
		">\"$marked\"\n"
		"git ls-files -z -t | sed -zn 's/^H //p' | sort -z | comm -z12 - \"$marked\" |\n"
		"  git -c core.splitIndex=false update-index -z --skip-worktree --stdin\n";
	AUTO(mem) char *hosts = path_join(repository->git_dir, "index");
	AUTO(mem) char *tree = repository_work_tree(session, repository->git_dir);
	AUTO(mem) char *setting = text_format("GIT_INDEX_FILE=%s/" PIN_STAGED, session->path);
	struct git_call call = {.git_dir = repository->git_dir,
				.work_tree = tree,
				.env = (const char *const[]){setting, "LC_ALL=C", NULL}};

	if (!tree || !index_file_may_have_marks(hosts))
		return 0;
	return git_run(&call, (const char *const[]){"sh", "-ec", script, NULL}, err);
}

int frozen_pin_checkout(const struct session *session, const struct repository *repository,
			struct index_file *index, const char *commit, const char *branch,
			struct error *err)
{
	AUTO(mem) char *path = path_join(repository->git_dir, "index");

	if (drop_operation(session, repository, err) < 0 ||
	    set_head(session, repository, commit, branch, err) < 0 ||
	    index_file_save(index, session->fd, PIN_STAGED, err) < 0 ||
	    carry_marks(session, repository, err) < 0)
		return -1;
	return pin_replace(session, repository, path, PIN_STAGED, err);
}

static bool differs_in_rules(const struct host_survey *survey)
{
	ARRAY_EACH(name, &survey->differing)
		if (text_equal(path_name(*name), ".gitignore"))
			return true;
	return false;
}

/* Adds those of the host's ignored names that the commit's rules ignore too; sorted. */
static void list_ignored(const struct session *session, const struct repository *repository,
			 const struct cached_part *part, const struct host_survey *survey,
			 struct strings *ignored)
{
	AUTO(mem)
	char *tree = text_format("%s/" CHECKOUTS_DIR "/%s/tree/%s", session->store->path,
				 session->checkout, part->place);
	AUTO(bytes) struct bytes input = {0};
	AUTO(bytes) struct bytes out = {0};
	struct git_call call = {
		.git_dir = repository->git_dir, .work_tree = tree, .input = &input, .out = &out};
	size_t at = 0;

	/* "./" keeps a leading colon from being pathspec magic. */
	ARRAY_EACH(name, &survey->ignored)
		bytes_printf(&input, "./%s%c", *name, '\0');
	if (git_ask(&call, GIT("check-ignore", "--no-index", "-z", "--stdin")) != 0)
		return;
	for (const char *name; (name = bytes_next(&out, &at, '\0'));)
		strings_add(ignored, name + strlen("./"));
	strings_sort(ignored);
}

static void add_pattern(struct bytes *patterns, const char *name)
{
	bytes_add_text(patterns, "\n/");
	for (; *name; name++) {
		if (*name == '\n')
			bytes_add_text(patterns, "?");
		else
			bytes_printf(patterns, strchr("\\*?[ ", *name) ? "\\%c" : "%c", *name);
	}
}

int frozen_pin_excludes(const struct session *session, const struct repository *repository,
			const struct cached_part *part, const struct host_survey *survey,
			struct error *err)
{
	AUTO(mem) char *path = path_join(repository->common_dir, "info/exclude");
	AUTO(mem) char *pinned = repository_path_in(session, repository, LAYER_PIN, path);
	AUTO(strings) struct strings ignored = {0};
	AUTO(bytes) struct bytes patterns = {0};

	if (remove_tree(AT_FDCWD, pinned) < 0)
		return error_errno(err, "cannot remove %s", pinned);
	if (survey->ignored.count == 0 || !differs_in_rules(survey))
		return 0;
	list_ignored(session, repository, part, survey, &ignored);
	if (ignored.count == survey->ignored.count)
		return 0;
	could_read(fs_read(AT_FDCWD, path, EXCLUDES_LIMIT, &patterns), path);
	ARRAY_EACH(name, &survey->ignored)
		if (!strings_search(&ignored, *name))
			add_pattern(&patterns, *name);
	bytes_add_text(&patterns, "\n");
	return pin_text(session, repository, repository->common_dir, "info/exclude", patterns.data,
			err);
}

int frozen_pin_hidden(const struct session *session, struct error *err)
{
	const struct layout *layout = &session->layout;

	ARRAY_EACH(rule, &layout->rules) {
		int layer = layout_overlay_for(layout, rule->path);
		AUTO(mem)
		char *checkout = layer < 0 ? NULL : session_checkout_path(session, (size_t)layer);

		if (rule->access != ACCESS_HIDE || !checkout)
			continue;

		AUTO(mem)
		char *cached = path_join(checkout,
					 path_below(rule->path, layout->layers.items[layer].root));

		/* Where the rule above hides it already, the pin has no directory for it. */
		if (git_dir_has(AT_FDCWD, cached) && white_out(session, rule->path) < 0 &&
		    errno != ENOTDIR)
			return error_errno(err, "cannot hide %s", rule->path);
	}
	return 0;
}

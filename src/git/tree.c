#include "git/tree.h"

#include <string.h>

#include "base/fs/remove.h"
#include "base/path.h"
#include "git/history.h"
#include "git/refs/moves.h"
#include "git/view.h"

#define EDITS_DIR "git/edits"

/* $2 is the commit. */
#define OWN_INDEX                                                                                  \
	"export GIT_INDEX_FILE=/tmp/ephemeral.index\n"                                             \
	"commit=${2:-$(git hash-object -t tree /dev/null)}\n"                                      \
	"own() { git $lfs -c core.splitIndex=false -c core.sparseCheckout=false -c "               \
	"index.sparse=false "                                                                      \
	"\"$@\"; }\n"

/* In a view that cannot be written to, LFS needs another place for what it reads. */
#define ONLY_READS "lfs='-c lfs.storage=/tmp/ephemeral.lfs'\n"

/* Where the worktree is gone, so are its ignore files. Git reads marked ones from the index. */
static const char survey_script[] = ONLY_READS OWN_INDEX
	"[ ! -f \"$GIT_DIR/index\" ] || cp -p \"$GIT_DIR/index\" $GIT_INDEX_FILE\n"
	"own ls-tree -r -z --name-only $commit; printf '\\0'\n"
	"own -c diff.autoRefreshIndex=true diff -z --name-only --no-renames --no-relative "
	"--ignore-submodules=all $commit --; printf '\\0'\n"
	"own ls-files -z -v | sed -zn 's/^[Sa-z] //p'; printf '\\0'\n"
	"own ls-files -z --deleted -- .gitignore '*/.gitignore' >/tmp/ephemeral.gone\n"
	"own update-index -z --skip-worktree --stdin </tmp/ephemeral.gone\n"
	"own ls-files -z --others --exclude-standard\n";

/* A partial clone lacks the blobs that it never checked out. */
static const char write_script[] =
	OWN_INDEX "own read-tree $commit\n"
		  "own update-index -z --force-remove --stdin <" VIEW_SHOWN "/removed\n"
		  "own update-index -z --index-info <" VIEW_SHOWN "/entries\n"
		  "own update-index -z --add --replace --stdin <" VIEW_SHOWN "/added\n"
		  "own write-tree --missing-ok\n";

static const char compare_script[] =
	ONLY_READS OWN_INDEX "own read-tree $commit\n"
			     "cd " VIEW_SHOWN "; export GIT_WORK_TREE=" VIEW_SHOWN "\n"
			     "own update-index -z --add --remove --replace --info-only --stdin\n"
			     "own diff-index -z --cached --no-renames $commit --\n";

static int run(const struct session *session, const struct repository *repository,
	       const char *commit, struct view_call call, struct error *err)
{
	AUTO(mem) char *work_tree = repository_work_tree(session, repository->git_dir);

	call.work_tree = work_tree;
	call.args = (const char *const[]){commit, NULL};
	return view_run(session, repository, &call, err);
}

static void read_list(struct bytes *printed, size_t *at, struct strings *paths)
{
	for (const char *path; (path = bytes_next(printed, at, '\0')) && *path;)
		strings_add(paths, path);
	strings_sort(paths);
}

int tree_survey(struct tree_survey *survey, const struct session *session,
		const struct repository *repository, const char *commit, struct error *err)
{
	AUTO(bytes) struct bytes printed = {0};
	struct view_call call = {.view = VIEW_SESSION, .script = survey_script, .out = &printed};
	size_t at = 0;

	if (run(session, repository, commit, call, err) < 0)
		return -1;
	read_list(&printed, &at, &survey->tracked);
	read_list(&printed, &at, &survey->differing);
	read_list(&printed, &at, &survey->marked);
	read_list(&printed, &at, &survey->untracked);
	return 0;
}

void tree_survey_cleanup(struct tree_survey *survey)
{
	strings_cleanup(&survey->tracked);
	strings_cleanup(&survey->differing);
	strings_cleanup(&survey->marked);
	strings_cleanup(&survey->untracked);
}

static int write_list(int dir, const char *name, const struct bytes *list)
{
	return fs_create(dir, name, bytes_text(list), list->size, 0600);
}

static int write_edits(const struct session *session, const struct tree_edits *edits)
{
	if (remove_tree(session->fd, EDITS_DIR) < 0)
		return -1;

	AUTO(fd) int dir = fs_make_dirs(session->fd, EDITS_DIR, 0700);

	if (dir < 0 || write_list(dir, "removed", &edits->removed) < 0 ||
	    write_list(dir, "entries", &edits->entries) < 0)
		return -1;
	return write_list(dir, "added", &edits->added);
}

char *tree_write(const struct session *session, const struct repository *repository,
		 const char *commit, const struct tree_edits *edits, struct error *err)
{
	AUTO(mem) char *dir = path_join(session->path, EDITS_DIR);
	AUTO(bytes) struct bytes printed = {0};
	struct view_call call = {
		.view = VIEW_WRITABLE, .script = write_script, .shown = dir, .out = &printed};
	size_t at = 0;

	if (write_edits(session, edits) < 0) {
		(void)error_errno(err, "cannot write to %s", dir);
		return NULL;
	}
	if (run(session, repository, commit, call, err) < 0)
		return NULL;
	best_effort(remove_tree(session->fd, EDITS_DIR));

	const char *id = bytes_next(&printed, &at, '\n');

	if (git_is_object_id(id))
		return text_copy(id);
	(void)error_set(err, "git did not name the tree");
	return NULL;
}

void tree_edits_cleanup(struct tree_edits *edits)
{
	bytes_cleanup(&edits->removed);
	bytes_cleanup(&edits->entries);
	bytes_cleanup(&edits->added);
}

int tree_compare(const struct session *session, const struct repository *repository,
		 const char *commit, const char *dir, const struct bytes *paths,
		 struct strings *versions, struct error *err)
{
	AUTO(bytes) struct bytes raw = {0};
	struct view_call call = {.view = VIEW_SESSION,
				 .script = compare_script,
				 .shown = dir,
				 .input = paths,
				 .out = &raw};

	if (run(session, repository, commit, call, err) < 0)
		return -1;
	history_add_versions(&raw, versions);
	return 0;
}

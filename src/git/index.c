#include "git/index.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/zone.h"
#include "git/repository.h"
#include "git/run.h"
#include "git/view.h"

static bool ask(const char *git_dir, const char *index, const char *const *argv, struct bytes *out)
{
	AUTO(mem) char *setting = text_format("GIT_INDEX_FILE=%s", index);
	struct git_call call = {
		.git_dir = git_dir, .env = (const char *const[]){setting, NULL}, .out = out};

	return git_ask(&call, argv) == 0;
}

bool git_index_equal(const char *git_dir, const char *a, const char *b)
{
	const char *const *list = GIT("ls-files", "-z", "--stage", "-v");
	AUTO(bytes) struct bytes left = {0};
	AUTO(bytes) struct bytes right = {0};

	return ask(git_dir, a, list, &left) && ask(git_dir, b, list, &right) &&
	       bytes_equal(&left, &right);
}

bool git_index_is_complete(const char *git_dir, const char *index)
{
	return ask(git_dir, index,
		   GIT("rev-list", "--quiet", "--objects", "--exclude-promisor-objects",
		       "--single-worktree", "--indexed-objects"),
		   NULL);
}

/* It needs no object that is not there, and fails for a file that differs, which is no matter. */
static const char refresh_script[] =
	"export GIT_INDEX_FILE=/tmp/ephemeral.index\n"
	"cp -p \"$GIT_DIR/index\" $GIT_INDEX_FILE\n"
	"git -c core.splitIndex=false -c lfs.storage=/tmp/ephemeral.lfs \\\n"
	"  update-index -q --unmerged --ignore-submodules --refresh >&2 ||\n"
	"  [ $? = 1 ]\n"
	"cat $GIT_INDEX_FILE\n";

/* Many have LFS set up, and few of their repositories use it. */
static bool uses_filter(const char *git_dir, const char *tree)
{
	AUTO(bytes) struct bytes names = {0};
	struct git_call call = {.git_dir = git_dir, .work_tree = tree, .out = &names};

	return git_ask(&call, GIT("ls-files", "--", ".", ":(exclude,attr:!filter)")) != 0 ||
	       names.size > 0;
}

/* Without a filter git runs no program, and the host's files are far quicker to look at. */
static int refresh_on_host(const char *git_dir, const char *tree, const char *temporary,
			   struct error *err)
{
	AUTO(mem) char *index = path_join(git_dir, "index");
	AUTO(mem) char *setting = text_format("GIT_INDEX_FILE=%s", temporary);
	AUTO(mem) char *lock = text_format("%s.lock", temporary);
	struct git_call call = {.git_dir = git_dir,
				.work_tree = tree,
				.config = (const char *const[]){"core.splitIndex=false", NULL},
				.env = (const char *const[]){setting, NULL}};
	struct entry entry;

	if (remove_tree(AT_FDCWD, temporary) < 0 || remove_tree(AT_FDCWD, lock) < 0 ||
	    fs_stat(AT_FDCWD, index, &entry) < 0 ||
	    copy_entry(AT_FDCWD, index, AT_FDCWD, temporary, &entry) < 0)
		return error_errno(err, "cannot write %s", temporary);

	int status = git_try(
		&call, GIT("update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"),
		err);

	if (status < 0 || status > 1)
		return status < 0 ? -1 : 0;

	AUTO(fd) int out = fs_open_file(AT_FDCWD, temporary);

	return out < 0 || fsync(out) < 0 ? error_errno(err, "cannot write %s", temporary) : 1;
}

int git_index_refresh(const struct session *session, const char *git_dir, const char *temporary,
		      struct error *err)
{
	AUTO(mem) char *common_dir = repository_common_dir_of(git_dir);
	AUTO(mem) char *tree = repository_work_tree(session, git_dir);
	AUTO(mem) char *index = path_join(git_dir, "index");
	struct repository repository = {.git_dir = (char *)git_dir, .common_dir = common_dir};
	/* A file that is written from here on must not pass for older than the index. */
	int64_t began = clock_file_time();

	if (!tree || !zone_is_reviewed(&session->layout, tree) ||
	    !repository_is_reviewed(&session->layout, &repository))
		return 0;

	if (!uses_filter(git_dir, tree))
		return failure_check(err) < 0 ? -1 : refresh_on_host(git_dir, tree, temporary, err);

	AUTO(fd) int out = open(temporary, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	struct view_call call = {
		.view = VIEW_HOST, .script = refresh_script, .work_tree = tree, .out_fd = out};

	if (out < 0)
		return error_errno(err, "cannot write %s", temporary);
	if (view_run(session, &repository, &call, err) < 0)
		return git_met_fault(err) ? -1 : 0;
	if (copy_set_mtime(out, NULL, began) < 0 || fsync(out) < 0)
		return error_errno(err, "cannot write %s", temporary);
	return git_index_equal(git_dir, index, temporary);
}

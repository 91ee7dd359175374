#include "git/smudge.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fd.h"
#include "base/fs/fs.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "git/attributes.h"
#include "git/blob.h"
#include "git/filters.h"
#include "git/repository.h"
#include "git/view.h"

#define OUT_DIR "smudging"

/* LFS writes beside the objects that it reads. */
#define BEGIN                                                                                      \
	"own=/tmp/ephemeral.smudge; mkdir -p $own/lfs\n"                                           \
	"store=${2:-lfs}; case $store in /*) ;; *) store=$1/$store ;; esac\n"                      \
	"[ ! -d \"$store/objects\" ] || ln -s \"$store/objects\" $own/lfs/objects\n"               \
	"git() { command git -c lfs.storage=$own/lfs -c lfs.transfer.maxRetries=1 -c "             \
	"core.splitIndex=false \"$@\"; }\n"

static const char checkout_script[] = BEGIN "export GIT_INDEX_FILE=$own/index\n"
					    "git update-index -z --index-info\n"
					    "git checkout-index -a --prefix=" VIEW_SHOWN "/\n";
static const char blob_script[] = BEGIN "git cat-file --filters --path=\"$3\" \"$4\"\n";

static int run(const struct session *session, const struct repository *repository,
	       struct view_call call, const char *name, const char *id, struct error *err)
{
	AUTO(mem) char *tree = repository_work_tree(session, repository->git_dir);
	AUTO(mem)
	char *store = git_ask_line((struct git_call){.git_dir = repository_host_dir(repository)},
				   GIT("config", "lfs.storage"));

	call.view = VIEW_HOST;
	call.work_tree = tree;
	call.args = (const char *const[]){store ? store : "", name, id, NULL};
	return view_run(session, repository, &call, err);
}

static int list_entries(const struct git_call *checkout, const char *const *argv,
			struct bytes *entries, struct error *err)
{
	struct git_call call = *checkout;

	call.input = NULL;
	call.out = entries;
	return git_run(&call, argv, err);
}

/* A sparse checkout has only some of the entries as files. */
static int choose(const struct git_call *checkout, struct bytes *entries, struct strings *names,
		  struct error *err)
{
	AUTO(bytes) struct bytes filtered = {0};
	AUTO(fd) int tree = fs_open_dir(AT_FDCWD, checkout->work_tree);
	struct entry file;
	size_t at = 0;

	if (list_entries(checkout,
			 GIT("ls-files", "-z", "--stage", "--", ".", ":(exclude,attr:!filter)"),
			 &filtered, err) < 0)
		return -1;
	for (const char *entry; (entry = bytes_next(&filtered, &at, '\0'));) {
		const char *name = entry + strcspn(entry, "\t") + 1;

		if (fs_stat(tree, name, &file) < 0)
			return error_errno(err, "cannot look at %s", name);
		if (!S_ISREG(file.mode))
			continue;
		strings_add(names, name);
		bytes_add_field(entries, entry);
	}
	strings_sort(names);
	if (names->count == 0)
		return 0;
	return list_entries(checkout,
			    GIT("ls-files", "-z", "--stage", "--", ":(glob)**/.gitattributes"),
			    entries, err);
}

/* What the filter left is not trusted to be the files alone. */
static int take_file(int out, int tree, const char *name)
{
	AUTO(fd) int from = fs_open_parent(out, name);
	AUTO(fd) int to = fs_open_parent(tree, name);
	AUTO(fd) int file = fs_open_file(from, path_name(name));

	return file < 0 || to < 0 ? -1 : renameat(from, path_name(name), to, path_name(name));
}

int smudge_checkout(const struct session *session, const struct repository *repository,
		    const struct git_call *checkout, struct strings *replaced, struct error *err)
{
	AUTO(mem) char *dir = text_format("%s/" OUT_DIR "-%d", session->path, getpid());
	AUTO(bytes) struct bytes entries = {0};
	struct view_call call = {
		.script = checkout_script, .shown = dir, .writes_shown = true, .input = &entries};

	if (!blob_may_filter(checkout->git_dir) || !filters_exist(checkout->git_dir))
		return failure_check(err);
	if (choose(checkout, &entries, replaced, err) < 0)
		return -1;
	if (replaced->count == 0)
		return 0;

	AUTO(fd) int out = remove_tree(AT_FDCWD, dir) < 0 ? -1 : fs_make_dirs(AT_FDCWD, dir, 0700);
	AUTO(fd) int tree = fs_open_dir(AT_FDCWD, checkout->work_tree);

	if (out < 0)
		return error_errno(err, "cannot make %s", dir);
	if (run(session, repository, call, NULL, NULL, err) < 0)
		return error_prefix(err, "a filter of git's failed");
	ARRAY_EACH(name, replaced)
		if (take_file(out, tree, *name) < 0)
			return error_errno(err, "cannot check out %s", *name);
	return remove_tree(AT_FDCWD, dir) < 0 ? error_errno(err, "cannot remove %s", dir) : 0;
}

static bool has_filter(const char *tree, const char *name)
{
	AUTO(bytes) struct bytes names = {0};
	AUTO(strings) struct strings found = {0};

	bytes_add_field(&names, name);
	attributes_find(tree, &names, ATTRIBUTES("filter"), &found);
	return found.count > 0;
}

bool smudge_blob(const struct session *session, const struct repository *repository,
		 const char *name, const char *id, struct bytes *out)
{
	AUTO(mem) char *tree = repository_work_tree(session, repository->git_dir);
	AUTO(mem) char *path = text_format("--path=%s", name);
	struct error err;

	if (!blob_may_filter(tree))
		return blob_read_as_stored(tree, id, out);
	if (!has_filter(tree, name))
		return git_ask(&(struct git_call){.work_tree = tree, .out = out},
			       GIT("cat-file", "--filters", path, id)) == 0;
	if (run(session, repository, (struct view_call){.script = blob_script, .out = out}, name,
		id, &err) == 0)
		return true;
	if (git_met_fault(&err))
		failure_note(&err);
	return false;
}

#include "git/convert.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/fs/remove.h"
#include "base/path.h"
#include "git/blob.h"
#include "git/repository.h"
#include "git/view.h"

#define ATTRIBUTES ".gitattributes"

enum {
	ATTRIBUTES_LIMIT = 100 << 20 /* as in git */
};

/* The names come on standard input, and the results leave as "git cat-file --batch" prints them. */
#define BEGIN                                                                                      \
	"own=/tmp/ephemeral.convert; mkdir -p $own/objects $own/out\n"                             \
	"export GIT_OBJECT_DIRECTORY=$own/objects GIT_INDEX_FILE=$own/index\n"                     \
	"export GIT_LFS_SKIP_SMUDGE=1 GIT_WORK_TREE=" VIEW_SHOWN "\n"                              \
	"cd $GIT_WORK_TREE; cat >$own/names\n"                                                     \
	"paths() { sed 's,^,./,' $own/names; }\n"                                                  \
	"git() { command git -c lfs.storage=$own/lfs -c core.splitIndex=false \"$@\"; }\n"

static const char *const scripts[] = {
	[TO_BLOB] = BEGIN "paths | git hash-object -w --stdin-paths >$own/ids\n"
			  "git cat-file --batch <$own/ids\n",
	[TO_WORK_TREE] =
		BEGIN "paths | git hash-object -w --no-filters --stdin-paths >$own/ids\n"
		      "sed 's/^/100644 /' $own/ids | paste - $own/names | tr '\\n' '\\0' |\n"
		      "  git update-index -z --index-info\n"
		      "git checkout-index -a --prefix=$own/out/\n"
		      "while IFS= read -r name; do\n"
		      "  stat -c 'file %s' \"$own/out/$name\"; cat \"$own/out/$name\"; echo\n"
		      "done <$own/names\n",
};

void conversions_add(struct conversions *files, const char *name, struct bytes *content)
{
	*ARRAY_PUSH(files) = (struct conversion){text_copy(name), *content};
	*content = (struct bytes){0};
}

void conversions_cleanup(struct conversions *files)
{
	ARRAY_EACH(file, files) {
		free(file->name);
		bytes_cleanup(&file->content);
	}
	free(files->items);
	*files = (struct conversions){0};
}

static int copy_attributes(const char *workspace, int tree, const char *dir)
{
	AUTO(mem) char *name = path_join(dir, ATTRIBUTES);
	AUTO(mem) char *path = path_join(workspace, name);
	AUTO(fd) int to = fs_open_dir(tree, dir);
	AUTO(bytes) struct bytes text = {0};

	if (git_dir_has(to, ATTRIBUTES))
		return 0;
	if (fs_read(AT_FDCWD, path, ATTRIBUTES_LIMIT, &text) < 0)
		return fs_is_fault(errno) ? -1 : 0;
	return fs_create(to, ATTRIBUTES, bytes_text(&text), text.size, 0600);
}

static int lay_out(const char *workspace, int tree, const struct conversion *file)
{
	AUTO(mem) char *parent = path_parent(file->name);
	AUTO(fd) int dir = fs_make_dirs(tree, parent, 0700);

	if (dir < 0 || remove_tree(dir, path_name(file->name)) < 0 ||
	    fs_create(dir, path_name(file->name), bytes_text(&file->content), file->content.size,
		      0600) < 0)
		return -1;
	for (const char *end = file->name; end; end = strchr(end + 1, '/')) {
		AUTO(mem) char *above = text_copy_n(file->name, (size_t)(end - file->name));

		if (copy_attributes(workspace, tree, above) < 0)
			return -1;
	}
	return 0;
}

static int convert_in(const struct session *session, const char *dir, struct conversions *files,
		      enum conversion_goal goal, struct error *err)
{
	AUTO(fd) int tree = fs_make_dirs(AT_FDCWD, dir, 0700);
	AUTO(bytes) struct bytes names = {0};
	AUTO(bytes) struct bytes out = {0};
	struct view_call call = {.view = VIEW_HOST,
				 .script = scripts[goal],
				 .work_tree = session->layout.workspace,
				 .shown = dir,
				 .input = &names,
				 .out = &out};
	size_t at = 0;

	ARRAY_EACH(file, files) {
		if (tree < 0 || lay_out(session->layout.workspace, tree, file) < 0)
			return error_errno(err, "cannot write to %s", dir);
		bytes_printf(&names, "%s\n", file->name);
	}
	if (view_run(session, repository_of_workspace(session), &call, err) < 0)
		return error_prefix(err, "cannot run git's filters on %s", files->items[0].name);
	ARRAY_EACH(file, files) {
		bytes_truncate(&file->content, 0);
		if (!blob_next_of_batch(&out, &at, &file->content))
			return error_set(err, "git's filters gave nothing for %s", file->name);
	}
	return 0;
}

int convert_through_filters(const struct session *session, struct conversions *files,
			    enum conversion_goal goal, struct error *err)
{
	/* A diff takes no lock, so several may be at work. */
	AUTO(mem) char *dir = text_format("%s/converting-%d", session->path, getpid());

	if (files->count == 0 || !repository_of_workspace(session))
		return 0;

	int result = convert_in(session, dir, files, goal, err);

	best_effort(remove_tree(AT_FDCWD, dir)); /* it also goes with the session */
	return result;
}

bool convert_has_crlf(const struct bytes *text)
{
	return memmem(bytes_text(text), text->size, "\r\n", 2) != NULL;
}

void convert_endings(struct bytes *text, bool crlf)
{
	AUTO(bytes) struct bytes old = *text;
	const char *end = bytes_text(&old) + old.size;

	*text = (struct bytes){0};
	for (const char *line = bytes_text(&old), *newline; line < end; line = newline + 1) {
		newline = memchr(line, '\n', (size_t)(end - line));
		if (!newline) {
			bytes_add(text, line, (size_t)(end - line));
			return;
		}
		bytes_add(text, line,
			  (size_t)(newline - line) - (newline > line && newline[-1] == '\r'));
		bytes_add_text(text, crlf ? "\r\n" : "\n");
	}
}

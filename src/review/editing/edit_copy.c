#include "review/editing/edit_copy.h"

#include <string.h>
#include <unistd.h>

#include "base/fs/remove.h"
#include "base/path.h"
#include "base/programs.h"
#include "base/userns.h"
#include "review/diff/comparison.h"

#define EDITS_DIR "edits" /* in the store */

/* The file as the sandbox shows it: of one that a commit would merge, the session's own version. */
static int read_own(struct bytes *text, const struct changes *changes, const char *path,
		    struct error *err)
{
	const struct change *change = changes_find(changes, path);
	const char *name = changes_name_of(changes, path);

	if (!change || !S_ISREG(change->upper.mode))
		return error_set(err, "%s is not a file that the session has written", name);
	if (change->restored)
		return error_set(
			err, "%s cannot be edited here: the session sees it without its secrets",
			name);

	struct version version = changes_version(changes, change, SIDE_SESSION);

	if (change->merge)
		version = version_at(version.dir, version.path, &change->merge->own);
	if (version_read(version, READING_LIMIT, text) < 0)
		return error_errno(err, "cannot read %s", name);
	return 0;
}

static int write_copy(const struct edit_copy *copy, struct error *err)
{
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, copy->dir);

	if (fs_save(dir, path_name(copy->file), bytes_text(&copy->text), copy->text.size) < 0)
		return error_errno(err, "cannot write %s", copy->file);
	return 0;
}

int edit_copy_make(struct edit_copy *copy, const struct changes *changes, const char *path,
		   struct error *err)
{
	const struct session *session = session_lasting(changes->session);

	if (read_own(&copy->base, changes, path, err) < 0)
		return -1;

	AUTO(fd) int edits = fs_make_dirs(session->store->fd, EDITS_DIR, 0700);
	AUTO(mem) char *store = fs_real_path(session->store->path);

	copy->path = text_copy(path);
	copy->dir = text_format("%s/" EDITS_DIR "/%s-XXXXXX", store, session->name);
	if (edits < 0 || !mkdtemp(copy->dir))
		return error_errno(err, "cannot make a directory in %s/" EDITS_DIR, store);
	/* An editor may act on a file by its name, as on .dir-locals.el or .exrc. */
	copy->file = text_format("%s/%s%s", copy->dir, path_name(path),
				 changes_find(changes, path)->sensitive ? ".txt" : "");
	bytes_add(&copy->text, bytes_text(&copy->base), copy->base.size);
	if (write_copy(copy, err) == 0)
		return 0;
	edit_copy_remove(copy);
	return -1;
}

static const char *editor_command(void)
{
	const char *visual = getenv("VISUAL"), *editor = getenv("EDITOR");

	if (visual && *visual)
		return visual;
	return editor && *editor ? editor : "vi";
}

/* Another editor would take "+12" for a file's name. */
static bool takes_line(const char *command)
{
	static const char *const editors[] = {"emacs", "emacsclient", "gvim", "hx",   "joe", "kak",
					      "mg",    "micro",	      "nano", "nvim", "vi",  "vim"};
	AUTO(mem) char *program = text_copy_n(command, strcspn(command, " \t"));

	for (size_t i = 0; i < LENGTH(editors); i++)
		if (text_equal(path_name(program), editors[i]))
			return true;
	return false;
}

int edit_copy_edit(struct edit_copy *copy, uint32_t line, struct error *err)
{
	const char *command = editor_command();
	AUTO(mem) char *distrusted = programs_find_distrusted(command);
	AUTO(mem)
	char *script = line > 0 && takes_line(command) ? text_format("%s +%u \"$@\"", command, line)
						       : text_format("%s \"$@\"", command);
	struct process process = PROCESS_INIT;

	if (distrusted)
		return error_set(err, "your editor is not run, because a session can write to %s",
				 distrusted);
	process.argv = (const char *[]){"/bin/sh", "-c", script, "sh", copy->file, NULL};
	process.fds[1] = STDERR_FILENO;
	if (userns_start_outside(&process, err) < 0)
		return -1;

	int status = userns_wait_outside();

	bytes_truncate(&copy->text, 0);
	if (fs_read(AT_FDCWD, copy->file, EXACT_LIMIT, &copy->text) < 0)
		return error_errno(err, "cannot read %s", copy->file);
	if (status == STATUS_CANNOT_RUN || status == STATUS_NOT_FOUND)
		return error_set(err, "cannot run the editor %s: set VISUAL or EDITOR", command);
	return status == 0 ? 0 : error_set(err, "the editor exited %d", status);
}

int edit_copy_merge(struct edit_copy *copy, const struct changes *changes, struct error *err)
{
	AUTO(bytes) struct bytes theirs = {0}, merged = {0};
	const char *name = changes_name_of(changes, copy->path);

	if (read_own(&theirs, changes, copy->path, err) < 0)
		return error_set(err, "the session has removed or reverted %s meanwhile", name);
	if (bytes_equal(&theirs, &copy->base))
		return error_set(err, "the sandbox shows another version of %s than the review",
				 name);

	enum threeway_result result =
		threeway_merge(&copy->base, &copy->text, &theirs, changes->session->name, &merged);

	if (result == THREEWAY_FAILED)
		return error_set(
			err, "the session has changed %s meanwhile, and it cannot be merged", name);
	bytes_truncate(&copy->base, 0);
	bytes_add(&copy->base, bytes_text(&theirs), theirs.size);
	bytes_truncate(&copy->text, 0);
	bytes_add(&copy->text, bytes_text(&merged), merged.size);
	return write_copy(copy, err) < 0 ? -1 : (int)result;
}

void edit_copy_remove(const struct edit_copy *copy)
{
	AUTO(fd) int edits = fs_open_parent(AT_FDCWD, copy->dir);

	/* A copy too many does no harm. */
	best_effort(remove_tree(edits, path_name(copy->dir)));
}

void edit_copy_cleanup(struct edit_copy *copy)
{
	free(copy->path);
	free(copy->dir);
	free(copy->file);
	bytes_cleanup(&copy->base);
	bytes_cleanup(&copy->text);
}

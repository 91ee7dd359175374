#include "changes/clean.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/path.h"
#include "base/process.h"
#include "changes/observed.h"
#include "git/host.h"
#include "git/pin.h"

#define UNFINISHED DIRTY_FILE ".part"

/* The setting that makes git read the index that the session started with; NULL if there is none.
 */
static char *pinned_index(const struct session *session)
{
	const struct layout *layout = &session->layout;

	ARRAY_EACH(repository, &session->repositories) {
		int layer = repository_layer(session, repository);

		if (layer < 0 || !text_equal(repository->git_dir, layout->git_dir))
			continue;

		AUTO(mem) char *pin = session_layer_path(session, (size_t)layer, "pin");

		return text_format("GIT_INDEX_FILE=%s/%s/index", pin,
				   path_below(layout->git_dir, layout->layers.items[layer].root));
	}
	return NULL;
}

/* To compare a file, git may run a filter that the repository's owner chose. */
static bool is_own_checkout(const char *workspace)
{
	struct stat status;

	return stat(workspace, &status) == 0 && status.st_uid == geteuid();
}

struct clean_survey clean_survey_start(const struct session *session)
{
	struct clean_survey survey = {.session = session, .git = -1, .fd = -1};
	AUTO(mem) char *index = pinned_index(session);
	AUTO(bytes) struct bytes header = {0};
	struct git_call call = {.work_tree = session->layout.workspace,
				.env = (const char *const[]){index, NULL}};
	struct error ignored;

	if (!index || !is_own_checkout(call.work_tree))
		return survey;

	AUTO(fd)
	int out = openat(session->fd, UNFINISHED, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	table_begin(&header, DIRTY_FILE);
	if (out >= 0 && fd_write(out, header.data, header.size) == 0)
		survey.git = git_start(&call, GIT("ls-files", "-m", "-z"), out, &ignored);
	if (survey.git > 0)
		survey.fd = (int)syscall(SYS_pidfd_open, survey.git, 0);
	return survey;
}

void clean_survey_cleanup(struct clean_survey *survey)
{
	int dir = survey->session->fd;

	if (survey->git > 0)
		kill(survey->git, SIGKILL);
	if (survey->git > 0 && process_wait(survey->git) == 0)
		renameat(dir, UNFINISHED, dir, DIRTY_FILE);
	else
		unlinkat(dir, UNFINISHED, 0);
	survey->git = -1;
	fd_cleanup(&survey->fd);
}

/* Another tag than H marks an entry that git was told not to compare. */
static void add_entry(struct clean_files *files, const char *line)
{
	AUTO(bytes) struct bytes entry = {0};
	const char *tab = strchr(line, '\t');
	char id[HASH_TEXT_SIZE], stage;

	if (!tab || sscanf(line, "H 100%*s %64s %c", id, &stage) != 2 || stage != '0')
		return;
	bytes_add_field(&entry, tab + 1);
	bytes_add_text(&entry, id);
	strings_take(&files->entries, entry.data);
	entry = (struct bytes){0};
}

static void load(struct clean_files *files, const struct session *session)
{
	AUTO(mem) char *index = pinned_index(session);
	AUTO(bytes) struct bytes header = {0};
	AUTO(bytes) struct bytes dirty = {0};
	AUTO(bytes) struct bytes listed = {0};
	struct git_call call = {.work_tree = session->layout.workspace,
				.env = (const char *const[]){index, NULL},
				.out = &listed};
	struct error ignored;
	size_t at = 0;

	files->loaded = true;
	table_begin(&header, DIRTY_FILE);
	if (!index || git_run(&call, GIT("ls-files", "-s", "-v", "-z"), &ignored) < 0)
		return;
	files->is_surveyed = fs_read(session->fd, DIRTY_FILE, SIZE_MAX, &dirty) == 0 &&
			     text_after(bytes_text(&dirty), header.data);
	for (const char *line; (line = bytes_next(&listed, &at, '\0'));)
		add_entry(files, line);
	at = header.size;
	for (const char *name; files->is_surveyed && (name = bytes_next(&dirty, &at, '\0'));)
		strings_add(&files->dirty, name);
	strings_sort(&files->entries);
	strings_sort(&files->dirty);
}

bool clean_read_blob(struct clean_files *files, const struct session *session, const char *path,
		     struct bytes *text)
{
	const char *name = path_below(path, session->layout.workspace);
	struct error ignored;

	if (name && !files->loaded)
		load(files, session);

	const char *entry = name ? strings_find(&files->entries, name) : NULL;

	return entry && git_run(&(struct git_call){.git_dir = session->layout.git_dir, .out = text},
				GIT("cat-file", "blob", entry + strlen(entry) + 1), &ignored) == 0;
}

bool clean_find_base(struct clean_files *files, const struct session *session, struct texts *texts,
		     struct base *base, uint32_t mode)
{
	AUTO(bytes) struct bytes text = {0};
	struct error ignored;

	if (!clean_read_blob(files, session, base->path, &text) || !files->is_surveyed ||
	    strings_search(&files->dirty, path_below(base->path, session->layout.workspace)) ||
	    (texts && texts_add(texts, bytes_text(&text), text.size, &ignored) < 0))
		return false;
	*base = (struct base){.path = base->path,
			      .entry = {.mode = mode, .size = text.size},
			      .flags = BASE_HASHED};
	base_hash_bytes(text.data, text.size, base->hash);
	return true;
}

void clean_files_cleanup(struct clean_files *files)
{
	strings_cleanup(&files->dirty);
	strings_cleanup(&files->entries);
}

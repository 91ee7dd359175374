#include "baseline/git_base.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/path.h"
#include "base/process.h"
#include "baseline/run_log.h"
#include "git/blob.h"
#include "git/pin.h"
#include "git/run.h"

#define UNFINISHED DIRTY_FILE ".part"

/*
 * The setting that makes git read the index that the session started with. NULL if there is none,
 * or if the session was never shown the host's files.
 */
static char *pinned_index(const struct session *session)
{
	const struct repository *repository = repository_of_workspace(session);

	if (!repository || repository->is_frozen)
		return NULL;

	AUTO(mem) char *path = pin_index_path(session, repository);

	return text_format("GIT_INDEX_FILE=%s", path);
}

struct git_base_survey git_base_survey_start(const struct session *session)
{
	struct git_base_survey survey = {.session = session, .git = -1, .fd = -1};
	AUTO(mem) char *index = pinned_index(session);
	AUTO(bytes) struct bytes header = {0};
	struct git_call call = {.work_tree = session->layout.workspace,
				.env = (const char *const[]){index, NULL}};
	struct error ignored;

	if (!index || !blob_may_filter(call.work_tree))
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

void git_base_survey_cleanup(struct git_base_survey *survey)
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
static void add_entry(struct git_base_files *files, const char *line)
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

static void load(struct git_base_files *files, const struct session *session)
{
	AUTO(mem) char *index = pinned_index(session);
	AUTO(bytes) struct bytes header = {0};
	AUTO(bytes) struct bytes dirty = {0};
	AUTO(bytes) struct bytes listed = {0};
	struct git_call call = {.work_tree = session->layout.workspace,
				.env = (const char *const[]){index, NULL},
				.out = &listed};
	size_t at = 0;

	files->loaded = true;
	table_begin(&header, DIRTY_FILE);
	if (!index || git_ask(&call, GIT("ls-files", "-s", "-v", "-z")) != 0)
		return;
	files->is_surveyed = could_read(fs_read(session->fd, DIRTY_FILE, SIZE_MAX, &dirty),
					"the list of dirty files") &&
			     text_after(bytes_text(&dirty), header.data);
	for (const char *line; (line = bytes_next(&listed, &at, '\0'));)
		add_entry(files, line);
	at = header.size;
	for (const char *name; files->is_surveyed && (name = bytes_next(&dirty, &at, '\0'));)
		strings_add(&files->dirty, name);
	strings_sort(&files->entries);
	strings_sort(&files->dirty);
}

const char *git_base_find_id(struct git_base_files *files, const struct session *session,
			     const char *path)
{
	const char *name = path_below(path, session->layout.workspace);

	if (name && !files->loaded)
		load(files, session);

	const char *entry = name ? strings_find(&files->entries, name) : NULL;

	return entry ? entry + strlen(entry) + 1 : NULL;
}

bool git_base_read_file(struct git_base_files *files, const struct session *session,
			const char *path, struct bytes *text)
{
	const char *workspace = session->layout.workspace;
	const char *id = git_base_find_id(files, session, path);

	return id &&
	       blob_reader_checked_out(&files->reader, session, repository_of_workspace(session),
				       path_below(path, workspace), id, text);
}

/* Each name is followed by a NUL and five lines, of which the last has its size. */
static void load_sizes(struct git_base_files *files, const struct session *session)
{
	AUTO(mem) char *index = pinned_index(session);
	AUTO(bytes) struct bytes out = {0};
	struct git_call call = {.work_tree = session->layout.workspace,
				.env = (const char *const[]){index, NULL},
				.out = &out};

	if (git_ask(&call, GIT("ls-files", "-z", "--debug")) != 0)
		return;
	for (const char *name = bytes_text(&out), *end = name + out.size;
	     name + strlen(name) < end;) {
		const char *field = strstr(name + strlen(name) + 1, " size: ");
		const char *line_end = field ? strchr(field, '\n') : NULL;

		if (!line_end)
			break;
		strings_take(&files->sizes,
			     text_format("%s%c%lu", name, '\0',
					 strtoul(field + strlen(" size: "), NULL, 10)));
		name = line_end + 1;
	}
	strings_sort(&files->sizes);
}

/*
 * A clean file need not be what a checkout writes: under "text=auto" it may have CRLF, and a filter
 * may strip a notebook's output. The index remembers the size that the file really had, or 0.
 */
static bool had_size(struct git_base_files *files, const struct session *session, const char *name,
		     size_t size)
{
	if (files->sizes.count == 0)
		load_sizes(files, session);

	const char *entry = strings_find(&files->sizes, name);
	size_t recorded = entry ? strtoul(entry + strlen(entry) + 1, NULL, 10) : SIZE_MAX;

	return recorded == size || recorded == 0;
}

bool git_base_find_base(struct git_base_files *files, const struct session *session,
			struct texts *texts, struct base *base, uint32_t mode)
{
	const char *name = path_below(base->path, session->layout.workspace);
	AUTO(bytes) struct bytes text = {0};
	struct error err;

	if (!git_base_find_id(files, session, base->path) || !files->is_surveyed ||
	    strings_search(&files->dirty, name))
		return false;
	if (!git_base_read_file(files, session, base->path, &text) ||
	    !had_size(files, session, name, text.size))
		return false;
	if (texts && texts_add(texts, bytes_text(&text), text.size, &err) < 0) {
		failure_note(&err);
		return false;
	}
	*base = (struct base){
		.path = base->path, .entry = {.mode = mode, .size = text.size}, .has_hash = true};
	base_hash_bytes(text.data, text.size, base->hash);
	return true;
}

void git_base_files_cleanup(struct git_base_files *files)
{
	strings_cleanup(&files->dirty);
	strings_cleanup(&files->entries);
	strings_cleanup(&files->sizes);
	blob_reader_cleanup(&files->reader);
}

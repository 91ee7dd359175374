/*
 * Where all projects' transcripts share one tree, an overlay would show too much. There the session
 * gets copies of its own workspace's, for the time of a run.
 */
#include "agents/transcripts_seed.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "agents/transcripts_find.h"
#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/path.h"

#define COPIES "transcripts"

enum {
	COPY_LIMIT = 64 << 20 /* for each rule; every start pays for it */
};

char *transcripts_seed_describe(const char *path, const struct entry *entry)
{
	return text_format("%" PRIu64 " %" PRId64 " %s", entry->size, entry->mtime, path);
}

void transcripts_seed_read(const struct session *session, struct strings *copies)
{
	AUTO(bytes) struct bytes list = {0};
	size_t offset = 0;

	could_read(fs_read(session->fd, COPIES, COPY_LIMIT, &list), "the list of transcripts");
	for (const char *copy; (copy = bytes_next(&list, &offset, '\0'));)
		strings_add(copies, copy);
	strings_sort(copies);
}

static bool is_of_workspace(int fd, const char *name, const char *workspace)
{
	if (!transcript_names_owner(name))
		return true;

	AUTO(mem)
	char *owner = transcript_may_lie_in(fd, workspace) ? transcript_owner(fd, name) : NULL;

	return owner && path_below(owner, workspace);
}

static int create(int upper, const char *path)
{
	AUTO(mem) char *parent = path_parent(path);
	AUTO(fd) int dir = fs_make_dirs(upper, parent, 0700);

	return dir < 0 ? -1
		       : openat(dir, path_name(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				0600);
}

/* What an earlier run left at a path, or in the way to it, stays. */
static int unless_taken(int code)
{
	return code == EEXIST || code == EACCES || fs_is_missing(code) ? 0 : -1;
}

static int put_copy(int upper, const char *path, int from, const struct entry *entry)
{
	AUTO(fd) int fd = create(upper, path);

	if (fd < 0)
		return unless_taken(errno);
	return copy_content(from, fd, entry->size) < 0 ? -1
						       : copy_set_mtime(fd, NULL, entry->mtime);
}

static int put_marker(int upper, const char *path, const char *cwd)
{
	AUTO(fd) int fd = create(upper, path);

	return fd < 0 ? unless_taken(errno) : fd_write(fd, cwd, strlen(cwd));
}

static int newest_first(const void *a, const void *b)
{
	int64_t left = ((const struct transcript *)a)->entry.mtime;
	int64_t right = ((const struct transcript *)b)->entry.mtime;

	return (left < right) - (left > right);
}

int transcripts_seed_copy_in(const struct session *session, const struct history *history,
			     const char *cwd, struct bytes *copies)
{
	AUTO(found) struct found found = found_search(session, history, true);
	AUTO(fd)
	int upper =
		session_open_layer(session, (size_t)transcripts_layer(session, history), "upper");
	AUTO(mem) char *marker = path_join(history->dir, TRANSCRIPT_MARKER);
	uint64_t total = 0;

	if (found.count == 0 && text_equal(history->pattern, TRANSCRIPT_MARKER))
		return put_marker(upper, found_in_layer(&found, marker), cwd);
	mem_sort(found.items, found.count, sizeof(*found.items), newest_first);
	ARRAY_EACH(transcript, &found) {
		const char *path = found_in_layer(&found, transcript->path);
		AUTO(fd) int fd = fs_open_file(found.root, path);

		if (!could_read(fd, transcript->path) ||
		    !is_of_workspace(fd, path_name(path), session->layout.workspace))
			continue;
		if (put_copy(upper, path, fd, &transcript->entry) < 0)
			return -1;

		AUTO(mem)
		char *version = transcripts_seed_describe(transcript->path, &transcript->entry);

		bytes_add_field(copies, version);
		if ((total += transcript->entry.size) >= COPY_LIMIT)
			break;
	}
	return 0;
}

int transcripts_seed_write(const struct session *session, const struct bytes *copies)
{
	if (copies->size == 0)
		return 0;
	unlinkat(session->fd, COPIES, 0);
	return fs_create(session->fd, COPIES, copies->data, copies->size, 0600);
}

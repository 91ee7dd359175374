/* Transcripts only ever grow on the host: a new file is added, and a longer one is appended to. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agents/transcripts_find.h"
#include "agents/transcripts_save.h"
#include "agents/transcripts_seed.h"
#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/swap.h"
#include "base/path.h"
#include "base/zone.h"
#include "overlay/marks.h"

enum {
	BLOCK = 65536
};

/* Reads both to the end of the shorter. Gives 1 if they agree that far, else 0. */
static int agree(int ours, int theirs, uint64_t size)
{
	char left[BLOCK], right[BLOCK];

	while (size > 0) {
		size_t step = size < BLOCK ? (size_t)size : BLOCK;

		if (fd_read(ours, left, step) != (long)step ||
		    fd_read(theirs, right, step) != (long)step)
			return -1;
		if (memcmp(left, right, step) != 0)
			return 0;
		size -= step;
	}
	return 1;
}

static const char *append(int ours, uint64_t size, int dir, const char *name)
{
	AUTO(fd) int theirs = fs_open(dir, name, O_RDWR | O_APPEND | O_NONBLOCK);
	AUTO(bytes) struct bytes tail = {0};
	struct entry host;

	if (theirs < 0 || fs_stat(theirs, "", &host) < 0)
		return strerror(errno);
	if (!S_ISREG(host.mode) || agree(ours, theirs, host.size < size ? host.size : size) != 1)
		return "it does not continue the host's";
	if (size > host.size &&
	    (fd_read_all(ours, (size_t)1 << 30, &tail) < 0 ||
	     fd_append_whole(theirs, tail.data, tail.size) < 0 || fsync(theirs) < 0))
		return strerror(errno);
	return NULL;
}

static const char *create(const struct session *session, int ours, uint64_t size, int dir,
			  const char *name)
{
	AUTO(mem) char *staged = text_format(".ephemeral-%s", session->id);
	AUTO(fd)
	int fd = openat(dir, staged, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd >= 0 && copy_content(ours, fd, size) == 0 && fsync(fd) == 0 &&
	    swap_entries(dir, staged, S_IFREG, dir, name, 0) == 0)
		return NULL;

	const char *reason = strerror(errno);

	unlinkat(dir, staged, 0);
	return reason;
}

/*
 * A transcript that names another directory is not saved: the agent would list it among the
 * conversations of a project that the session never saw.
 */
static bool names_other_project(const struct layout *layout, int fd, const char *name)
{
	if (!transcript_names_owner(name))
		return false;

	AUTO(mem) char *owner = transcript_owner(fd, name);
	const struct rule *rule = owner ? layout_rule_for(layout, owner) : NULL;

	return !rule || !(path_below(owner, layout->workspace) || rule->access == ACCESS_COW);
}

/*
 * The host's new directories get the session's modes. A different mode would show as a conflict in
 * the review.
 */
static int make_dirs(const struct found *found, const char *path)
{
	AUTO(mem) char *parent = path_parent(path);
	int fd = fs_open_dir(AT_FDCWD, path);
	struct entry ours;

	if (fd >= 0 || errno != ENOENT)
		return fd;
	if (!zone_is_reviewed(&found->session->layout, path) || !found_in_layer(found, parent) ||
	    fs_stat(found->root, found_in_layer(found, path), &ours) < 0)
		return fs_make_dirs(AT_FDCWD, path, 0700);

	AUTO(fd) int above = make_dirs(found, parent);

	return above < 0 ? -1 : fs_make_dirs(above, path_name(path), (ours.mode & 0775) | 0700);
}

/* Gives the reason if it could not. */
static const char *save(const struct found *found, const struct transcript *transcript)
{
	const char *name = path_name(transcript->path);
	AUTO(mem) char *parent = path_parent(transcript->path);
	AUTO(fd) int ours = fs_open_file(found->root, found_in_layer(found, transcript->path));
	struct entry host;

	if (ours >= 0 && names_other_project(&found->session->layout, ours, name))
		return "it is not of this workspace";

	AUTO(fd) int dir = ours < 0 ? -1 : make_dirs(found, parent);

	if (dir < 0 || fs_stat(dir, name, &host) < 0)
		return strerror(errno);
	return host.mode ? append(ours, transcript->entry.size, dir, name)
			 : create(found->session, ours, transcript->entry.size, dir, name);
}

/* Once saved, the session's copy could only go stale: the next run is to see the host's. */
static bool host_can_stand_in(const struct found *found, const struct transcript *transcript)
{
	struct entry host;

	if (transcripts_are_copied(found->session, found->history))
		return true;
	if (marks_lies_in_opaque(found->root, found_in_layer(found, transcript->path)))
		return false;
	/*
	 * In a reviewed place, a transcript that the session shortened is a change that the host
	 * has not taken, so the session's copy must stay.
	 */
	return !zone_is_reviewed(&found->session->layout, transcript->path) ||
	       (fs_stat(AT_FDCWD, transcript->path, &host) == 0 &&
		host.size == transcript->entry.size);
}

/* A copy that the session has not touched must not undo a deletion on the host. */
static void save_all(const struct found *found, const struct strings *copies,
		     struct strings *notices)
{
	ARRAY_EACH(transcript, found) {
		AUTO(mem)
		char *version = transcripts_seed_describe(transcript->path, &transcript->entry);
		AUTO(fd)
		int dir = fs_open_parent(found->root, found_in_layer(found, transcript->path));
		const char *reason =
			strings_search(copies, version) ? NULL : save(found, transcript);

		if (reason)
			strings_take(notices, text_format("the session's %s was not saved: %s",
							  transcript->path, reason));
		else if (host_can_stand_in(found, transcript))
			unlinkat(dir, path_name(transcript->path), 0);
	}
}

void transcripts_save(const struct session *session, const struct history *history,
		      const struct strings *copies, struct strings *notices)
{
	AUTO(found) struct found found = found_search(session, history, false);

	save_all(&found, copies, notices);
}

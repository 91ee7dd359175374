/* Transcripts only ever grow on the host: a new file is added, and a longer one is appended to. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/copy.h"
#include "base/path.h"
#include "commit/keepsake.h"
#include "commit/swap.h"

enum {
	BLOCK = 65536,
	DEPTH_LIMIT = 16
};

struct saving {
	const struct session *session;
	const struct history *history;
	struct strings *notices;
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

static void save_file(const struct saving *saving, int upper, const char *path, uint64_t size)
{
	const char *name = path_name(path), *reason;
	AUTO(mem) char *parent = path_parent(path);
	AUTO(fd) int ours = fs_open_file(upper, name);
	AUTO(fd) int dir = ours < 0 ? -1 : fs_make_dirs(AT_FDCWD, parent, 0700);
	struct entry host;

	if (dir < 0 || fs_stat(dir, name, &host) < 0)
		reason = strerror(errno);
	else if (host.mode)
		reason = append(ours, size, dir, name);
	else
		reason = create(saving->session, ours, size, dir, name);
	if (reason)
		strings_take(saving->notices,
			     text_format("the session's %s was not saved: %s", path, reason));
}

/* A rule that is more specific than the history's directory has the last word. */
static bool is_covered_otherwise(const struct saving *saving, const char *path)
{
	const struct rule *rule = layout_rule_for(&saving->session->layout, path);

	return !rule || !path_below(saving->history->dir, rule->path);
}

static void save_directory(const struct saving *saving, int upper, const char *path, int depth)
{
	AUTO(strings) struct strings names = {0};
	struct entry entry;

	fs_list(upper, &names);
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *below = path_join(path, *name);

		if (is_covered_otherwise(saving, below) || fs_stat(upper, *name, &entry) < 0)
			continue;
		if (S_ISDIR(entry.mode) && depth < DEPTH_LIMIT) {
			AUTO(fd) int fd = fs_open_dir(upper, *name);

			save_directory(saving, fd, below, depth + 1);
		} else if (S_ISREG(entry.mode) &&
			   fnmatch(saving->history->pattern,
				   path_below(below, saving->history->dir), 0) == 0) {
			save_file(saving, upper, below, entry.size);
		}
	}
}

void history_save(const struct session *session, struct strings *notices)
{
	ARRAY_EACH(history, &session->layout.histories) {
		const struct rule *rule = layout_rule_for(&session->layout, history->dir);

		if (!rule || rule->layer < 0)
			continue;

		const char *root = session->layout.layers.items[rule->layer].root;
		AUTO(fd) int layer = session_open_layer(session, (size_t)rule->layer, "upper");
		AUTO(fd) int upper = fs_open_dir(layer, path_below(history->dir, root));

		save_directory(&(struct saving){session, history, notices}, upper, history->dir, 0);
	}
}

/*
 * Transcripts only ever grow on the host: a new file is added, and a longer one is appended to.
 * Where all projects share one tree, an overlay would show too much. There the session gets copies
 * of its own workspace's for the time of a run.
 */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/copy.h"
#include "base/path.h"
#include "commit/keepsake.h"
#include "commit/swap.h"
#include "commit/transcripts.h"

#define COPIES "transcripts"

enum {
	BLOCK = 65536,
	DEPTH_LIMIT = 16,
	COPY_LIMIT = 64 << 20 /* for each rule; every start pays for it */
};

struct transcript {
	char *path;
	struct entry entry;
};

/* The files of one rule, on one side. */
struct found {
	struct transcript *items;
	size_t count, capacity;
	const struct session *session;
	const struct history *history;
	int root; /* of the layer, on that side */
	const struct layer *layer;
};

static void found_cleanup(struct found *found)
{
	ARRAY_EACH(transcript, found)
		free(transcript->path);
	free(found->items);
	fd_cleanup(&found->root);
}

static const char *in_layer(const struct found *found, const char *path)
{
	return path_below(path, found->layer->root);
}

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

/* A rule that is more specific than the history's directory has the last word. */
static bool is_covered_otherwise(const struct found *found, const char *path)
{
	const struct rule *rule = layout_rule_for(&found->session->layout, path);

	return !rule || !path_below(found->history->dir, rule->path);
}

static void find_below(struct found *found, const char *path, int depth)
{
	AUTO(fd) int dir = fs_open_dir(found->root, in_layer(found, path));
	AUTO(strings) struct strings names = {0};
	struct entry entry;

	fs_list(dir, &names);
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *below = path_join(path, *name);

		if (is_covered_otherwise(found, below) || fs_stat(dir, *name, &entry) < 0)
			continue;
		if (S_ISDIR(entry.mode) && depth < DEPTH_LIMIT)
			find_below(found, below, depth + 1);
		else if (S_ISREG(entry.mode) &&
			 fnmatch(found->history->pattern, path_below(below, found->history->dir),
				 0) == 0)
			*ARRAY_PUSH(found) = (struct transcript){text_copy(below), entry};
	}
}

/* One file has a rule of its own, and its directory may be $HOME, which is not to be searched. */
static void find_named(struct found *found)
{
	AUTO(mem) char *path = path_join(found->history->dir, found->history->pattern);
	const struct rule *rule = layout_rule_for(&found->session->layout, path);
	struct entry entry;

	if (rule && (rule->access == ACCESS_SCRATCH || !is_covered_otherwise(found, path)) &&
	    fs_stat(found->root, in_layer(found, path), &entry) == 0 && S_ISREG(entry.mode))
		*ARRAY_PUSH(found) = (struct transcript){text_copy(path), entry};
}

/* Gives the number of the layer that holds the rule's files, or -1. */
static int layer_of(const struct session *session, const struct history *history)
{
	const struct rule *rule = layout_rule_for(&session->layout, history->dir);

	return rule ? rule->layer : -1;
}

static struct found find(const struct session *session, const struct history *history, bool on_host)
{
	size_t index = (size_t)layer_of(session, history);
	struct found found = {.session = session,
			      .history = history,
			      .layer = &session->layout.layers.items[index]};

	found.root = on_host ? fs_open_dir(AT_FDCWD, found.layer->root)
			     : session_open_layer(session, index, "upper");
	if (found.root >= 0 && strpbrk(history->pattern, "*?["))
		find_below(&found, history->dir, 0);
	else if (found.root >= 0)
		find_named(&found);
	return found;
}

/* It would otherwise turn up among the conversations of a project that the session never saw. */
static bool is_planted(const struct layout *layout, int fd, const char *name)
{
	if (!transcript_names_owner(name))
		return false;

	AUTO(mem) char *owner = transcript_owner(fd, name);
	const struct rule *rule = owner ? layout_rule_for(layout, owner) : NULL;

	return !rule || !(path_below(owner, layout->workspace) || rule->access == ACCESS_COW);
}

/* Gives the reason if it could not. */
static const char *save(const struct found *found, const struct transcript *transcript)
{
	const char *name = path_name(transcript->path);
	AUTO(mem) char *parent = path_parent(transcript->path);
	AUTO(fd) int ours = fs_open_file(found->root, in_layer(found, transcript->path));
	struct entry host;

	if (ours >= 0 && is_planted(&found->session->layout, ours, name))
		return "it is not of this workspace";

	AUTO(fd) int dir = ours < 0 ? -1 : fs_make_dirs(AT_FDCWD, parent, 0700);

	if (dir < 0 || fs_stat(dir, name, &host) < 0)
		return strerror(errno);
	return host.mode ? append(ours, transcript->entry.size, dir, name)
			 : create(found->session, ours, transcript->entry.size, dir, name);
}

/* Tells a copy that the session has not touched, which must not undo a deletion on the host. */
static char *describe(const char *path, const struct entry *entry)
{
	return text_format("%" PRIu64 " %" PRId64 " %s", entry->size, entry->mtime, path);
}

static void read_copies(const struct session *session, struct strings *copies)
{
	AUTO(bytes) struct bytes list = {0};
	size_t offset = 0;

	fs_read(session->fd, COPIES, COPY_LIMIT, &list);
	for (const char *copy; (copy = bytes_next(&list, &offset, '\0'));)
		strings_add(copies, copy);
	strings_sort(copies);
}

static void save_all(const struct found *found, const struct strings *copies,
		     struct strings *notices)
{
	ARRAY_EACH(transcript, found) {
		AUTO(mem) char *version = describe(transcript->path, &transcript->entry);
		AUTO(fd) int dir = fs_open_parent(found->root, in_layer(found, transcript->path));
		const char *reason =
			strings_search(copies, version) ? NULL : save(found, transcript);

		if (reason)
			strings_take(notices, text_format("the session's %s was not saved: %s",
							  transcript->path, reason));
		else if (found->layer->kind == LAYER_PRIVATE)
			unlinkat(dir, path_name(transcript->path), 0);
	}
}

void history_save(const struct session *session, struct strings *notices)
{
	AUTO(strings) struct strings copies = {0};

	if (session->layout.histories.count > 0)
		read_copies(session, &copies);
	ARRAY_EACH(history, &session->layout.histories) {
		if (layer_of(session, history) < 0)
			continue;

		AUTO(found) struct found found = find(session, history, false);

		save_all(&found, &copies, notices);
	}
}

static bool is_of_workspace(int fd, const char *name, const char *workspace)
{
	if (!transcript_names_owner(name))
		return true;

	AUTO(mem)
	char *owner = transcript_may_lie_in(fd, workspace) ? transcript_owner(fd, name) : NULL;

	return owner && path_below(owner, workspace);
}

/* Gives 0 also where an earlier run left something at the path, or in the way to it. */
static int put_in(int upper, const char *path, int from, const struct entry *entry,
		  const char *text)
{
	AUTO(mem) char *parent = path_parent(path);
	AUTO(fd) int dir = fs_make_dirs(upper, parent, 0700);
	AUTO(fd)
	int fd = dir < 0 ? -1
			 : openat(dir, path_name(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				  0600);

	if (fd < 0)
		return errno == EEXIST || errno == EACCES || fs_is_missing(errno) ? 0 : -1;
	if (text)
		return fd_write(fd, text, strlen(text));
	return copy_content(from, fd, entry->size) < 0 ? -1
						       : copy_set_mtime(fd, NULL, entry->mtime);
}

static int newest_first(const void *a, const void *b)
{
	int64_t left = ((const struct transcript *)a)->entry.mtime;
	int64_t right = ((const struct transcript *)b)->entry.mtime;

	return (left < right) - (left > right);
}

static int copy_in(const struct session *session, const struct history *history, const char *cwd,
		   struct bytes *copies)
{
	AUTO(found) struct found found = find(session, history, true);
	AUTO(fd)
	int upper = session_open_layer(session, (size_t)layer_of(session, history), "upper");
	AUTO(mem) char *marker = path_join(history->dir, TRANSCRIPT_MARKER);
	uint64_t total = 0;

	if (found.count == 0 && text_equal(history->pattern, TRANSCRIPT_MARKER))
		return put_in(upper, in_layer(&found, marker), -1, NULL, cwd);
	mem_sort(found.items, found.count, sizeof(*found.items), newest_first);
	ARRAY_EACH(transcript, &found) {
		const char *path = in_layer(&found, transcript->path);
		AUTO(fd) int fd = fs_open_file(found.root, path);

		if (fd < 0 || !is_of_workspace(fd, path_name(path), session->layout.workspace))
			continue;
		if (put_in(upper, path, fd, &transcript->entry, NULL) < 0)
			return -1;

		AUTO(mem) char *version = describe(transcript->path, &transcript->entry);

		bytes_add_field(copies, version);
		if ((total += transcript->entry.size) >= COPY_LIMIT)
			break;
	}
	return 0;
}

int history_prepare(const struct session *session, const char *cwd, struct error *err)
{
	const struct layout *layout = &session->layout;
	AUTO(bytes) struct bytes copies = {0};

	ARRAY_EACH(rule, &layout->rules) {
		AUTO(fd) int dir = rule->made ? fs_make_dirs(AT_FDCWD, rule->path, 0700) : -1;

		if (rule->made && dir < 0)
			return error_errno(err, "cannot make %s", rule->path);
	}
	ARRAY_EACH(history, &layout->histories) {
		int layer = layer_of(session, history);

		if (layer >= 0 && layout->layers.items[layer].kind == LAYER_PRIVATE &&
		    copy_in(session, history, cwd, &copies) < 0)
			return error_errno(err,
					   "cannot copy the transcripts in %s into the session",
					   history->dir);
	}
	if (copies.size == 0)
		return 0;
	unlinkat(session->fd, COPIES, 0);
	if (fs_create(session->fd, COPIES, copies.data, copies.size, 0600) < 0)
		return error_errno(err, "cannot write to %s", session->path);
	return 0;
}

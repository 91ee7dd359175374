#include "baseline/watch/recorder.h"

#include <dirent.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/zone.h"
#include "baseline/git_base.h"
#include "baseline/run_log.h"
#include "baseline/watch/watches.h"

enum {
	HASH_LIMIT = 16 << 20,
	MOST_DELETIONS = 256, /* that are hashed; removing a large tree must stay cheap */
	SYNC_AFTER_MS = 200
};

struct watching {
	const struct session *session;
	int seen, listings;
	struct watches watches;
	struct strings queue; /* directories to list, breadth first: the top matters most */
	size_t next;
	struct bytes names;
	const char *listed;
	struct texts texts;
	size_t deletions;
};

static bool is_worth_seeing(const struct watching *watching, const char *path)
{
	return !text_ends_with(path, "/.git/objects") &&
	       zone_reaches_review(&watching->session->layout, path);
}

static void note_name(const char *name, uint64_t inode, int type, void *context)
{
	struct watching *watching = context;

	run_log_put_name(&watching->names, name, inode, type);
	if (type != DT_DIR)
		return;

	AUTO(mem) char *path = path_join(watching->listed, name);

	if (is_worth_seeing(watching, path))
		strings_add(&watching->queue, path);
}

/* A listing counts only if the directory has not changed between the start and now. */
static void list_next(struct watching *watching)
{
	AUTO(mem) char *path = watching->queue.items[watching->next];
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, path);
	AUTO(bytes) struct bytes out = {0};
	struct base base = {.path = path};

	watching->queue.items[watching->next++] = NULL;
	watching->listed = path;
	bytes_truncate(&watching->names, 0);
	if (dir < 0 || fs_each(dir, note_name, watching) < 0 || fs_stat(dir, "", &base.entry) < 0 ||
	    !entry_is_older(&base.entry, watching->session->started))
		return;
	base_add_hash(&base, dir, "");
	run_log_put(&out, SEEN_LISTING, &base);
	table_put_blob(&out, watching->names.data, watching->names.size);
	best_effort(fd_append_whole(watching->listings, out.data, out.size)); /* see observed.h */
}

static void see_written(struct watching *watching, int layer, const char *path);

/* Watches first and lists second, so that no entry slips between the two. */
static void watch_directory(struct watching *watching, int layer, int upper, const char *path)
{
	AUTO(fd) int dir = fs_open_dir(upper, path);
	AUTO(strings) struct strings names = {0};

	if (watches_add(&watching->watches, dir, IN_CREATE | IN_MOVED_TO, layer, path) <= 0)
		return;
	best_effort(fs_list(dir, &names)); /* see observed.h */
	fd_cleanup(&dir);
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *below = path_join(path, *name);

		see_written(watching, layer, below);
	}
}

/* Whether the host's file was there when the copy was made, and has been written to since. */
static bool may_be_caught_half(const struct entry *host, const struct entry *copy)
{
	return host->btime <= copy->btime && host->ctime >= copy->btime;
}

/* Only what the host has too is of interest, so a new tree of any size costs one look. */
static void see_written(struct watching *watching, int layer, const char *path)
{
	const struct session *session = watching->session;
	AUTO(mem) char *absolute = path_join(session->layout.layers.items[layer].root, path);
	AUTO(bytes) struct bytes out = {0};
	struct base base = {.path = absolute};
	struct entry written;

	if (!is_worth_seeing(watching, absolute) || fs_stat(AT_FDCWD, absolute, &base.entry) < 0 ||
	    !base.entry.mode)
		return;

	AUTO(fd) int upper = session_open_layer(session, (size_t)layer, "upper");

	if (S_ISDIR(base.entry.mode)) {
		watch_directory(watching, layer, upper, path);
		return;
	}
	if (base.entry.size > HASH_LIMIT || fs_stat(upper, path, &written) < 0)
		return;
	if (written.whiteout ? watching->deletions++ >= MOST_DELETIONS
			     : !entry_same_type(&written, &base.entry))
		return;
	if (written.whiteout || strstr(absolute, "/.git/"))
		base_add_hash(&base, AT_FDCWD, absolute);
	else
		texts_add_file(&watching->texts, &base, AT_FDCWD, absolute);
	if (!(base.flags & BASE_HASHED) || (!entry_is_older(&base.entry, session->started) &&
					    may_be_caught_half(&base.entry, &written)))
		base.flags |= BASE_UNSURE;
	else if (base.entry.btime > written.btime)
		base.flags |= BASE_RENAMED;
	run_log_put(&out, SEEN_FILE, &base);
	best_effort(fd_append_whole(watching->seen, out.data, out.size)); /* see observed.h */
}

static void see_event(const struct watch *watch, const char *path, uint32_t mask, void *watching)
{
	if (!(mask & IN_Q_OVERFLOW))
		see_written(watching, watch->layer, path);
}

/* The launcher copied these in, and left their texts to us. */
static void keep_copied_texts(struct watching *watching)
{
	const struct layout *layout = &watching->session->layout;

	ARRAY_EACH(rule, &layout->rules) {
		struct base base = {0};

		if (rule->access == ACCESS_COW && rule->type == RULE_FILE &&
		    layout_is_copied(layout, rule) &&
		    fs_stat(AT_FDCWD, rule->path, &base.entry) == 0)
			texts_add_file(&watching->texts, &base, AT_FDCWD, rule->path);
	}
}

static void begin(struct watching *watching)
{
	const struct layout *layout = &watching->session->layout;

	watching->seen = run_log_open(watching->session, SEEN_FILE);
	watching->listings = run_log_open(watching->session, SEEN_LISTING);
	watching->watches = watches_new();
	ARRAY_EACH(layer, &layout->layers) {
		int index = (int)(layer - layout->layers.items);
		bool is_nested = false;

		if (!zone_layer_is_reviewed(layout, index))
			continue;
		ARRAY_EACH(outer, &layout->layers)
			is_nested |= outer != layer && path_below(layer->root, outer->root) &&
				     zone_is_reviewed(layout, outer->root);
		if (!is_nested)
			strings_add(&watching->queue, layer->root);
		if (layer->kind == LAYER_OVERLAY)
			see_written(watching, index, "");
	}
	keep_copied_texts(watching);
}

/* The launcher did not wait for this, so that the command could start at once. */
static void sync_record(const struct session *session)
{
	AUTO(fd) int record = fs_open_file(session->fd, "record.json");

	if (record >= 0)
		fsync(record);
}

void recorder_work(const void *context, int stop_fd)
{
	struct watching watching = {.session = context, .texts.session = context};
	int patience = SYNC_AFTER_MS;

	begin(&watching);

	AUTO(git_base_survey)
	struct git_base_survey survey = git_base_survey_start(watching.session);

	for (;;) {
		struct pollfd ready[] = {{stop_fd, POLLIN, 0},
					 {watching.watches.inotify, POLLIN, 0},
					 {survey.fd, POLLIN, 0}};
		bool has_work = watching.next < watching.queue.count;
		int count = poll(ready, LENGTH(ready), has_work ? 0 : patience);

		/* The command's last writes count too. */
		if (ready[0].revents && !ready[1].revents)
			return;
		if (ready[1].revents)
			watches_read(&watching.watches, see_event, &watching);
		if (ready[2].revents)
			git_base_survey_cleanup(&survey);
		if (has_work) {
			list_next(&watching);
		} else if (count == 0) {
			sync_record(watching.session);
			patience = -1;
		}
	}
}

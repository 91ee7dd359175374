#include "baseline/watch/recorder.h"

#include <dirent.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "base/zone.h"
#include "baseline/git_base.h"
#include "baseline/run_log.h"
#include "baseline/watch/watches.h"

enum {
	HASH_LIMIT = 16 << 20,
	MOST_DELETIONS = 256, /* that are hashed; removing a large tree must stay cheap */
	/* A run that is over by then starts no git, and lists only the top unless it writes. */
	SURVEY_AFTER_MS = 50,
	NAMES_AT_ONCE = 500,
	SYNC_AFTER_MS = 200
};

struct recorder {
	const struct session *session;
	int seen, listings;
	struct watches watches;
	struct strings queue; /* directories to list, breadth first: the top matters most */
	size_t next;
	struct bytes names;
	const char *listed;
	struct texts texts;
	size_t deletions;
	size_t name_count; /* of all listings so far */
};

static bool is_worth_seeing(const struct recorder *recorder, const char *path)
{
	return !text_ends_with(path, "/.git/objects") &&
	       zone_reaches_review(&recorder->session->layout, path);
}

static void note_name(const char *name, uint64_t inode, int type, void *context)
{
	struct recorder *recorder = context;

	run_log_put_name(&recorder->names, name, inode, type);
	recorder->name_count++;
	if (type != DT_DIR)
		return;

	AUTO(mem) char *path = path_join(recorder->listed, name);

	if (is_worth_seeing(recorder, path))
		strings_add(&recorder->queue, path);
}

/* A listing counts only if the directory has not changed between the start and now. */
static void list_next(struct recorder *recorder)
{
	AUTO(mem) char *path = recorder->queue.items[recorder->next];
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, path);
	AUTO(bytes) struct bytes out = {0};
	struct base base = {.path = path};

	recorder->queue.items[recorder->next++] = NULL;
	recorder->listed = path;
	bytes_truncate(&recorder->names, 0);
	if (dir < 0 || fs_each(dir, note_name, recorder) < 0 || fs_stat(dir, "", &base.entry) < 0 ||
	    !entry_is_older(&base.entry, recorder->session->started))
		return;
	base_add_hash(&base, dir, "");
	run_log_put(&out, SEEN_LISTING, &(struct sighting){.base = base, .names = recorder->names});
	best_effort(fd_append_whole(recorder->listings, out.data, out.size)); /* see run_log.h */
}

/* Whether the host's file was there when the copy was made, and has been written to since. */
static bool may_be_caught_half(const struct entry *host, const struct entry *copy)
{
	return host->btime <= copy->btime && host->ctime >= copy->btime;
}

/* The host's file at a path that the session has just written to, or deleted. */
static void record_file(struct recorder *recorder, struct base base, const struct entry *written)
{
	AUTO(bytes) struct bytes out = {0};

	if (base.entry.size > HASH_LIMIT)
		return;
	if (written->whiteout && recorder->deletions++ >= MOST_DELETIONS)
		return;
	if (!written->whiteout && !entry_same_type(written, &base.entry))
		return;
	if (written->whiteout || strstr(base.path, "/.git/"))
		base_add_hash(&base, AT_FDCWD, base.path);
	else
		texts_add_file(&recorder->texts, &base, AT_FDCWD, base.path);

	bool was_saved_in_run = !entry_is_older(&base.entry, recorder->session->started);

	base.is_unknown =
		!base.has_hash || (was_saved_in_run && may_be_caught_half(&base.entry, written));

	bool came_by_rename = !base.is_unknown && base.entry.btime > written->btime;

	run_log_put(&out, SEEN_FILE,
		    &(struct sighting){.base = base, .came_by_rename = came_by_rename});
	best_effort(fd_append_whole(recorder->seen, out.data, out.size)); /* see run_log.h */
}

/* Only what the host has too is of interest, so a new tree of any size costs one look. */
static void see_written(struct recorder *recorder, int layer, const char *path)
{
	const struct session *session = recorder->session;
	AUTO(fd) int upper = session_open_layer(session, (size_t)layer, "upper");
	AUTO(tree_walk) struct tree_walk walk = tree_walk_at(upper, path, path);
	struct entry written;

	while (tree_walk_next(&walk)) {
		AUTO(mem)
		char *absolute = path_join(session->layout.layers.items[layer].root, walk.path);
		struct base base = {.path = absolute};

		if (!is_worth_seeing(recorder, absolute))
			continue;
		if (fs_stat(AT_FDCWD, absolute, &base.entry) < 0 || !base.entry.mode)
			continue;
		if (!S_ISDIR(base.entry.mode)) {
			if (fs_stat(walk.dir, walk.name, &written) == 0)
				record_file(recorder, base, &written);
			continue;
		}

		AUTO(fd) int dir = fs_open_dir(walk.dir, walk.name);

		/* It is watched first and listed second, so that no entry slips between the two. */
		if (watches_add(&recorder->watches, dir, IN_CREATE | IN_MOVED_TO, layer,
				walk.path) > 0)
			tree_walk_enter(&walk);
	}
}

static void see_event(const struct watch *watch, const char *path, uint32_t mask, void *recorder)
{
	if (!(mask & IN_Q_OVERFLOW))
		see_written(recorder, watch->layer, path);
}

/* The launcher copied these in, and left their texts to us. */
static void keep_copied_texts(struct recorder *recorder)
{
	const struct layout *layout = &recorder->session->layout;

	ARRAY_EACH(rule, &layout->rules) {
		struct base base = {0};

		if (rule->access == ACCESS_COW && rule->type == RULE_FILE &&
		    layout_is_copied(layout, rule) &&
		    fs_stat(AT_FDCWD, rule->path, &base.entry) == 0)
			texts_add_file(&recorder->texts, &base, AT_FDCWD, rule->path);
	}
}

static void begin(struct recorder *recorder)
{
	const struct layout *layout = &recorder->session->layout;

	recorder->seen = run_log_open(recorder->session, SEEN_FILE);
	recorder->listings = run_log_open(recorder->session, SEEN_LISTING);
	recorder->watches = watches_new();
	ARRAY_EACH(layer, &layout->layers) {
		int index = (int)(layer - layout->layers.items);
		bool is_nested = false;

		if (!zone_layer_is_reviewed(layout, index))
			continue;
		ARRAY_EACH(outer, &layout->layers)
			is_nested |= outer != layer && path_below(layer->root, outer->root) &&
				     zone_is_reviewed(layout, outer->root);
		if (!is_nested)
			strings_add(&recorder->queue, layer->root);
		if (layer->kind == LAYER_OVERLAY)
			see_written(recorder, index, "");
	}
	keep_copied_texts(recorder);
}

/* The launcher did not wait for this, so that the command could start at once. */
static void sync_record(const struct session *session)
{
	AUTO(fd) int record = fs_open_file(session->fd, "record.json");

	if (record >= 0)
		fsync(record);
}

static int milliseconds_until(int64_t due)
{
	return (int)(MAX(due - clock_monotonic(), 0) / MILLISECOND);
}

void recorder_work(const void *context, int stop_fd)
{
	struct recorder recorder = {.session = context, .texts.session = context};
	AUTO(git_base_survey)
	struct git_base_survey survey = {.session = context, .git = -1, .fd = -1};
	const int64_t survey_at = clock_monotonic() + SURVEY_AFTER_MS * MILLISECOND;
	bool is_early = true, has_written = false;
	int patience = SYNC_AFTER_MS;

	begin(&recorder);
	for (;;) {
		struct pollfd ready[] = {{stop_fd, POLLIN, 0},
					 {recorder.watches.inotify, POLLIN, 0},
					 {survey.fd, POLLIN, 0}};
		bool may_list = !is_early || has_written || recorder.name_count < NAMES_AT_ONCE;
		bool has_work = may_list && recorder.next < recorder.queue.count;
		int timeout = is_early ? milliseconds_until(survey_at) : patience;
		int count = poll(ready, LENGTH(ready), has_work ? 0 : timeout);

		/* The command's last writes count too. */
		if (ready[0].revents && !ready[1].revents)
			return;
		has_written |= ready[1].revents != 0;
		if (ready[1].revents)
			watches_read(&recorder.watches, see_event, &recorder);
		if (ready[2].revents)
			git_base_survey_cleanup(&survey);
		if (is_early && milliseconds_until(survey_at) == 0) {
			survey = git_base_survey_start(recorder.session);
			is_early = false;
		} else if (has_work) {
			list_next(&recorder);
		} else if (count == 0 && !is_early) {
			sync_record(recorder.session);
			patience = -1;
		}
	}
}

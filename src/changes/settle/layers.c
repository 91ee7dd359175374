#include "changes/settle/layers.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/zone.h"
#include "baseline/baseline.h"
#include "baseline/run_log.h"
#include "overlay/marks.h"

enum {
	SETTINGS_LIMIT = 1 << 20
};

/* The root of the mount takes its mode and attributes from the upper directory. */
static int mirror_root(const struct session *session, int layer, int upper, struct bytes *seen)
{
	const char *root = session->layout.layers.items[layer].root;
	AUTO(fd) int host = fs_open_dir(AT_FDCWD, root);
	struct base base = {.path = root};

	if (host < 0) {
		bool needs_no_host = session->layout.layers.items[layer].kind == LAYER_PRIVATE;

		return needs_no_host && !fs_is_fault(errno) ? 0 : -1;
	}
	if (fs_stat(host, "", &base.entry) < 0)
		return -1;
	if (!zone_is_reviewed(&session->layout, root)) {
		run_log_put(seen, SEEN_COPIED, &(struct sighting){.base = base});
		return fchmod(upper, (base.entry.mode & ALLPERMS) | S_IRWXU);
	}
	base_add_hash(&base, host, "");
	run_log_put(seen, SEEN_COPIED, &(struct sighting){.base = base});
	return copy_metadata(host, upper, &base.entry);
}

static int make_upper(const struct session *session, int layers, int layer, struct bytes *seen)
{
	AUTO(mem) char *upper = text_format("%d.upper", layer);

	if (mkdirat(layers, upper, 0700) < 0)
		return errno == EEXIST ? 0 : -1;

	AUTO(fd) int fd = fs_open_dir(layers, upper);

	return fd < 0 ? -1 : mirror_root(session, layer, fd, seen);
}

/* Overlayfs leaves marks in the work directory of a volatile mount that forbid the next one. */
static int make_layer(const struct session *session, int layers, int layer, bool is_stacked,
		      struct bytes *seen)
{
	AUTO(mem) char *work = text_format("%d.work", layer);

	if ((session->layout.layers.items[layer].kind == LAYER_OVERLAY || is_stacked) &&
	    (remove_tree(layers, work) < 0 || mkdirat(layers, work, 0700) < 0))
		return -1;
	return make_upper(session, layers, layer, seen);
}

static int log_copies(const struct session *session, const struct bytes *seen, struct error *err)
{
	AUTO(fd) int log = run_log_open(session, SEEN_COPIED);

	if (log < 0 || fd_write(log, seen->data, seen->size) < 0)
		return error_errno(err, "cannot write to %s", session->path);
	return failure_check(err);
}

/* It arrives by rename: half a copy would read as the session's change. */
static int copy_file_in(const struct session *session, const struct rule *rule, int upper,
			const char *path, struct bytes *seen)
{
	AUTO(fd) int host = fs_open_parent(AT_FDCWD, rule->path);
	struct base base = {.path = rule->path};
	const char *name = path_name(path);

	if (fs_stat(host, name, &base.entry) < 0 && errno != EACCES)
		return -1;
	if (S_ISREG(base.entry.mode) || S_ISLNK(base.entry.mode)) {
		AUTO(mem) char *parent = path_parent(path);
		AUTO(fd) int dir = fs_make_dirs(upper, parent, 0700);

		if (dir < 0)
			return fs_is_missing(errno) ? 0 : -1; /* the agent put a file in the way */
		if (remove_tree(session->fd, "incoming") < 0)
			return -1;
		if (S_ISREG(base.entry.mode) && faccessat(host, name, R_OK, AT_EACCESS) < 0)
			return errno == EACCES ? 0 : -1; /* as unreadable inside as outside */
		if (copy_entry(host, name, session->fd, "incoming", &base.entry) < 0 ||
		    renameat(session->fd, "incoming", dir, name) < 0)
			return -1;
	} else if (base.entry.mode) {
		return 0;
	}
	if (rule->access == ACCESS_COW) {
		base_add_hash(&base, host, name);
		run_log_put(seen, SEEN_COPIED, &(struct sighting){.base = base});
	}
	return 0;
}

static const char *path_in_layer(const struct session *session, const struct rule *rule)
{
	return path_below(rule->path, session->layout.layers.items[rule->layer].root);
}

/* Most of the paths that profiles name are absent, and a new layer has nothing there either. */
static bool note_if_absent(const struct rule *rule, struct bytes *seen)
{
	if (rule->type == RULE_ABSENT && rule->access == ACCESS_COW)
		run_log_put(seen, SEEN_COPIED, &(struct sighting){.base.path = rule->path});
	return rule->type == RULE_ABSENT;
}

static int copy_rule_in(const struct session *session, const struct rule *rule, struct bytes *seen)
{
	AUTO(fd) int upper = session_open_layer(session, (size_t)rule->layer, "upper");
	const char *path = path_in_layer(session, rule);
	struct entry there;

	if (upper < 0 || fs_stat(upper, path, &there) < 0)
		return -1;
	if (!there.mode)
		return copy_file_in(session, rule, upper, path, seen);
	if (!there.whiteout)
		return 0;

	AUTO(fd) int dir = fs_open_parent(upper, path);

	return dir < 0 ? -1 : unlinkat(dir, path_name(path), 0);
}

/* A copy of the host's file would cover what the session beneath has made of it. */
static bool is_shown_from(const struct session *beneath, const struct rule *rule)
{
	if (!beneath || (size_t)rule->layer >= beneath->layout.layers.count)
		return false;

	AUTO(fd) int upper = session_open_layer(beneath, (size_t)rule->layer, "upper");
	struct entry entry;

	return could_read(fs_stat(upper, path_in_layer(beneath, rule), &entry), rule->path) &&
	       entry.mode;
}

int layers_prepare(const struct session *session, const struct session *beneath, struct error *err)
{
	const struct layout *layout = &session->layout;
	bool is_new = mkdirat(session->fd, "layers", 0700) == 0;
	AUTO(fd) int layers = fs_make_dirs(session->fd, "layers", 0700);
	AUTO(bytes) struct bytes seen = {0};

	for (int layer = 0; layer < (int)layout->layers.count; layer++)
		if (layers < 0 || make_layer(session, layers, layer, beneath, &seen) < 0)
			return error_errno(err, "cannot make a layer for %s in %s",
					   layout->layers.items[layer].root, session->path);
	ARRAY_EACH(rule, &layout->rules) {
		if (!layout_is_copied(layout, rule) || (is_new && note_if_absent(rule, &seen)))
			continue;
		if (!is_shown_from(beneath, rule) && copy_rule_in(session, rule, &seen) < 0)
			return error_errno(err, "cannot copy %s into the session", rule->path);
	}

	return log_copies(session, &seen, err);
}

int layers_add_missing(const struct session *session, struct error *err)
{
	AUTO(fd) int layers = fs_open_dir(session->fd, "layers");
	AUTO(bytes) struct bytes seen = {0};

	if (layers < 0)
		return error_errno(err, "cannot open %s/layers", session->path);
	for (int layer = 0; layer < (int)session->layout.layers.count; layer++)
		if (make_upper(session, layers, layer, &seen) < 0 && errno != ENOENT)
			return error_errno(err, "cannot make a layer for %s in %s",
					   session->layout.layers.items[layer].root, session->path);
	if (seen.size == 0)
		return 0;
	return log_copies(session, &seen, err) < 0 ? -1 : 1;
}

/* Without its root's base, nothing in a layer could ever be known to be unchanged on the host. */
int layers_drop_unfinished(const struct session *session, struct error *err)
{
	AUTO(run_log) struct run_log run_log = {.session = session};
	AUTO(baseline) struct baseline baseline = {0};

	if (baseline_load(&baseline, session, BASELINE_FILE, err) < 0)
		return -1;

	for (size_t layer = 0; layer < session->layout.layers.count; layer++) {
		const char *root = session->layout.layers.items[layer].root;
		AUTO(mem) char *upper = session_layer_path(session, layer, "upper");

		if (run_log_find(&run_log, SEEN_COPIED, root))
			continue;
		if (!zone_is_reviewed(&session->layout, root) || baseline_find_row(&baseline, root))
			continue;
		if (failure_check(err) < 0)
			return -1;
		if (rmdir(upper) < 0 && errno != ENOENT && errno != ENOTEMPTY)
			return error_errno(err, "cannot remove %s", upper);
	}
	return 0;
}

static int mark_removed(const struct session *session, const struct rule *rule)
{
	AUTO(fd) int upper = session_open_layer(session, (size_t)rule->layer, "upper");
	const char *path = path_in_layer(session, rule);
	AUTO(mem) char *parent = path_parent(path);
	AUTO(fd) int dir = fs_make_dirs(upper, parent, 0700);

	if (dir < 0)
		return fs_is_missing(errno) ? 0 : -1;
	return marks_make_whiteout(dir, path_name(path));
}

int layers_mark_removed(const struct session *session, struct error *err)
{
	AUTO(run_log) struct run_log run_log = {.session = session};
	AUTO(baseline) struct baseline baseline = {0};

	if (baseline_load(&baseline, session, BASELINE_FILE, err) < 0)
		return -1;
	ARRAY_EACH(rule, &session->layout.rules) {
		if (rule->access != ACCESS_COW || !layout_is_copied(&session->layout, rule))
			continue;

		const struct base *given = baseline_find(&baseline, rule->path);

		const struct sighting *copied = run_log_find(&run_log, SEEN_COPIED, rule->path);

		if (!given && copied)
			given = &copied->base;
		if (!given || !given->entry.mode || S_ISDIR(given->entry.mode))
			continue;
		if (mark_removed(session, rule) < 0)
			return error_errno(err, "cannot record that %s was removed", rule->path);
	}
	return 0;
}

static bool is_as_hosts(int upper, const char *path, const char *host_path)
{
	AUTO(bytes) struct bytes own = {0};
	AUTO(bytes) struct bytes host = {0};

	return could_read(fs_read(upper, path, SETTINGS_LIMIT, &own), host_path) &&
	       could_read(fs_read(AT_FDCWD, host_path, SETTINGS_LIMIT, &host), host_path) &&
	       bytes_equal(&own, &host);
}

int layers_drop_same_copies(const struct session *session, struct error *err)
{
	ARRAY_EACH(rule, &session->layout.rules) {
		if (rule->access != ACCESS_SCRATCH || rule->type != RULE_FILE ||
		    !layout_is_copied(&session->layout, rule))
			continue;

		AUTO(fd) int upper = session_open_layer(session, (size_t)rule->layer, "upper");
		const char *path = path_in_layer(session, rule);

		if (!is_as_hosts(upper, path, rule->path))
			continue;

		AUTO(fd) int dir = fs_open_parent(upper, path);

		if (dir < 0 || unlinkat(dir, path_name(path), 0) < 0)
			return error_errno(err, "cannot remove the session's copy of %s",
					   rule->path);
	}
	return failure_check(err);
}

void layers_drop_work(const struct session *session)
{
	for (size_t layer = 0; layer < session->layout.layers.count; layer++) {
		AUTO(mem) char *work = session_layer_path(session, layer, "work");

		best_effort(remove_tree(AT_FDCWD, work)); /* the next run clears it too */
	}
}

#include "checkpoint/evidence.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/fs/copy.h"
#include "base/path.h"
#include "baseline/baseline.h"
#include "baseline/run_log.h"

static char *dir_of(int64_t started)
{
	return text_format(CHECKPOINTS_DIR "/run-%" PRId64, started);
}

static int link_file(const struct session *session, int dir, const char *name)
{
	if (linkat(session->fd, name, dir, name, 0) == 0)
		return 0;
	return errno == EEXIST || errno == ENOENT ? 0 : -1;
}

static int link_logs(const struct session *session, int dir)
{
	const char *name;

	for (size_t i = 0; (name = run_log_file_at(i)); i++)
		if (link_file(session, dir, name) < 0)
			return -1;
	return 0;
}

int evidence_keep(const struct session *session, struct error *err)
{
	AUTO(mem) char *path = dir_of(session->started);
	AUTO(fd) int dir = fs_make_dirs(session->fd, path, 0700);

	if (dir < 0 || link_logs(session, dir) < 0)
		return error_errno(err, "cannot write to %s/%s", session->path, path);
	return 0;
}

void evidence_keep_logs(const struct session *session, int64_t started)
{
	AUTO(mem) char *path = dir_of(started);
	AUTO(fd) int dir = fs_open_dir(session->fd, path);

	if (dir >= 0)
		best_effort(link_logs(session, dir));
}

void evidence_keep_baseline(const struct session *session, int64_t started)
{
	AUTO(mem) char *path = dir_of(started);
	AUTO(fd) int dir = fs_open_dir(session->fd, path);

	if (dir >= 0)
		best_effort(link_file(session, dir, BASELINE_FILE));
}

static int copy_file(int from, const struct session *moment, const char *name, const char *as)
{
	struct entry entry;

	if (fs_stat(from, name, &entry) < 0)
		return -1;
	return entry.mode ? copy_entry(from, name, moment->fd, as, &entry) : 0;
}

/*
 * What the host had when the run began is the base at any time in it. Any other base of the run's
 * end, and that a directory was covered, may date from after the checkpoint.
 */
static int add_bases_of_start(const struct session *moment, const char *file, struct error *err)
{
	AUTO(baseline) struct baseline at_end = {0};
	AUTO(baseline) struct baseline own = {0};

	if (baseline_load(&at_end, moment, file, err) < 0)
		return -1;
	if (at_end.count == 0)
		return 0;
	ARRAY_EACH(row, &at_end) {
		row->is_covered = false;
		if (row->kind != ROW_BASE || row->origin != ORIGIN_START)
			row->kind = ROW_DELETED;
	}
	if (baseline_load(&own, moment, BASELINE_FILE, err) < 0)
		return -1;
	return baseline_save(&at_end, &own, moment, BASELINE_FILE, err);
}

int evidence_restore(const struct session *moment, int64_t started, struct error *err)
{
	const char *final_baseline = BASELINE_FILE ".final", *name;
	AUTO(mem) char *path = dir_of(started);
	AUTO(fd) int dir = fs_open_dir(moment->running->fd, path);

	for (size_t i = 0; (name = run_log_file_at(i)); i++)
		if (copy_file(dir, moment, name, name) < 0)
			return error_errno(err, "cannot copy %s/%s", moment->running->path, path);
	if (copy_file(dir, moment, BASELINE_FILE, final_baseline) < 0)
		return error_errno(err, "cannot copy %s/%s", moment->running->path, path);
	return add_bases_of_start(moment, final_baseline, err);
}

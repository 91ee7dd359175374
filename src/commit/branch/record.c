#include "commit/branch/record.h"

#include <errno.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/path.h"
#include "baseline/baseline.h"
#include "baseline/texts.h"
#include "git/repository.h"
#include "overlay/lowers.h"

struct branch_record {
	size_t repository;
	struct strings taken;
	struct bytes before, after; /* tables of git/work.h; empty for none */
};

static void branch_record_cleanup(struct branch_record *record)
{
	strings_cleanup(&record->taken);
	bytes_cleanup(&record->before);
	bytes_cleanup(&record->after);
}

static void put_work(struct bytes *out, const struct git_work *work)
{
	AUTO(bytes) struct bytes table = {0};

	if (work)
		git_work_put(&table, work);
	table_put_blob(out, table.data, table.size);
}

void branch_record_put(struct transaction *transaction, size_t repository,
		       const struct strings *taken, const struct git_work *before,
		       const struct git_work *after)
{
	struct bytes *out = &transaction->branch;

	table_begin(out, BRANCH_FILE);
	table_put_number(out, repository);
	table_put_strings(out, taken);
	put_work(out, before);
	put_work(out, after);
}

bool branch_record_exists(const struct session *session, const char *dir)
{
	AUTO(mem) char *file = path_join(dir, BRANCH_FILE);

	return git_dir_has(session->fd, file);
}

static void get_work(struct table *table, struct bytes *work)
{
	size_t size;
	const void *blob = table_blob(table, &size);

	bytes_add(work, blob, size);
}

static int load(struct branch_record *record, const struct session *session, const char *dir,
		struct error *err)
{
	AUTO(mem) char *file = path_join(dir, BRANCH_FILE);
	AUTO(table) struct table table = {0};

	if (table_load(&table, session, file, BRANCH_FILE, err) < 0)
		return -1;
	record->repository = table_number(&table);
	table_paths(&table, &record->taken);
	get_work(&table, &record->before);
	get_work(&table, &record->after);
	table.unsound |= record->repository >= session->repositories.count;
	ARRAY_EACH(path, &record->taken)
		table.unsound |= layout_overlay_for(&session->layout, *path) < 0;
	return table.unsound ? session_damaged(session, file, err) : 0;
}

static int install_work(const struct session *session, size_t repository, struct bytes *work,
			struct error *err)
{
	AUTO(mem) char *file = git_work_file(repository);

	if (work->size > 0)
		return table_save(session, file, work, err);
	if (unlinkat(session->fd, file, 0) < 0 && errno != ENOENT)
		return error_errno(err, "cannot remove %s/%s", session->path, file);
	return 0;
}

/* The session's own version becomes the base, so that only its further edits are changes. */
static struct base own_base(struct texts *texts, const char *path)
{
	struct version own;
	AUTO(fd) int upper = lowers_find_written(texts->session, path, &own);
	struct base base = {.path = path, .entry = own.entry};

	if (!own.entry.mode || own.entry.whiteout || S_ISDIR(own.entry.mode))
		return (struct base){.path = path};
	texts_add_file(texts, &base, upper, own.path);
	if (!base.has_hash)
		failure_note_read(path);
	base.entry = (struct entry){.mode = base.entry.mode, .size = base.entry.size};
	return base;
}

static int update_rows(const struct session *session, struct baseline *updates, struct error *err)
{
	AUTO(baseline) struct baseline baseline = {0};

	baseline_sort(updates);
	if (failure_check(err) < 0 || baseline_load(&baseline, session, BASELINE_FILE, err) < 0)
		return -1;
	return baseline_save(&baseline, updates, session, BASELINE_FILE, err);
}

int branch_record_apply(const struct session *session, const char *dir, struct error *err)
{
	AUTO(branch_record) struct branch_record record = {0};
	AUTO(baseline) struct baseline updates = {0};
	AUTO(texts) struct texts texts = {.session = session};

	if (load(&record, session, dir, err) < 0)
		return -1;
	ARRAY_EACH(path, &record.taken)
		*ARRAY_PUSH(&updates) = (struct baseline_row){.base = own_base(&texts, *path),
							      .origin = ORIGIN_BRANCH};
	if (update_rows(session, &updates, err) < 0)
		return -1;
	return install_work(session, record.repository, &record.after, err);
}

int branch_record_revert(const struct session *session, const char *dir, struct error *err)
{
	AUTO(mem) char *file = path_join(dir, BASELINE_FILE);
	AUTO(branch_record) struct branch_record record = {0};
	AUTO(baseline) struct baseline before = {0};
	AUTO(baseline) struct baseline updates = {0};

	if (load(&record, session, dir, err) < 0 || baseline_load(&before, session, file, err) < 0)
		return -1;
	ARRAY_EACH(path, &record.taken) {
		const struct baseline_row *old = baseline_find_row(&before, *path);

		*ARRAY_PUSH(&updates) =
			old ? *old : (struct baseline_row){.base.path = *path, .kind = ROW_DELETED};
	}
	if (update_rows(session, &updates, err) < 0)
		return -1;
	return install_work(session, record.repository, &record.before, err);
}

/* What plain commits of this session have brought to the host before its branch is made. */
#include "base/failure.h"
#include "base/path.h"
#include "commit/branch/branch.h"
#include "commit/journal.h"

static bool is_committed(const struct baseline_row *row)
{
	return row->origin == ORIGIN_COMMIT || row->origin == ORIGIN_MERGE;
}

int branch_rewind_bases(struct baseline *baseline, const struct session *session, struct error *err)
{
	const struct session *lasting = session_lasting(session);
	int number = journal_latest(lasting, err);

	for (; number > 0; number--) {
		AUTO(mem) char *file = text_format("commits/%d/" BASELINE_FILE, number);
		AUTO(baseline) struct baseline before = {0};

		if (baseline_load(&before, lasting, file, err) < 0)
			return -1;
		ARRAY_EACH(row, baseline) {
			const char *path = row->base.path;
			const struct baseline_row *old = baseline_find_row(&before, path);

			if (!old || !is_committed(row))
				continue;
			*row = *old;
			row->base.path = path;
		}
	}
	return number;
}

/* A file that has no row from before its commit lay in a new directory. */
static bool is_as_at_first(const struct baseline_row *first)
{
	struct version host;

	if (!could_read(version_find(&host, AT_FDCWD, first->base.path), first->base.path))
		return false;
	return is_committed(first) ? !host.entry.mode : base_still_holds(&first->base, host);
}

int branch_read_earlier(struct branch_plan *branch, struct error *err)
{
	const struct session *session = branch->changes->session;
	AUTO(baseline) struct baseline baseline = {0};

	if (baseline_load(&baseline, session, BASELINE_FILE, err) < 0)
		return -1;
	ARRAY_EACH(row, &baseline)
		if (is_committed(row) && !S_ISDIR(row->base.entry.mode))
			strings_add(&branch->on_host, row->base.path);
	if (branch->on_host.count > 0 && branch_rewind_bases(&baseline, session, err) < 0)
		return -1;
	ARRAY_EACH(path, &branch->on_host)
		if (is_as_at_first(baseline_find_row(&baseline, *path)))
			strings_add(&branch->taken_back, *path);
	strings_sort(&branch->on_host);
	strings_sort(&branch->taken_back);
	return failure_check(err);
}

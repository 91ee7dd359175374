#include "commit/staging.h"

#include <string.h>
#include <sys/param.h>

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/path.h"
#include "baseline/baseline.h"
#include "commit/refs.h"
#include "commit/slots.h"
#include "commit/stage_group.h"
#include "git/checkout/frozen.h"
#include "git/checkout/held.h"

void staging_cleanup(struct staging *staging)
{
	free(staging->sources.items);
}

bool staging_is_merged(const struct staging *staging, const struct change *change)
{
	return change->merge && (change->merged || staging->plan->marks);
}

const struct bytes *staging_content(const struct staging *staging, const struct change *change)
{
	const struct bytes *hunks = selection_content(staging->plan->selection, change);

	if (hunks)
		return hunks;
	return staging_is_merged(staging, change) ? &change->merge->text : NULL;
}

/* By mtime, then by inode, which puts the names of one file side by side, the first step first. */
static int compare_sources(const void *left, const void *right)
{
	const struct source *a = *(struct source *const *)left, *b = *(struct source *const *)right;

	if (a->mtime != b->mtime)
		return a->mtime < b->mtime ? -1 : 1;
	if (a->change->upper.inode != b->change->upper.inode)
		return a->change->upper.inode < b->change->upper.inode ? -1 : 1;
	return a < b ? -1 : a > b;
}

/*
 * As after a checkout, what is not ignored gets the commit's time, so that make rebuilds from it.
 * A nanosecond between them keeps their order, for build output that git does not ignore.
 */
void staging_order(struct staging *staging)
{
	AUTO(mem)
	struct source **order = mem_zeroed(staging->sources.count, sizeof(struct source *));
	int64_t now = clock_now(), last = INT64_MIN;
	size_t count = 0;

	ARRAY_EACH(source, &staging->sources)
		if (source->change && source->change->upper.mode &&
		    !staging_content(staging, source->change))
			order[count++] = source;
	mem_sort(order, count, sizeof(struct source *), compare_sources);
	for (size_t i = 0; i < count; i++) {
		const struct change *change = order[i]->change;

		bool has_other_names = S_ISREG(change->upper.mode) && change->upper.links > 1;

		if (has_other_names && i > 0 &&
		    order[i - 1]->change->upper.inode == change->upper.inode)
			order[i]->twin = (size_t)(order[i - 1] - staging->sources.items) + 1;
		now += order[i]->mtime != last;
		last = order[i]->mtime;
		if (!change->ignored_from && change->git == GIT_NONE)
			order[i]->mtime = now;
	}
}

/* Adds the files that the host may have otherwise than the session, although they are no changes.
 */
static int list_kept_apart(const struct session *session, struct strings *paths, struct error *err)
{
	AUTO(baseline) struct baseline baseline = {0};

	if (baseline_load(&baseline, session, BASELINE_FILE, err) < 0 ||
	    (session->from && frozen_list_differing(session, paths, err) < 0))
		return -1;
	for (size_t i = 0; i < session->repositories.count; i++)
		if (held_list(session, i, paths, err) < 0)
			return -1;
	ARRAY_EACH(row, &baseline)
		if (row->origin == ORIGIN_BRANCH && !strstr(row->base.path, "/.git/"))
			strings_add(paths, row->base.path);
	return 0;
}

static bool is_output(const struct source *source)
{
	return source->change && source->change->ignored_from && source->change->git == GIT_NONE;
}

int staging_backdate_output(struct staging *staging, struct error *err)
{
	const int64_t long_ago =
		SECOND * 60 * 60 * 24; /* to some tools, 0 means that a file is missing */
	AUTO(strings) struct strings paths = {0};
	int64_t latest = INT64_MAX;
	bool has_output = false;

	ARRAY_EACH(source, &staging->sources)
		has_output |= is_output(source);
	if (has_output && list_kept_apart(staging->changes->session, &paths, err) < 0)
		return -1;
	ARRAY_EACH(path, &paths) {
		const struct change *change = changes_find(staging->changes, *path);
		struct entry host = {0};

		if (change && commit_plan_fate(staging->plan, change) == FATE_WRITE)
			continue;
		could_read(fs_stat(AT_FDCWD, *path, &host), *path);
		latest = MIN(latest, MAX(host.mtime - SECOND, long_ago));
	}
	ARRAY_EACH(source, &staging->sources)
		if (is_output(source))
			source->mtime = MIN(source->mtime, latest);
	return failure_check(err);
}

static int stage_for_git(const struct transaction *transaction, const struct step *step,
			 struct slot slot)
{
	AUTO(mem) char *source = refs_pack_source(transaction, step);

	if (!source)
		return -1;
	if (S_ISDIR(step->new.mode))
		return mkdirat(slot.dir, slot.name, 0777);
	return copy_entry(transaction->session->fd, source, slot.dir, slot.name, &step->new);
}

/* A copy: the upper directory stays whole, for a rollback or an undo to fall back on. */
static int stage_copy(const struct staging *staging, const struct source *source, struct slot slot)
{
	const struct change *change = source->change;
	struct version version = changes_version(staging->changes, change, SIDE_SESSION);

	/* Through the cursor, to open each directory once. */
	version.dir = cursor_parent_in(slot.cursor, version.dir, version.path);
	version.path = path_name(version.path);
	if (version.dir < 0)
		return -1;
	version.content = staging_content(staging, change);
	version.entry.mtime = version.content ? clock_now() : source->mtime;
	if (staging_is_merged(staging, change))
		version.entry.mode = change->merge->mode;
	return version_copy(version, slot.dir, slot.name);
}

int staging_stage(const struct transaction *transaction, const struct step *step, struct slot slot,
		  const void *context)
{
	const struct staging *staging = context;
	const struct source *source = &staging->sources.items[step - transaction->steps.items];
	char twin[SLOT_NAME_SIZE];

	if (source->twin)
		return linkat(
			slot.dir,
			slot_name(transaction, &transaction->steps.items[source->twin - 1], twin),
			slot.dir, slot.name, 0);
	if (source->change && source->change->link_to &&
	    !selection_content(staging->plan->selection, source->change)) {
		AUTO(fd) int dir = fs_open_parent(AT_FDCWD, source->change->link_to);

		return dir < 0 ? -1
			       : linkat(dir, path_name(source->change->link_to), slot.dir,
					slot.name, 0);
	}
	if (source->change ? stage_copy(staging, source, slot) < 0
			   : stage_for_git(transaction, step, slot) < 0)
		return -1;
	return stage_group(transaction, step, slot.dir, slot.name);
}

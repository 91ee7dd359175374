/* Turns a plan into a transaction. */
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs/attrs.h"
#include "base/path.h"
#include "base/progress.h"
#include "baseline/baseline.h"
#include "commit/move/move.h"
#include "commit/refs.h"
#include "commit/staging.h"

/* A file with other names is replaced, since its mode would change under those too. */
static bool is_in_place(const struct change *change)
{
	bool keeps_bytes = change->same_content && !change->merged;
	bool has_one_name = !change->link_to && change->host.links == 1 && change->upper.links == 1;

	if (S_ISDIR(change->host.mode) && S_ISDIR(change->upper.mode))
		return true;
	if (!keeps_bytes || !has_one_name)
		return false;
	/* Only its owner, or root, may set the mode. */
	return change->host.owner == geteuid() || geteuid() == 0;
}

/* In a repository that the host had before. One that the session made goes again as a whole. */
static bool is_added_object(const struct changes *changes, const struct change *change)
{
	const char *in_git = change->path + change->git_from;

	if (change->git != GIT_FILE || !change->git_from || change->kind != CHANGE_ADDED)
		return false;
	if (!text_after(in_git, "objects/") || text_after(in_git, "objects/info"))
		return false;

	AUTO(mem) char *objects = text_copy_n(change->path, change->git_from + strlen("objects"));

	return !changes_find(changes, objects);
}

static uint32_t flags_for(const struct staging *staging, const struct change *change)
{
	uint32_t flags = 0;

	if (is_in_place(change))
		flags |= STEP_IN_PLACE;
	if (is_added_object(staging->changes, change))
		flags |= STEP_FOREVER;
	if (staging_is_merged(staging, change))
		flags |= STEP_MERGED;
	else if (change->conflict)
		flags |= STEP_CONFLICTED;
	if (selection_content(staging->plan->selection, change))
		flags |= STEP_SPLIT;
	if (change->ignored_from)
		flags |= STEP_IGNORED;
	if (change->unit_kind)
		flags |= STEP_UNIT;
	if (change->git == GIT_NOTE)
		flags |= STEP_NOTE;
	if (change->git == GIT_INDEX)
		flags |= STEP_INDEX;
	return flags;
}

static int read_attrs(const struct changes *changes, const struct change *change, enum side side,
		      struct bytes *attrs)
{
	return version_read_attrs(changes_version(changes, change, side), attrs);
}

/* The session does not have the result, so an undo must know it by its hash. */
static int describe_merge(struct step *step, const struct staging *staging,
			  const struct change *change)
{
	const struct bytes *content = staging_content(staging, change);
	AUTO(bytes) struct bytes whole = {0};

	step->new.mode = change->merge->mode;
	bytes_add(&whole, bytes_text(content), content->size);
	if (read_attrs(staging->changes, change, SIDE_SESSION, &whole) < 0)
		return -1;
	base_hash_bytes(whole.data, whole.size, step->hash);
	merge_keep_result(staging->changes, content);
	if (step->flags & STEP_SPLIT)
		merge_keep_split_base(staging->changes, change, content, step->hash + HASH_SIZE);
	return 0;
}

static int add_step(struct transaction *transaction, struct staging *staging,
		    const struct change *change, struct error *err)
{
	const struct changes *changes = staging->changes;
	uint32_t flags = flags_for(staging, change);
	struct step *step =
		transaction_add_step_for(transaction, change->path, change->layer, flags);

	*ARRAY_PUSH(&staging->sources) = (struct source){change, change->upper.mtime, 0};
	step->old = change->host;
	step->new = change->upper;
	if ((flags & STEP_MERGED) && describe_merge(step, staging, change) < 0)
		return error_errno(err, "cannot read the attributes of %s", change->path);
	if (!(flags & STEP_IN_PLACE))
		return 0;
	step->new = change->host;
	step->new.mode = change->upper.mode;
	if (read_attrs(changes, change, SIDE_HOST, &step->attrs[0]) < 0 ||
	    read_attrs(changes, change, SIDE_SESSION, &step->attrs[1]) < 0)
		return error_errno(err, "cannot read the attributes of %s", change->path);
	return 0;
}

static int add_steps(struct transaction *transaction, struct staging *staging,
		     const struct commit_plan *plan, struct error *err)
{
	AUTO(mem) const struct change **order = commit_plan_order(plan);

	while (staging->sources.count < transaction->steps.count)
		(void)ARRAY_PUSH(&staging->sources);
	for (const struct change **change = order; *change; change++)
		if (add_step(transaction, staging, *change, err) < 0)
			return -1;
	return 0;
}

static int find_uncovered(struct transaction *transaction, const struct changes *changes,
			  const struct commit_plan *plan, struct error *err)
{
	AUTO(baseline) struct baseline baseline = {0};
	AUTO(mem) bool *stays = mem_zeroed(changes->count, sizeof(bool));

	for (size_t i = 0; i < changes->count; i++)
		stays[i] = plan->fates[i] != FATE_WRITE;
	if (baseline_load(&baseline, changes->session, BASELINE_FILE, err) < 0)
		return -1;
	changes_find_spent_covers(&baseline, changes, stays, &transaction->uncovered);
	return 0;
}

int commit_write(struct transaction *transaction, const struct commit_plan *plan, struct error *err)
{
	AUTO(progress) struct progress progress = progress_begin("committing");
	const struct changes *changes = plan->selection->changes;
	AUTO(staging) struct staging staging = {.changes = changes, .plan = plan};

	if (add_steps(transaction, &staging, plan, err) < 0 ||
	    ((transaction->is_partial || changes->session->running) &&
	     find_uncovered(transaction, changes, plan, err) < 0))
		return -1;
	staging_order(&staging);
	if (staging_backdate_output(&staging, err) < 0 ||
	    move_choose(transaction, &staging, err) < 0)
		return -1;
	return transaction_run(transaction, staging_stage, &staging, err);
}

int commit_apply(struct session *session, const struct commit_plan *plan, struct strings *notices,
		 struct error *err)
{
	int latest = journal_latest(session, err);

	if (latest < 0)
		return -1;

	AUTO(mem) char *dir = text_format("commits/%d", latest + 1);
	AUTO(transaction) struct transaction transaction = transaction_new(session, dir, notices);
	AUTO(strings) struct strings saved = {0};

	transaction.is_partial = plan->is_partial;
	if (refs_add_to_commit(&transaction, plan, &saved, err) < 0 ||
	    commit_write(&transaction, plan, err) < 0)
		return -1;
	strings_add_all(notices, (const char *const *)saved.items);
	return 0;
}

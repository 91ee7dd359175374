/* Turns a plan into a transaction, and stages the session's versions. */
#include <string.h>
#include <unistd.h>

#include "base/attrs.h"
#include "base/clock.h"
#include "base/copy.h"
#include "base/path.h"
#include "changes/baseline.h"
#include "commit/refs.h"
#include "commit/slots.h"
#include "commit/stage.h"
#include "commit/transaction.h"

/* Where a step's new version comes from. */
struct source {
	const struct change *change; /* NULL for a lock, a pack, or a directory of refs */
	int64_t mtime;
	size_t twin; /* an earlier step that stages the same file, plus one; or 0 */
};

struct staging {
	const struct changes *changes;
	const struct commit_request *request;
	struct {
		struct source *items; /* one for each step */
		size_t count, capacity;
	} sources;
	struct cursor upper;
};

static void staging_cleanup(struct staging *staging)
{
	free(staging->sources.items);
	cursor_cleanup(&staging->upper);
}

/* A file with other names is replaced, since its mode would change under those too. */
static bool is_in_place(const struct change *change)
{
	if (S_ISDIR(change->host.mode) && S_ISDIR(change->upper.mode))
		return true;
	return change->same_content && !change->merged && !change->link_to &&
	       change->host.links == 1 && (change->host.owner == geteuid() || geteuid() == 0) &&
	       change->upper.links == 1;
}

/* In a repository that the host had before. One that the session made goes again as a whole. */
static bool is_added_object(const struct changes *changes, const struct change *change)
{
	if (change->git != GIT_FILE || !change->git_from || change->kind != CHANGE_ADDED ||
	    !text_after(change->path + change->git_from, "objects/") ||
	    text_after(change->path + change->git_from, "objects/info"))
		return false;

	AUTO(mem) char *objects = text_copy_n(change->path, change->git_from + strlen("objects"));

	return !changes_find(changes, objects);
}

static uint32_t flags_for(const struct changes *changes, const struct change *change)
{
	return (is_in_place(change) ? STEP_IN_PLACE : 0) |
	       (is_added_object(changes, change) ? STEP_FOREVER : 0) |
	       (change->conflict ? STEP_CONFLICTED : 0) |
	       (change->ignored_from ? STEP_IGNORED : 0) |
	       (change->git == GIT_NOTE ? STEP_NOTE : 0) |
	       (change->git == GIT_INDEX ? STEP_INDEX : 0);
}

static int read_attrs(const struct changes *changes, const struct change *change, enum side side,
		      struct bytes *attrs)
{
	AUTO(fd)
	int fd = fs_open(changes_root(changes, change->layer, side),
			 changes_relative(changes, change), O_RDONLY | O_NONBLOCK);

	return fd < 0 ? -1 : attrs_read(fd, attrs);
}

static const struct override *override_for(const struct staging *staging, const char *path)
{
	for (size_t i = 0; i < staging->request->override_count; i++)
		if (text_equal(staging->request->overrides[i].path, path))
			return &staging->request->overrides[i];
	return NULL;
}

static bool is_merged(const struct staging *staging, const struct change *change)
{
	return change->merged ||
	       (change->merge && staging->request->on_conflict == RESOLVE_MARKERS);
}

/* What to write in place of the session's own bytes, or NULL. */
static const struct bytes *content_for(const struct staging *staging, const struct change *change)
{
	const struct override *override = override_for(staging, change->path);

	if (override)
		return &override->content;
	return is_merged(staging, change) ? &change->merge->text : NULL;
}

/* The session does not have the result, so an undo must know it by its hash. */
static int describe_merge(struct step *step, const struct staging *staging,
			  const struct change *change)
{
	const struct bytes *content = content_for(staging, change);
	AUTO(bytes) struct bytes whole = {0};

	step->new.mode = change->merge->mode;
	bytes_add(&whole, bytes_text(content), content->size);
	if (read_attrs(staging->changes, change, SIDE_SESSION, &whole) < 0)
		return -1;
	base_hash_bytes(whole.data, whole.size, step->hash);
	if (step->flags & STEP_SPLIT)
		merge_keep_split_base(staging->changes, change, content, step->hash + HASH_SIZE);
	return 0;
}

static int add_step(struct transaction *transaction, struct staging *staging,
		    const struct change *change, struct error *err)
{
	const struct changes *changes = staging->changes;
	uint32_t flags =
		flags_for(changes, change) | (override_for(staging, change->path) ? STEP_SPLIT : 0);

	if (is_merged(staging, change))
		flags = (flags & ~(uint32_t)STEP_CONFLICTED) | STEP_MERGED;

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

/* In a repository that is carried as files, a branch is set aside as one. */
static int save_plain_branch(struct transaction *transaction, struct staging *staging,
			     const struct change *change, struct strings *saved, struct error *err)
{
	const char *branch = text_after(change->path + change->git_from, "refs/heads/");
	AUTO(mem)
	char *path = text_format("%.*srefs/ephemeral/%s/%s", (int)change->git_from, change->path,
				 transaction->session->name, branch);
	struct entry there = {0};

	for (const char *end = path + change->git_from; *end;) {
		end += 1 + strcspn(end + 1, "/");

		AUTO(mem) char *part = text_copy_n(path, (size_t)(end - path));
		bool is_planned = false;

		if (fs_stat(AT_FDCWD, part, &there) < 0)
			return error_errno(err, "cannot look at %s", part);
		ARRAY_EACH(step, &transaction->steps)
			is_planned |= text_equal(step->path, part);
		if (there.mode || is_planned)
			continue;
		transaction_add_step(transaction, part, change->layer, 0)->new =
			*end ? (struct entry){.mode = S_IFDIR | 0755} : change->upper;
		*ARRAY_PUSH(&staging->sources) =
			(struct source){*end ? NULL : change, clock_now(), 0};
	}
	strings_take(saved,
		     text_format(there.mode ? "the host keeps its %s; the session's could not be "
					      "saved, since %s exists"
					    : "the host keeps its %s; the session's is saved as %s",
				 branch, changes_name_of(staging->changes, path)));
	return 0;
}

static int save_plain_branches(struct transaction *transaction, struct staging *staging,
			       const struct commit_plan *plan, struct strings *saved,
			       struct error *err)
{
	ARRAY_EACH(change, staging->changes)
		if (plan->fates[change - staging->changes->items] == FATE_YIELD &&
		    change->git == GIT_FILE && change->git_from && S_ISREG(change->upper.mode) &&
		    change->conflict != CONFLICT_DIRECTORY &&
		    text_after(change->path + change->git_from, "refs/heads/") &&
		    save_plain_branch(transaction, staging, change, saved, err) < 0)
			return -1;
	return 0;
}

/* Deletions come first and from the bottom up; the rest from the top down. */
static int add_steps(struct transaction *transaction, struct staging *staging,
		     const struct commit_plan *plan, struct error *err)
{
	const struct changes *changes = staging->changes;

	while (staging->sources.count < transaction->steps.count)
		(void)ARRAY_PUSH(&staging->sources);
	for (size_t n = 0; n < 2 * changes->count; n++) {
		bool deleting = n < changes->count;
		size_t i = deleting ? changes->count - 1 - n : n - changes->count;
		const struct change *change = &changes->items[i];

		if (plan->fates[i] == FATE_WRITE && !change->move && !change->is_pack &&
		    deleting == !change->upper.mode &&
		    add_step(transaction, staging, change, err) < 0)
			return -1;
	}
	return 0;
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
static void set_times_and_twins(struct staging *staging)
{
	AUTO(mem)
	struct source **order = mem_zeroed(staging->sources.count, sizeof(struct source *));
	int64_t now = clock_now(), last = INT64_MIN;
	size_t count = 0;

	ARRAY_EACH(source, &staging->sources)
		if (source->change && source->change->upper.mode &&
		    !content_for(staging, source->change))
			order[count++] = source;
	mem_sort(order, count, sizeof(struct source *), compare_sources);
	for (size_t i = 0; i < count; i++) {
		const struct change *change = order[i]->change;

		if (i > 0 && S_ISREG(change->upper.mode) && change->upper.links > 1 &&
		    order[i - 1]->change->upper.inode == change->upper.inode)
			order[i]->twin = (size_t)(order[i - 1] - staging->sources.items) + 1;
		now += order[i]->mtime != last;
		last = order[i]->mtime;
		if (!change->ignored_from && change->git == GIT_NONE)
			order[i]->mtime = now;
	}
}

static int stage_for_git(const struct transaction *transaction, const struct step *step, int slots,
			 const char *slot)
{
	AUTO(mem) char *source = refs_pack_source(transaction, step);

	if (!source)
		return mkdirat(slots, slot, step->new.mode &ALLPERMS);
	return copy_entry(transaction->session->fd, source, slots, slot, &step->new);
}

static int stage_content(const struct bytes *content, int upper, const char *name, int slots,
			 const char *slot, struct entry entry)
{
	AUTO(fd) int from = fs_open_file(upper, name);

	if (from < 0 || fs_create(slots, slot, bytes_text(content), content->size, 0600) < 0)
		return -1;

	AUTO(fd) int to = fs_open_file(slots, slot);

	entry.mtime = clock_now();
	return to < 0 ? -1 : copy_metadata(from, to, &entry);
}

/* Always a copy: the upper directory stays whole, for a rollback or an undo to fall back on. */
static int stage_copy(struct staging *staging, const struct source *source, int slots,
		      const char *slot)
{
	const struct changes *changes = staging->changes;
	const struct change *change = source->change;
	const struct bytes *content = content_for(staging, change);
	int upper = cursor_parent_in(&staging->upper,
				     changes_root(changes, change->layer, SIDE_SESSION),
				     changes_relative(changes, change));
	struct entry entry = change->upper;

	if (upper < 0)
		return -1;
	if (is_merged(staging, change))
		entry.mode = change->merge->mode;
	if (content)
		return stage_content(content, upper, path_name(change->path), slots, slot, entry);
	entry.mtime = source->mtime;
	return copy_entry(upper, path_name(change->path), slots, slot, &entry);
}

static int stage(struct transaction *transaction, struct step *step, int slots, const char *slot,
		 void *context)
{
	struct staging *staging = context;
	const struct source *source = &staging->sources.items[step - transaction->steps.items];
	char twin[SLOT_NAME_SIZE];

	if (source->twin)
		return linkat(
			slots,
			slot_name(transaction, &transaction->steps.items[source->twin - 1], twin),
			slots, slot, 0);
	if (source->change && source->change->link_to && !override_for(staging, step->path)) {
		AUTO(fd) int dir = fs_open_parent(AT_FDCWD, source->change->link_to);

		return dir < 0 ? -1
			       : linkat(dir, path_name(source->change->link_to), slots, slot, 0);
	}
	if (source->change ? stage_copy(staging, source, slots, slot) < 0
			   : stage_for_git(transaction, step, slots, slot) < 0)
		return -1;
	return stage_group(transaction, step, slots, slot);
}

static int find_unsealed(struct transaction *transaction, const struct changes *changes,
			 const struct commit_plan *plan, struct error *err)
{
	AUTO(baseline) struct baseline baseline = {0};
	AUTO(mem) bool *stays = mem_zeroed(changes->count, sizeof(bool));

	for (size_t i = 0; i < changes->count; i++)
		stays[i] = plan->fates[i] != FATE_WRITE;
	if (baseline_load(&baseline, changes->session, BASELINE_FILE, err) < 0)
		return -1;
	baseline_find_spent(&baseline, changes, stays, &transaction->unsealed);
	return 0;
}

int commit_apply(struct session *session, const struct changes *changes,
		 const struct commit_plan *plan, const struct commit_request *request,
		 struct strings *notices, struct error *err)
{
	AUTO(mem) char *dir = text_format("commits/%u", journal_latest(session) + 1);
	AUTO(transaction) struct transaction transaction = transaction_new(session, dir, notices);
	AUTO(staging) struct staging staging = {changes, request, .upper = CURSOR_AT(-1)};
	AUTO(strings) struct strings saved = {0};

	transaction.progress = request->progress;
	transaction.is_partial = plan->is_partial;
	if (refs_add_to_commit(&transaction, changes, plan, &saved, err) < 0 ||
	    add_steps(&transaction, &staging, plan, err) < 0 ||
	    save_plain_branches(&transaction, &staging, plan, &saved, err) < 0 ||
	    (transaction.is_partial && find_unsealed(&transaction, changes, plan, err) < 0))
		return -1;
	set_times_and_twins(&staging);
	if (transaction_run(&transaction, stage, &staging, err) < 0)
		return -1;
	strings_add_all(notices, (const char *const *)saved.items);
	return 0;
}

/* The steps of a transaction, forwards and backwards. */
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/attrs.h"
#include "base/fs/open_files.h"
#include "base/fs/swap.h"
#include "base/progress.h"
#include "baseline/baseline.h"
#include "commit/move/move.h"
#include "commit/slots.h"
#include "commit/transaction.h"

/* One step, with the places that it exchanges. */
struct site {
	const struct step *step;
	int dir, slots;
	const char *name;
	char slot[SLOT_NAME_SIZE];
};

int steps_refuse_changed(const struct step *step, struct error *err)
{
	return error_refuse(err, "%s was changed on the host just now", step->path);
}

/* Gives 1 or 0. */
static int is_empty(int dir, const char *name)
{
	AUTO(fd) int fd = fs_open_dir(dir, name);
	AUTO(strings) struct strings names = {0};

	return fd < 0 || fs_list(fd, &names) < 0 ? -1 : names.count == 0;
}

static int set_in_place(const struct site *site, const struct bytes *attrs, uint32_t mode)
{
	AUTO(fd) int fd = fs_open(site->dir, site->name, O_RDONLY | O_NONBLOCK);

	return fd < 0 || attrs_write(fd, attrs) < 0 ? -1 : fchmod(fd, mode & ALLPERMS);
}

/* What came out is checked afterwards: before the swap, it could still change. */
static int check_what_came_out(const struct site *site, struct error *err)
{
	const struct step *step = site->step;
	struct entry out;
	int empty = 1;

	if (fs_stat(site->slots, site->slot, &out) < 0 ||
	    (S_ISDIR(out.mode) && (empty = is_empty(site->slots, site->slot)) < 0))
		return error_errno(err, "cannot check the old %s", step->path);
	/* It is a copy on a filesystem without hard links, and so is a directory on an overlay. */
	if (S_ISDIR(out.mode) || out.btime != step->old.btime)
		out.inode = step->old.inode;
	return entry_same_version(&out, &step->old) && empty ? 0 : steps_refuse_changed(step, err);
}

static int apply_step(const struct site *site, struct error *err)
{
	const struct step *step = site->step;
	struct entry host;

	if (fs_stat(site->dir, site->name, &host) < 0)
		return error_errno(err, "cannot look at %s", step->path);
	if (!entry_same_version(&host, &step->old))
		return steps_refuse_changed(step, err);
	if (step->flags & STEP_IN_PLACE)
		return set_in_place(site, &step->attrs[1], step->new.mode) < 0
			       ? error_errno(err, "cannot set the mode of %s", step->path)
			       : 0;

	int empty = S_ISDIR(host.mode) ? is_empty(site->dir, site->name) : 1;

	if (empty < 0)
		return error_errno(err, "cannot list %s", step->path);
	if (!empty)
		return step->flags & STEP_IF_EMPTY ? 0 : steps_refuse_changed(step, err);
	if (swap_entries(site->slots, site->slot, step->new.mode, site->dir, site->name,
			 host.mode) < 0)
		return errno == EEXIST || errno == ENOENT
			       ? steps_refuse_changed(step, err)
			       : error_errno(err, "cannot write %s", step->path);
	return host.mode ? check_what_came_out(site, err) : 0;
}

/*
 * What a process writes to a replaced file lands in its slot, which only a commit keeps as it is.
 * Even there, it would be of no use without the rest of its unit.
 */
static bool would_lose_writes(const struct transaction *transaction, const struct step *step)
{
	return transaction_is_undo(transaction) || transaction->nearby[step->layer] ||
	       (step->flags & STEP_UNIT);
}

static bool replaces_file(const struct step *step)
{
	return S_ISREG(step->old.mode) && !(step->flags & (STEP_IN_PLACE | STEP_TRAVELS));
}

int steps_refuse_writer(const struct step *step, struct error *err)
{
	(void)error_refuse(err, "a program on the host has %s open for writing", step->path);
	return error_hint(err, "what it writes next would be lost: end it, and try again");
}

int steps_check_writers(struct transaction *transaction, struct error *err)
{
	AUTO(cursor) struct cursor cursor = CURSOR_AT(-1);

	ARRAY_EACH(step, &transaction->steps) {
		if (!replaces_file(step) || !would_lose_writes(transaction, step))
			continue;

		int dir = step_open_parent(transaction, step, &cursor);

		if (open_files_include(dir, step_name(transaction, step), OPEN_FOR_WRITING))
			return steps_refuse_writer(step, err);
	}
	return failure_check(err);
}

/* After the swap, since a program may have opened the file since steps_check_writers. */
static int check_late_writers(struct transaction *transaction, const struct site *site,
			      struct error *err)
{
	const struct step *step = site->step;

	if (!replaces_file(step) || !open_files_include(site->slots, site->slot, OPEN_FOR_WRITING))
		return 0;
	if (would_lose_writes(transaction, step))
		return steps_refuse_writer(step, err);
	strings_take(
		transaction->notices,
		text_format("a program still has the old %s open for writing; what it writes goes "
			    "to %s/%s/" SLOTS_DIR "/%s, which never expires",
			    step->path, transaction->session->path, transaction->dir, site->slot));
	return 0;
}

static struct site find_site(struct transaction *transaction, const struct step *step,
			     struct cursor *cursor)
{
	struct site site = {.step = step, .name = step_name(transaction, step)};

	slot_name(transaction, step, site.slot);
	site.slots = transaction->slots[step->layer];
	site.dir = step_open_parent(transaction, step, cursor);
	return site;
}

int steps_apply(struct transaction *transaction, struct error *err)
{
	AUTO(progress) struct progress progress = progress_begin("writing");
	AUTO(cursor) struct cursor cursor = CURSOR_AT(-1);

	ARRAY_EACH(step, &transaction->steps) {
		progress_count((size_t)(step - transaction->steps.items), transaction->steps.count);
		/* An undo finds a new file deleted already. Only the baseline has to follow. */
		if ((!step->old.mode && !step->new.mode) || (step->flags & STEP_CARRIED))
			continue;

		struct site site = find_site(transaction, step, &cursor);

		if (site.dir < 0)
			return fs_is_missing(errno)
				       ? steps_refuse_changed(step, err)
				       : error_errno(err, "cannot reach %s", step->path);
		int result = step->flags & STEP_MOVED ? move_apply(transaction, step, site.dir, err)
						      : apply_step(&site, err);

		if (result < 0 || check_late_writers(transaction, &site, err) < 0)
			return -1;
	}
	return 0;
}

/* It may have stopped between the attributes and the mode. Any third mode is the host's own. */
static int revert_in_place(const struct site *site, const struct entry *host)
{
	const struct step *step = site->step;

	bool was_touched = host->inode == step->old.inode && host->ctime != step->old.ctime;
	bool has_one_of_our_modes = host->mode == step->new.mode || host->mode == step->old.mode;

	if (!was_touched || !has_one_of_our_modes)
		return 0;
	return set_in_place(site, &step->attrs[0], step->old.mode);
}

/* Gives 1 if the old version has to stay in the slot. */
static int revert_step(const struct site *site)
{
	const struct step *step = site->step;
	struct entry host, held;

	if (!(step->flags & STEP_IN_PLACE) &&
	    swap_repair(site->slots, site->slot, site->dir, site->name) < 0)
		return -1;
	if (fs_stat(site->dir, site->name, &host) < 0 ||
	    fs_stat(site->slots, site->slot, &held) < 0)
		return -1;
	if (step->flags & STEP_IN_PLACE)
		return revert_in_place(site, &host);
	if (entry_same_version(&held, &step->new) || (!held.mode && !host.mode))
		return 0;

	int untouched = site->dir >= 0 && (!host.mode || entry_same_version(&host, &step->new));

	if (untouched && S_ISDIR(host.mode))
		untouched = is_empty(site->dir, site->name);
	if (untouched <= 0)
		return untouched < 0 ? -1 : held.mode != 0;
	return swap_entries(site->slots, site->slot, held.mode, site->dir, site->name, host.mode);
}

int steps_revert(struct transaction *transaction, struct error *err)
{
	AUTO(cursor) struct cursor cursor = CURSOR_AT(-1);
	int stuck = 0;

	for (size_t i = transaction->steps.count; i-- > 0;) {
		const struct step *step = &transaction->steps.items[i];

		if (step->flags & (STEP_FOREVER | STEP_CARRIED))
			continue;
		if (slots_open(transaction, step, false) < 0 && !fs_is_missing(errno))
			return error_errno(err, "cannot restore %s", step->path);
		if (transaction->slots[step->layer] < 0)
			return error_set(
				err, "cannot restore %s: its old version is not where it was put",
				step->path);

		struct site site = find_site(transaction, step, &cursor);
		bool is_away = transaction->roots[step->layer] < 0; /* and may come back */
		bool is_unreachable = site.dir < 0 && (is_away || !fs_is_missing(errno));

		if (is_unreachable)
			return error_errno(err, "cannot restore %s", step->path);

		int result = step->flags & STEP_MOVED ? move_revert(transaction, step, site.dir)
						      : revert_step(&site);

		if (result < 0)
			return error_errno(err, "cannot restore %s", step->path);
		if (result > 0)
			strings_take(transaction->notices,
				     text_format("%s was changed since and stays as it is; its old "
						 "version is " SLOTS_DIR
						 "/%s in the directory named below",
						 step->path, site.slot));
		stuck |= result;
	}
	return stuck;
}

int steps_release_locks(struct transaction *transaction, struct error *err)
{
	AUTO(cursor) struct cursor cursor = CURSOR_AT(-1);
	struct entry lock;

	ARRAY_EACH(step, &transaction->steps) {
		if (!(step->flags & STEP_LOCK))
			continue;

		struct site site = find_site(transaction, step, &cursor);

		if (fs_stat(site.dir, site.name, &lock) < 0 ||
		    (entry_same_version(&lock, &step->new) && unlinkat(site.dir, site.name, 0) < 0))
			return error_errno(err, "cannot remove %s", step->path);
	}
	return 0;
}

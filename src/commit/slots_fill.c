#include "commit/slots_fill.h"

#include <stdatomic.h>

#include "base/parallel.h"
#include "base/progress.h"
#include "commit/slots.h"

enum {
	SHARE = 32 /* steps */
};

struct filling {
	struct transaction *transaction;
	stage_function *stage;
	const void *context;
	bool *is_filled; /* for each step */
	atomic_size_t begun;
	_Atomic(const struct step *) failed; /* the first to fail */
	int code;			     /* its errno */
};

static int fill(const struct filling *filling, struct step *step, struct cursor *cursor)
{
	const struct transaction *transaction = filling->transaction;
	char name[SLOT_NAME_SIZE];

	if (!step->new.mode || (step->flags & (STEP_IN_PLACE | STEP_TRAVELS)))
		return 0;

	struct slot slot = {transaction->slots[step->layer], slot_name(transaction, step, name),
			    cursor};

	if (step->flags & STEP_LOCK ? fs_create(slot.dir, slot.name, "", 0, 0644) < 0
				    : filling->stage(transaction, step, slot, filling->context) < 0)
		return -1;
	return fs_stat(slot.dir, slot.name, &step->new);
}

static void fill_once(struct filling *filling, size_t index, struct cursor *cursor)
{
	struct step *step = &filling->transaction->steps.items[index];
	const struct step *none = NULL;

	if (filling->failed || filling->is_filled[index])
		return;
	progress_count(filling->begun++, filling->transaction->steps.count);
	if (fill(filling, step, cursor) < 0 &&
	    atomic_compare_exchange_strong(&filling->failed, &none, step))
		filling->code = errno;
	filling->is_filled[index] = true;
}

static void fill_share(size_t first, size_t end, void *filling)
{
	AUTO(cursor) struct cursor cursor = CURSOR_AT(-1);

	for (size_t i = first; i < end; i++)
		fill_once(filling, i, &cursor);
}

int slots_fill(struct transaction *transaction, stage_function *stage, const void *context,
	       struct error *err)
{
	AUTO(progress) struct progress progress = progress_begin("preparing");
	AUTO(mem) bool *is_filled = mem_zeroed(transaction->steps.count, sizeof(bool));
	AUTO(cursor) struct cursor cursor = CURSOR_AT(-1);
	struct filling filling = {.transaction = transaction,
				  .stage = stage,
				  .context = context,
				  .is_filled = is_filled};

	ARRAY_EACH(step, &transaction->steps) {
		if (slots_open(transaction, step, true) < 0)
			return error_errno(err, "cannot write %s", step->path);
		if (!S_ISDIR(step->new.mode) && step->new.links > 1)
			fill_once(&filling, (size_t)(step - transaction->steps.items), &cursor);
	}
	parallel_run(transaction->steps.count, SHARE, fill_share, &filling);

	const struct step *failed = filling.failed;

	errno = filling.code;
	return failed ? error_errno(err, "cannot write %s", failed->path) : 0;
}

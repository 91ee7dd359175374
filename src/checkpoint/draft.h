/*
 * A checkpoint in the making: the session's reviewed layers and its tables, as a stored tree. It
 * can be restored like any other, and leaves nothing behind unless it is saved. It needs the
 * owner's rights.
 */
#pragma once

#include "checkpoint/bulk.h"
#include "checkpoint/record.h"

struct checkpoint_draft {
	struct checkpoint_store store; /* others wait with their drafts until this is closed */
	struct checkpoint checkpoint;
	uint64_t latest; /* the number of the one before */
	/*
	 * For a state that is about to be destroyed. No time stamp is trusted then: a write through
	 * a mapping can leave none.
	 */
	bool reads_all;
	struct bulk bulk;
	/* What the last pass did not take, as paths in the session's directory. */
	struct strings not_taken;
	struct strings left_out; /* the bulk among that, as absolute paths */
};

#define CHECKPOINT_DRAFT_INIT                                                                      \
	((struct checkpoint_draft){.store = CHECKPOINT_STORE_INIT, .bulk = BULK_INIT})

/* Takes all but the upper layers. */
MUST_CHECK int draft_checkpoint_begin(struct checkpoint_draft *draft, const struct session *session,
				      struct error *err);
/* One pass over those, as mirror_pass makes it. */
MUST_CHECK int draft_checkpoint_pass(struct checkpoint_draft *draft, const struct strings *mapped,
				     struct error *err);
/* Gives it the next number, durably. label may be NULL. */
MUST_CHECK int draft_checkpoint_save(struct checkpoint_draft *draft, enum checkpoint_kind kind,
				     const char *label, struct error *err);
void checkpoint_draft_cleanup(struct checkpoint_draft *draft);

/* One repository, while its part of the change set is worked out. */
#pragma once

#include "changes/git/refs.h"
#include "git/refs/plan.h"

struct judging {
	struct changes *changes;
	struct repository_change *change;
	const struct repository *repository;
	struct git_work *work;
	struct git_state host;
};

/* checkout.c: before the refs are added, fits the work of a frozen session to the host's HEAD. */
void checkout_adapt_frozen(struct judging *judging);
/* checkout.c: HEAD, its branch, the index and the state of a merge conflict together, or not at
 * all. */
void checkout_judge(struct judging *judging);
/* checkout.c: lets all of those conflict that do not yet. */
void checkout_flag(struct judging *judging);
/* ref_summary.c: counts the commits that each branch gains and loses. */
MUST_CHECK int ref_summary_count(struct judging *judging, struct error *err);

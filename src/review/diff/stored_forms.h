/*
 * "git apply" patches what git would store for a file, and then checks the result out. So where a
 * filter or an encoding stands between the two, a patch must be one of the stored forms.
 */
#pragma once

#include "changes/renames/deltas.h"
#include "git/convert.h"
#include "review/diff/comparison.h"

struct stored_forms {
	struct conversions sides[2]; /* by enum side; sorted by name */
};

MUST_CHECK int stored_forms_find(struct stored_forms *forms, const struct deltas *deltas,
				 struct error *err);
/* Makes a comparison of files one of their stored forms. Gives 1, or 0 if they are the same. */
MUST_CHECK int stored_forms_apply(const struct stored_forms *forms, const struct changes *changes,
				  const struct delta *part, struct comparison *comparison,
				  struct error *err);
void stored_forms_cleanup(struct stored_forms *forms);

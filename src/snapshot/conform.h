/*
 * Two checkouts of one commit can differ in their files: by line endings, by a filter that only one
 * of them has, or because one is sparse. Where the blob here is the one that a base came from, this
 * makes the base and the new version what they would have been in this checkout.
 */
#pragma once

#include "snapshot/restore.h"

/* Once all items and texts are restored. */
MUST_CHECK int conform_to_checkout(struct restoring *restoring, struct error *err);

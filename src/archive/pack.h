/* Writes a session's changes as an archive. */
#pragma once

#include "archive/destination.h"
#include "changes/changes.h"

/*
 * The caller holds the session's lock, has read the changes since taking it, and publishes the
 * destination. notices gets a sentence for all that is left out.
 */
MUST_CHECK int pack_changes(const struct changes *changes, bool with_ignored,
			    const struct destination *destination, struct strings *notices,
			    struct error *err);

/* Gives the host's blobs to the user's filters, which run in a sandbox without a network. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "git/run.h"
#include "session/session.h"

/*
 * The host's git has just written files to checkout->work_tree, without filters. This replaces each
 * that needs one, and adds its name to replaced, sorted.
 */
MUST_CHECK int smudge_checkout(const struct session *session, const struct repository *repository,
			       const struct git_call *checkout, struct strings *replaced,
			       struct error *err);
/* Adds a blob as a checkout writes it to name in the work tree. Gives false if git cannot. */
bool smudge_blob(const struct session *session, const struct repository *repository,
		 const char *name, const char *id, struct bytes *out);

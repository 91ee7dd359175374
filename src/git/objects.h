/*
 * The session's objects reach the host as a fetch would bring them. Git packs them inside a
 * sandbox, and the host's git indexes that pack in a quarantine, which works out every object's
 * name anew. So no file that the agent wrote can stand in for an object that the host has.
 */
#pragma once

#include "session/session.h"

MUST_CHECK int objects_quarantine(const struct session *session, size_t repository,
				  struct error *err);
/* The quarantine's pack directory, relative to the session's. */
char *objects_pack_dir(size_t repository);
/*
 * Runs git on the host's repository as it would be with the quarantined objects added. Gives its
 * status, as git_try does.
 */
MUST_CHECK int objects_ask(const struct session *session, size_t repository,
			   const char *const *argv, const struct bytes *input, struct bytes *out,
			   struct error *err);
/* Has git check a pack as an import will: a commit can be made that git itself calls malformed. */
MUST_CHECK int objects_check_pack(const struct session *session, size_t repository,
				  const struct bytes *pack, struct error *err);
/* Whether all that ids lead to is there: 1 or 0. */
MUST_CHECK int objects_are_complete(const struct session *session, size_t repository,
				    const struct strings *ids, struct error *err);

/*
 * The session's objects reach the host as a fetch would bring them. Git packs them inside a
 * sandbox, and the host's git indexes that pack in a quarantine, which works out every object's
 * name anew. So no file that the agent wrote can stand in for an object that the host has.
 *
 * Each function takes the index of any of the siblings; see git/repository.h.
 */
#pragma once

#include "session/session.h"

/* Packs the objects of the session's store that the host lacks. */
MUST_CHECK int objects_quarantine(const struct session *session, size_t repository,
				  struct error *err);

/* Adds what has been written since, as loose objects. The packs stay as they are. */
MUST_CHECK int objects_quarantine_more(const struct session *session, size_t repository,
				       struct error *err);

enum pack_source {
	PACKS_OF_SESSION, /* the quarantine */
	PACKS_OF_COMMIT,  /* made by objects_pack_for_commit */
};

/* A directory of packs, relative to the session's. */
char *objects_pack_dir(const struct session *session, size_t repository, enum pack_source source);

/* Whether the quarantine has what a partial clone fetched. A fault is noted. */
bool objects_have_promised_pack(const struct session *session, size_t repository);

/* Which objects the host's git is shown beside its own. */
enum object_scope {
	OBJECTS_OF_HOST,  /* none */
	OBJECTS_ARRIVING, /* the quarantine */
	OBJECTS_KNOWN,	  /* also those that were kept for the session; see git/alternate.h */
	OBJECTS_WRITING,  /* the same, and what git writes goes to the quarantine */
};

void objects_add_environment(const struct session *session, size_t repository,
			     enum object_scope scope, struct strings *env);
/* Runs git on the host's repository, with OBJECTS_KNOWN. Gives its status, as git_try does. */
MUST_CHECK int objects_ask(const struct session *session, size_t repository,
			   const char *const *argv, const struct bytes *input, struct bytes *out,
			   struct error *err);
/* Whether all that ids lead to is there: 1 or 0. */
MUST_CHECK int objects_are_complete(const struct session *session, size_t repository,
				    enum object_scope scope, const struct strings *ids,
				    struct error *err);

/* Packs all that ids lead to and the host's refs do not. Without ids, there is no such pack. */
MUST_CHECK int objects_pack_for_commit(const struct session *session, size_t repository,
				       const struct strings *ids, struct error *err);
/* Where the host's objects cannot be linked: keeps a copy of the latest history that ids lead to.
 */
MUST_CHECK int objects_keep_copy(const struct session *session, size_t repository,
				 const struct strings *ids, struct error *err);
/*
 * Copies what a commit lets go of into dir, its undo record: what revisions lead to ("ID", "^ID"),
 * and with_index also what is staged.
 */
MUST_CHECK int objects_keep_for_undo(const struct session *session, size_t repository,
				     const char *dir, const struct strings *revisions,
				     bool with_index, struct error *err);
/* Gives those back to the host. */
MUST_CHECK int objects_restore(const struct session *session, size_t repository, const char *dir,
			       struct error *err);
/* Has git check a pack as an import will: a commit can be made that git itself calls malformed. */
MUST_CHECK int objects_check_pack(const struct session *session, size_t repository,
				  const struct bytes *pack, struct error *err);

/* The steps that fill a struct git_content. */
#pragma once

#include "changes/content/content.h"
#include "git/work.h"

/* of_hosts.c: begins one. index is that of struct git_source. */
struct git_content *contents_add(struct changes *changes, const struct repository *repository,
				 int index);
void content_add_tip(struct git_content *content, const char *name, const char *id);
/* of_hosts.c: ends one, given the result of reading it. Only a fault fails. */
MUST_CHECK int content_finish(struct git_content *content, int result, struct error *err);

/* revisions.c: takes over what git printed, and gives it back for cutting up. */
struct bytes content_keep_text(struct git_content *content, struct bytes *text);
/* revisions.c: adds a revision, to which the files that are added next belong. */
struct revision *content_add_revision(struct git_content *content, enum revision_kind kind,
				      const char *id);
struct revision_file *content_add_file(struct git_content *content, const struct raw_file *raw);

/* staged.c: adds the entries of own that neither the session's HEAD has, nor host, which may be
 * NULL. */
MUST_CHECK int content_read_staged(struct git_content *content, const struct git_state *own,
				   const struct git_state *host, struct error *err);

/* revisions.c: adds what the tips lead to. known are the arguments of rev-list for what is not new.
 */
MUST_CHECK int content_read_revisions(struct git_content *content, const char *const *known,
				      struct error *err);

/* origin.c: once the commits are known, says which tips lead to each, and whether it was fetched.
 */
MUST_CHECK int content_trace_origins(struct git_content *content, struct error *err);

/* index_notices.c: for one of the host's whose index is replaced, once all files are known. */
void content_add_index_notices(struct changes *changes, const struct git_content *content,
			       const struct git_work *work);

/* paths.c: once all files are known. */
void content_list_paths(struct git_content *content);

/* tally.c: once the sensitive files are known. */
void content_tally_tips(struct git_content *content);

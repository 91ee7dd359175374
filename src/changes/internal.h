/* What the files of src/changes share behind struct changes. */
#pragma once

#include "baseline/git_base.h"
#include "baseline/infer.h"
#include "baseline/run_log.h"
#include "changes/changes.h"
#include "changes/outside.h"
#include "git/work.h"

#define REPLACES_HISTORY "replaces the history of a repository on the host"

/* A regular file of the session's that has several names. */
struct linked {
	struct change change; /* as it would be if it were a change */
	bool unchanged;
};

struct changes_state {
	int *roots[2];			      /* by enum side, then by layer */
	int stored;			      /* see changes/stored.h; borrowed */
	size_t layer_count, repository_count; /* the session may be gone before this is */
	struct baseline baseline;
	struct baseline originals; /* of a moment; see session/moment.h */
	struct evidence evidence;
	struct texts texts;
	struct outside outside;
	struct git_work *work;	  /* for each of the session's repositories */
	bool *recreated;	  /* likewise; see struct git_place */
	struct strings encodings; /* see encodings.c */
	bool has_encodings;
	struct strings work_trees; /* directories with changes in which the host has a .git */
	struct {
		struct linked *items;
		size_t count, capacity;
	} linked;
	struct {
		struct change *items; /* see changes/given.h */
		size_t count, capacity;
	} on_host;
};

/* Opens the layers and the baseline. */
MUST_CHECK int changes_begin(struct changes *changes, const struct session *session,
			     struct error *err);
MUST_CHECK int changes_open_layer(struct changes *changes, int layer, struct error *err);
/* The bytes of one side, if that is a regular file. A fault is noted. */
bool changes_read_side(const struct changes *changes, const struct change *change, enum side side,
		       size_t limit, struct bytes *out);
/* In a moment, the running session's entry of which copy is the copy. Otherwise copy itself. */
const struct entry *changes_original(const struct changes *changes, const char *path,
				     const struct entry *copy);
void change_release(struct change *change);
void changes_sort(struct changes *changes);
/* walk/hardlinks.c: sets link_to, and adds the files of which only the links changed. */
void links_resolve(struct changes *changes);
/*
 * units/unit_conflicts.c: finds the units of files, and holds those back that cannot be committed
 * whole.
 */
void unit_conflicts_find(struct changes *changes);
/* withheld_lines.c: accounts for the secret lines that the command is not shown. */
MUST_CHECK int withheld_lines_apply(struct changes *changes, struct error *err);
/* merge.c: merges what both sides edited, and drops the changes of which that leaves nothing. */
void merge_conflicts(struct changes *changes);
/* merge.c: the same for one change. Gives false if the host has all that the change would bring. */
bool merge_with_base(struct changes *changes, struct change *change, uint32_t base_mode,
		     const struct bytes *base_text);
/* git/refs.c: adds the changes to refs and the index. */
MUST_CHECK int repository_add_changes(struct changes *changes, struct error *err);
/* git/repository_change.c */
void ref_change_release(struct ref_change *ref);
void repository_change_release(struct repository_change *repository);
/* git/reverts.c: flags what would put back a file that the host's commits from..to changed. */
void reverts_flag(struct changes *changes, int repository, const char *from, const char *to);
/*
 * git/reverts.c: flags what would put back lines that the host saved, or committed, during a run.
 */
void reverts_flag_saves(struct changes *changes);
/* content/: once it is known what git ignores; and then, once it is known what is sensitive. */
MUST_CHECK int contents_read_of_hosts(struct changes *changes, struct error *err);
MUST_CHECK int contents_read_of_made(struct changes *changes, struct error *err);
void contents_compare(struct changes *changes);

/* caches.c: counts each new directory that marks itself as a cache as ignored. */
void caches_classify(struct changes *changes);

/* sensitive/sensitive.c: of the changes and of the contents. */
MUST_CHECK int sensitive_classify(struct changes *changes, struct error *err);
/* ignored.c */
MUST_CHECK int ignored_classify(struct changes *changes, struct error *err);
/* ignored_conflicts.c: turns the conflicts in each ignored directory into a hold on all of it. */
void ignored_settle_conflicts(struct changes *changes);

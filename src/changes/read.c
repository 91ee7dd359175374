/* The steps that make a change set, and its digest. */
#include "base/failure.h"
#include "changes/git/rejections.h"
#include "changes/given.h"
#include "changes/internal.h"
#include "changes/walk/walk.h"

/*
 * The digest covers the session's entries, since no file can change without its ctime changing. The
 * host's entry counts only for a conflict or a merge.
 */
static void add_to_digest(struct bytes *text, const struct changes *changes,
			  const struct change *change)
{
	bool is_dir = S_ISDIR(change->upper.mode);

	table_put_text(text, change->path);
	table_put_number(text, change->kind | change->conflict << 8 | change->attrs_differ << 16 |
				       change->hold << 24 | change->is_on_host << 17);
	table_put_entry(text, is_dir && !change->attrs_differ
				      ? &(struct entry){.mode = change->upper.mode}
				      : changes_original(changes, change->path, &change->upper));
	bool depends_on_host = change->conflict || change->merged;
	bool changes_constantly = S_ISDIR(change->host.mode) || change->git == GIT_INDEX;

	if (depends_on_host && !changes_constantly)
		table_put_entry(text, &change->host);
}

/* The packs are made anew after each run, and the refs say all that they hold. */
static void add_refs_to_digest(struct hash *hash, const struct repository_change *repository)
{
	AUTO(bytes) struct bytes text = {0};

	ARRAY_EACH(ref, &repository->refs) {
		table_put_text(&text, ref->path);
		table_put_number(&text, ref->conflict);
		table_put_text(&text, ref->move.old);
		table_put_text(&text, ref->move.new);
	}
	hash_add(hash, bytes_text(&text), text.size);
}

static void take_digest(struct changes *changes)
{
	AUTO(bytes) struct bytes text = {0};
	struct hash hash = hash_begin();

	ARRAY_EACH(change, changes) {
		bytes_truncate(&text, 0);
		add_to_digest(&text, changes, change);
		hash_add(&hash, text.data, text.size);
	}
	ARRAY_EACH(repository, &changes->repositories)
		add_refs_to_digest(&hash, repository);
	hash_end_text(&hash, changes->digest);
}

int changes_read(struct changes *changes, const struct session *session, struct error *err)
{
	if (changes_begin(changes, session, err) < 0 || walk_layers(changes, NULL, err) < 0 ||
	    withheld_lines_apply(changes, err) < 0)
		return -1;
	unit_conflicts_find(changes);
	merge_conflicts(changes);
	reverts_flag_saves(changes);
	texts_cleanup(&changes->state->texts);
	baseline_cleanup(&changes->state->baseline);
	evidence_cleanup(&changes->state->evidence);
	if (repository_add_changes(changes, err) < 0)
		return -1;
	given_add_changes(changes);
	if (ignored_classify(changes, err) < 0 || contents_read_of_hosts(changes, err) < 0 ||
	    contents_read_of_made(changes, err) < 0)
		return -1;
	caches_classify(changes);
	if (rejections_find(changes, err) < 0 || sensitive_classify(changes, err) < 0)
		return -1;
	contents_compare(changes);
	ignored_settle_conflicts(changes);
	take_digest(changes);
	return failure_check(err);
}

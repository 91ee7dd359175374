/* What the review says of each moved branch: the commits that it gains and loses. */
#include "changes/git/judge.h"
#include "git/history.h"
#include "git/objects.h"
#include "git/run.h"

enum move_shape {
	SHAPE_NONE, /* it is not counted */
	SHAPE_MOVED,
	SHAPE_CREATED,
	SHAPE_DELETED,
};

static enum move_shape shape_of(const struct ref_change *ref)
{
	const struct git_move *move = &ref->move;
	bool is_branch = text_after(move->name, "refs/heads/") || text_equal(move->name, "HEAD") ||
			 text_after(move->name, "refs/ephemeral/");

	if (!is_branch || ref->conflict == CONFLICT_INCOMPLETE)
		return SHAPE_NONE;
	if (git_is_object_id(move->new))
		return git_is_object_id(move->old) ? SHAPE_MOVED : SHAPE_CREATED;
	return !move->new &&git_is_object_id(move->old) ? SHAPE_DELETED : SHAPE_NONE;
}

/* The history that all the values share counts for none of them. */
static int exclude_common(const struct judging *judging, struct bytes *revisions, struct error *err)
{
	AUTO(bytes) struct bytes bases = {0};
	size_t at = 0;

	if (revisions->size > 0 &&
	    objects_ask(judging->changes->session, judging->change->index,
			(const char *const[]){"xargs", "-s", "1000000", "git", "merge-base",
					      "--all", "--octopus", NULL},
			revisions, &bases, err) < 0)
		return -1;
	for (const char *id; (id = bytes_next(&bases, &at, '\n'));)
		bytes_printf(revisions, "^%s\n", id);
	return 0;
}

static void exclude_remaining(const struct judging *judging, const struct strings *deleted,
			      struct bytes *revisions)
{
	ARRAY_EACH(ref, &judging->host.refs)
		if (deleted->count > 0 && git_is_ref_name(ref->name) &&
		    git_is_object_id(ref->value) && !strings_search(deleted, ref->name))
			bytes_printf(revisions, "^%s\n", ref->value);
}

static int count_shape(struct judging *judging, enum move_shape shape, struct error *err)
{
	AUTO(history_graph) struct history_graph graph = {0};
	AUTO(bytes) struct bytes revisions = {0};
	AUTO(strings) struct strings names = {0};

	ARRAY_EACH(ref, &judging->change->refs) {
		if (shape_of(ref) != shape)
			continue;
		strings_add(&names, ref->move.name);
		if (shape != SHAPE_DELETED)
			bytes_printf(&revisions, "%s\n", ref->move.new);
		if (shape != SHAPE_CREATED)
			bytes_printf(&revisions, "%s\n", ref->move.old);
	}
	strings_sort(&names);
	if (shape == SHAPE_DELETED)
		exclude_remaining(judging, &names, &revisions);
	if ((shape == SHAPE_MOVED && exclude_common(judging, &revisions, err) < 0) ||
	    history_load(&graph, judging->changes->session, judging->change->index, &revisions,
			 shape == SHAPE_CREATED, err) < 0)
		return -1;
	ARRAY_EACH(ref, &judging->change->refs) {
		if (shape_of(ref) != shape)
			continue;
		ref->gained = history_count(&graph, ref->move.new, ref->move.old, &ref->subjects);
		ref->lost = history_count(&graph, ref->move.old, ref->move.new, &ref->dropped);
	}
	return 0;
}

int ref_summary_count(struct judging *judging, struct error *err)
{
	for (enum move_shape shape = SHAPE_MOVED; shape <= SHAPE_DELETED; shape++)
		if (count_shape(judging, shape, err) < 0)
			return -1;
	return 0;
}

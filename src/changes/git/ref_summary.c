/* What the review says of each moved ref: the commits that it gains and loses. */
#include "base/failure.h"
#include "changes/internal.h"
#include "git/objects.h"
#include "git/run.h"

/* Each described ref costs two runs of git, and a fetch can move thousands. */
enum {
	SUBJECTS_KEPT = 5,
	REFS_DESCRIBED = 40
};

/* Counts the commits that lead to tip but not to the others, and notes the newest subjects. */
static size_t count_commits(const struct changes *changes, const struct change *change,
			    const char *const *argv, struct strings *subjects)
{
	AUTO(bytes) struct bytes out = {0};
	const char *newest[SUBJECTS_KEPT];
	size_t count = 0, at = 0;
	struct error err;
	int status =
		objects_ask(changes->session, (size_t)change->repository, argv, NULL, &out, &err);

	/* Where the host moved the ref too, it may have pruned the old value. */
	if (status < 0 || (status > 0 && !change->conflict))
		failure_note(&err);
	for (const char *line; (line = bytes_next(&out, &at, '\n'));)
		if (line[0] == '=' && count++ < SUBJECTS_KEPT)
			newest[count - 1] = line + 1;
	for (size_t i = count < SUBJECTS_KEPT ? count : SUBJECTS_KEPT; subjects && i-- > 0;)
		strings_add(subjects, newest[i]);
	return count;
}

static void describe(const struct changes *changes, const struct change *change)
{
	struct ref_move *move = change->move;
	bool has_old = move->old && git_is_object_id(move->old);
	bool has_new = move->new &&git_is_object_id(move->new);
	AUTO(mem) char *exclude = text_format("--exclude=%s", move->name);

	if (has_new)
		move->gained = count_commits(changes, change,
					     GIT("rev-list", "--format==%s", move->new, "--not",
						 has_old ? move->old : "--all"),
					     &move->subjects);
	if (has_old && has_new)
		move->lost = count_commits(
			changes, change,
			GIT("rev-list", "--format==%s", move->old, "--not", move->new), NULL);
	else if (has_old && !move->new)
		move->lost = count_commits(changes, change,
					   GIT("rev-list", "--format==%s", move->old, "--not",
					       exclude, "--glob=refs/*"),
					   NULL);
}

void moves_describe(struct changes *changes, int repository)
{
	size_t described = 0;

	ARRAY_EACH(change, changes) {
		struct ref_move *move = change->move;

		if (!move || change->repository != repository ||
		    change->conflict == CONFLICT_INCOMPLETE)
			continue;
		move->saved_aside = change->conflict && move->new &&git_is_object_id(move->new);
		if (text_after(move->name, "refs/replace/"))
			change->sensitive = "makes git show one object in place of another";
		if ((text_after(move->name, "refs/heads/") || text_equal(move->name, "HEAD")) &&
		    described++ < REFS_DESCRIBED)
			describe(changes, change);
		if (move->lost > 0 && changes->state->units[repository].recreated)
			change->sensitive = REPLACES_HISTORY;
	}
}

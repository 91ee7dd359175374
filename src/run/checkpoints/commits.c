#include "run/checkpoints/commits.h"

#include "base/failure.h"
#include "base/path.h"
#include "commit/branch/record.h"
#include "commit/slots.h"

static void add_step(struct past_commits *commits, const struct transaction *commit,
		     const struct step *step)
{
	struct past_commit *past = &commits->items[commits->count - 1];
	bool is_dir = S_ISDIR(step->new.mode ? step->new.mode : step->old.mode);
	char *location = step->flags & STEP_IN_PLACE
				 ? text_copy(step->path)
				 : text_format("%s/%s/" SLOTS_DIR "/%td", commit->session->path,
					       commit->dir, step - commit->steps.items);

	*ARRAY_PUSH(&commits->replaced) =
		(struct replaced_file){text_copy(step->path), location, step->old, commit->began};
	/* A directory that is still there may hold other work. It comes with its entries. */
	if ((step->flags & STEP_SPLIT) || S_ISDIR(step->new.mode))
		return;
	strings_add(&past->paths, step->path);
	past->files += !is_dir;
}

static int compare_replaced(const void *left, const void *right)
{
	const struct replaced_file *a = left, *b = right;
	int by_path = path_compare(a->path, b->path);

	return by_path ? by_path : (a->time > b->time) - (a->time < b->time);
}

int past_commits_load(struct past_commits *commits, const struct session *session, int64_t time,
		      struct error *err)
{
	const uint32_t of_git = STEP_LOCK | STEP_INDEX | STEP_FOREVER | STEP_NOTE;
	struct session lasting = *session_lasting(session);
	int latest = journal_latest(&lasting, err);

	for (int number = 1; number <= latest; number++) {
		AUTO(mem) char *dir = text_format("commits/%d", number);
		AUTO(transaction) struct transaction commit = transaction_new(&lasting, dir, NULL);
		int found = journal_load(&commit, JOURNAL_APPLIED, err);

		if (found < 0)
			return -1;
		if (!found || commit.began < time || branch_record_exists(&lasting, dir))
			continue;
		*ARRAY_PUSH(commits) = (struct past_commit){
			.time = commit.began, .took_git_work = commit.updates.count > 0};
		ARRAY_EACH(step, &commit.steps)
			if (!(step->flags & (of_git | STEP_UNDONE)))
				add_step(commits, &commit, step);
	}
	mem_sort(commits->replaced.items, commits->replaced.count, sizeof(struct replaced_file),
		 compare_replaced);
	return latest < 0 ? -1 : failure_check(err);
}

void past_commits_cleanup(struct past_commits *commits)
{
	ARRAY_EACH(commit, commits)
		strings_cleanup(&commit->paths);
	free(commits->items);
	replaced_files_cleanup(&commits->replaced);
}

#include "commit/refusal.h"

#include <string.h>

#include "base/advice.h"
#include "base/path.h"
#include "commit/refs.h"
#include "git/repository.h"

enum {
	NAMED_IN_REFUSAL = 8
};

/* Why a change may not be written without an answer. */
enum objection {
	OBJECT_TO_CONFLICT,
	OBJECT_TO_UNMARKABLE_CONFLICT,
	OBJECT_TO_UNDO_CONFLICT,
	OBJECT_TO_OPEN_UNIT,
	OBJECT_TO_SENSITIVE,
};

static const char *conflict_of(const struct concern *concern)
{
	return concern->conflict ? conflict_describe(concern->conflict) : NULL;
}

bool commit_can_mark(const struct selection *selection, const struct concern *concern)
{
	const struct change *change = concern->change;

	return change && change->merge && change->merge->has_markers &&
	       !selection_content(selection, change);
}

/* A change that only conflicts along with another is not named. */
static const char *undo_conflict_of(const struct concern *concern)
{
	switch (concern->conflict) {
	case CONFLICT_NONE:
	case CONFLICT_CHECKOUT:
		return NULL;
	case CONFLICT_OPEN:
		return conflict_of(concern);
	case CONFLICT_WORKTREE:
		return "is checked out; switch to another branch first";
	case CONFLICT_CREATED:
		return "was made again since the commit";
	case CONFLICT_HOLDS_KEPT:
		return "has something in its way that was made since the commit";
	case CONFLICT_UNIT:
		return "is part of a database or store that was changed since the commit";
	default:
		return "was changed since the commit";
	}
}

/* As in the review, a directory is not named where an entry speaks for it. */
static bool is_spoken_for(const struct commit_plan *plan, const struct concern *concern)
{
	const struct changes *changes = plan->selection->changes;
	size_t next = concern->item + 1;

	return concern->conflict == CONFLICT_DIRECTORY && next < changes->count &&
	       plan->fates[next] == FATE_WRITE &&
	       changes->items[next].conflict == CONFLICT_DIRECTORY &&
	       path_below(changes->items[next].path, changes->items[concern->item].path);
}

/* NULL if the objection does not apply to the change, or that is not to be written. */
static const char *reason_of(const struct commit_plan *plan, const struct concern *concern,
			     enum objection objection)
{
	/* Until the conflicts are settled, a ref counts as written with its repository. */
	bool is_settled_ref = concern->ref && objection == OBJECT_TO_SENSITIVE;

	if (is_settled_ref
		    ? commit_plan_ref_fate(plan, concern->repository, concern->ref) != FATE_WRITE
		    : plan->fates[concern->item] != FATE_WRITE)
		return NULL;
	switch (objection) {
	case OBJECT_TO_UNMARKABLE_CONFLICT:
		return commit_can_mark(plan->selection, concern) ? NULL : conflict_of(concern);
	case OBJECT_TO_UNDO_CONFLICT:
		return undo_conflict_of(concern);
	case OBJECT_TO_OPEN_UNIT:
		return concern->change && concern->change->hold == HOLD_OPEN ? conflict_of(concern)
									     : NULL;
	case OBJECT_TO_SENSITIVE:
		return concern->sensitive;
	default:
		return is_spoken_for(plan, concern) ? NULL : conflict_of(concern);
	}
}

static size_t count_objections(const struct commit_plan *plan, enum objection objection)
{
	AUTO(concerns) struct concerns concerns = concerns_list(plan->selection->changes);
	size_t count = 0;

	ARRAY_EACH(concern, &concerns)
		count += reason_of(plan, concern, objection) != NULL;
	return count;
}

/* Names the first few lines, and counts the rest. */
static void add_lines(const struct changes *changes, const struct strings *lines, bool is_undo,
		      struct error *err)
{
	size_t named = 0;

	/* The advice needs room too. */
	while (named < lines->count && named < NAMED_IN_REFUSAL &&
	       strlen(err->hint) <= sizeof(err->hint) / 3)
		error_add_hint(err, "%s", lines->items[named++]);
	if (lines->count > named && is_undo) {
		error_add_hint(err, "and %zu more", lines->count - named);
	} else if (lines->count > named) {
		AUTO(mem) char *label = text_format("and %zu more:", lines->count - named);

		advice_add_hint(err, label, "status", changes->session->name, NULL);
	}
}

/* Refuses if any change that would be written has such a conflict. */
static int refuse_any(const struct commit_plan *plan, enum objection objection, struct error *err)
{
	const struct changes *changes = plan->selection->changes;
	AUTO(concerns) struct concerns concerns = concerns_list(changes);
	AUTO(strings) struct strings lines = {0};
	bool is_undo = objection == OBJECT_TO_UNDO_CONFLICT;

	ARRAY_EACH(concern, &concerns) {
		const char *reason = reason_of(plan, concern, objection);

		if (reason)
			strings_take(&lines,
				     text_format("%.300s %s",
						 changes_name_of(changes, concern->path), reason));
	}
	if (lines.count == 0)
		return 0;
	(void)error_refuse(err, "nothing was %s: %zu conflict%s", is_undo ? "undone" : "committed",
			   lines.count, lines.count == 1 ? "" : "s");
	add_lines(changes, &lines, is_undo, err);
	return -1;
}

/* Advises the same commit, with the earlier answers and one more. */
static void advise(struct error *err, const char *label, const struct changes *changes,
		   const struct commit_request *request, const char *answers)
{
	size_t used = strlen(err->hint);

	if (request->paths) {
		AUTO(mem)
		char *rest = text_format("%s %s%s", request->options, answers, request->paths);

		advice_add_hint(err, label, request->is_undo ? "undo" : "commit",
				changes->session->name, rest);
	}
	if (strlen(err->hint) == used)
		error_add_hint(err, "%s do the same again with %s", label, answers);
}

enum question {
	ABOUT_CONFLICTS,
	ABOUT_SENSITIVE,
	ABOUT_REJECTED
};

/* The answers that the request has for the other questions, each after a space. */
static char *other_answers(const struct commit_request *request, enum question question)
{
	static const char *const conflicts[] = {
		[RESOLVE_REFUSE] = "",
		[RESOLVE_HOST] = " --on-conflict host",
		[RESOLVE_SESSION] = " --on-conflict session",
		[RESOLVE_MARKERS] = " --on-conflict markers",
	};
	static const char *const rejected[] = {
		[REJECTED_REFUSE] = "",
		[REJECTED_FILES] = " --on-rejected files",
		[REJECTED_BOTH] = " --on-rejected both",
	};
	const char *sensitive = request->skip_sensitive ? " --skip-sensitive" : "";

	if (request->allow_sensitive)
		sensitive = " --allow-sensitive";
	return text_format("%s%s%s",
			   question == ABOUT_CONFLICTS ? "" : conflicts[request->on_conflict],
			   question == ABOUT_SENSITIVE ? "" : sensitive,
			   question == ABOUT_REJECTED ? "" : rejected[request->on_rejected]);
}

static void advise_answer(struct error *err, const char *label, const struct changes *changes,
			  const struct commit_request *request, enum question question,
			  const char *answer)
{
	AUTO(mem) char *others = other_answers(request, question);
	AUTO(mem) char *answers = text_format("%s%s", answer, others);

	advise(err, label, changes, request, answers);
}

static bool session_can_win_any(const struct commit_plan *plan)
{
	AUTO(concerns) struct concerns concerns = concerns_list(plan->selection->changes);

	ARRAY_EACH(concern, &concerns)
		if (reason_of(plan, concern, OBJECT_TO_CONFLICT) && commit_session_can_win(concern))
			return true;
	return false;
}

static void advise_on_conflict(struct error *err, const char *label, const struct changes *changes,
			       const struct commit_request *request, const char *choice)
{
	AUTO(mem) char *answer = text_format("--on-conflict %s", choice);

	advise_answer(err, label, changes, request, ABOUT_CONFLICTS, answer);
}

static void advise_on_git(const struct commit_plan *plan, const struct commit_request *request,
			  struct error *err)
{
	const struct session *session = plan->selection->changes->session;
	AUTO(concerns) struct concerns concerns = concerns_list(plan->selection->changes);
	AUTO(mem) char *others = other_answers(request, ABOUT_CONFLICTS);
	AUTO(mem) char *options = text_format("%s%s", request->options, others);

	ARRAY_EACH(concern, &concerns) {
		if (!concern->repository || !reason_of(plan, concern, OBJECT_TO_CONFLICT))
			continue;

		size_t index = concern->repository->index;

		if (concern->conflict == CONFLICT_REPOSITORY) {
			advice_add_hint(err, "repair it in a shell:", "resume", session->name,
					"-- sh");
			return;
		}
		if (concern->ref && concern->ref->saved_aside) {
			AUTO(mem) char *command = refs_branch_command(session, index, options);

			error_add_hint(err, "or take its commits as a branch, for git to merge: %s",
				       command);
			return;
		}
	}
}

static int refuse_undo(const struct commit_plan *plan, const struct commit_request *request,
		       struct error *err)
{
	const struct changes *changes = plan->selection->changes;
	if (refuse_any(plan, OBJECT_TO_UNDO_CONFLICT, err) == 0)
		return 0;
	advise_on_conflict(err, "keep yours:      ", changes, request, "host");
	if (session_can_win_any(plan))
		advise_on_conflict(err, "take the old one:", changes, request, "session");
	if (count_objections(plan, OBJECT_TO_OPEN_UNIT) > 0)
		error_add_hint(err,
			       "or end the program that has the database open, and undo again");
	return -1;
}

/* A diff leaves out what git ignores, unless it is asked for all. */
static void advise_diff(const struct commit_plan *plan, const struct commit_request *request,
			struct error *err)
{
	const struct changes *changes = plan->selection->changes;
	bool needs_all = false;

	ARRAY_EACH(change, changes)
		needs_all |= change->ignored_from && change->conflict &&
			     commit_plan_fate(plan, change) == FATE_WRITE;

	AUTO(mem)
	char *rest = text_format("%s%s", needs_all ? " --all" : "",
				 request->paths ? request->paths : "");

	advice_add_hint(err, "see both:   ", "diff", changes->session->name, rest);
}

int refusal_for_conflicts(const struct commit_plan *plan, const struct commit_request *request,
			  struct error *err)
{
	const struct changes *changes = plan->selection->changes;
	enum resolution choice = request->on_conflict;
	enum objection objection =
		choice == RESOLVE_MARKERS ? OBJECT_TO_UNMARKABLE_CONFLICT : OBJECT_TO_CONFLICT;

	if (choice == RESOLVE_HOST || choice == RESOLVE_SESSION)
		return 0;
	if (request->is_undo)
		return refuse_undo(plan, request, err);
	if (refuse_any(plan, objection, err) == 0)
		return 0;
	if (choice == RESOLVE_MARKERS)
		error_add_hint(err, "markers are only for text files whose base is known");
	advise_diff(plan, request, err);
	advise_on_conflict(err, "keep yours: ", changes, request, "host");
	if (session_can_win_any(plan))
		advise_on_conflict(err, "take its:   ", changes, request, "session");
	if (count_objections(plan, OBJECT_TO_OPEN_UNIT) > 0)
		error_add_hint(err,
			       "or end the program that has the database open, and commit again");
	if (count_objections(plan, OBJECT_TO_UNMARKABLE_CONFLICT) == 0)
		advise_on_conflict(err, "mark both:  ", changes, request, "markers");
	advise_on_git(plan, request, err);
	return -1;
}

int refusal_for_sensitive(const struct commit_plan *plan, const struct commit_request *request,
			  struct error *err)
{
	const struct changes *changes = plan->selection->changes;
	AUTO(concerns) struct concerns concerns = concerns_list(changes);
	AUTO(concerns) struct concerns written = {0};
	AUTO(strings) struct strings lines = {0};
	bool has_file = false;

	ARRAY_EACH(concern, &concerns) {
		if (request->allow_sensitive || !reason_of(plan, concern, OBJECT_TO_SENSITIVE))
			continue;
		*ARRAY_PUSH(&written) = *concern;
		has_file |= !concern_is_in_content(concern);
	}
	concerns_describe_sensitive(changes, &written, &lines);
	if (lines.count == 0)
		return 0;
	(void)error_refuse(err, "nothing was committed: %zu sensitive change%s", lines.count,
			   lines.count == 1 ? "" : "s");
	add_lines(changes, &lines, false, err);
	advice_add_hint(err, "look:        ", "diff", changes->session->name,
			has_file ? request->paths : "--commits");
	advise_answer(err, "leave them:  ", changes, request, ABOUT_SENSITIVE, "--skip-sensitive");
	advise_answer(err, "let them run:", changes, request, ABOUT_SENSITIVE, "--allow-sensitive");
	return -1;
}

static void name_paths(const struct changes *changes, const struct strings *paths,
		       struct error *err)
{
	for (size_t i = 0; i < paths->count && i < NAMED_IN_REFUSAL; i++)
		error_add_hint(err, "%.60s", changes_name_of(changes, paths->items[i]));
	if (paths->count > NAMED_IN_REFUSAL)
		error_add_hint(err, "and %zu more", paths->count - NAMED_IN_REFUSAL);
}

static void advise_files_alone(const struct changes *changes, const struct commit_request *request,
			       struct error *err)
{
	advise_answer(err, "the files, without the commits:", changes, request, ABOUT_REJECTED,
		      "--on-rejected files");
}

int refusal_of_rejected(const struct changes *changes, const struct strings *paths,
			const struct commit_request *request, struct error *err)
{
	(void)error_refuse(
		err,
		"nothing was committed: the session's commits hold changes that its files do not");
	name_paths(changes, paths, err);
	advise_files_alone(changes, request, err);
	advise_answer(err, "the files and the commits:     ", changes, request, ABOUT_REJECTED,
		      "--on-rejected both");
	return -1;
}

int refusal_of_users_edits(const struct changes *changes, const struct strings *paths,
			   bool only_in_commits, const struct commit_request *request,
			   struct error *err)
{
	(void)error_refuse(err, "nothing was committed: the session built on your uncommitted "
				"edits, which the branch would hold");
	name_paths(changes, paths, err);
	if (only_in_commits)
		advise_files_alone(changes, request, err);
	error_add_hint(err, "if they belong in your history, commit them with git first");
	return error_advise(err, "or write the work to your files:", "commit",
			    changes->session->name, NULL);
}

int refusal_of_sensitive_history(const struct changes *changes, const struct strings *paths,
				 const struct commit_request *request, struct error *err)
{
	(void)error_refuse(err,
			   "nothing was committed: the session's commits change sensitive files");
	name_paths(changes, paths, err);
	advice_add_hint(err, "look:        ", "diff", changes->session->name, "--commits");
	advise_answer(err, "leave them:  ", changes, request, ABOUT_SENSITIVE, "--skip-sensitive");
	advise_answer(err, "let them run:", changes, request, ABOUT_SENSITIVE, "--allow-sensitive");
	return -1;
}

int refusal_for_rejected(const struct commit_plan *plan, const struct commit_request *request,
			 struct error *err)
{
	const struct changes *changes = plan->selection->changes;

	ARRAY_EACH(repository, &changes->repositories)
		if (request->on_rejected == REJECTED_REFUSE && repository->rejected.count > 0 &&
		    plan->fates[changes_item_of(changes, repository)] == FATE_WRITE)
			return refusal_of_rejected(changes, &repository->rejected, request, err);
	return 0;
}

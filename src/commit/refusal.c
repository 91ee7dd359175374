#include "commit/refusal.h"

#include <string.h>

#include "base/advice.h"
#include "commit/refs.h"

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

static const char *conflict_of(const struct change *change)
{
	return change->conflict ? conflict_describe(change->conflict) : NULL;
}

bool commit_can_mark(const struct selection *selection, const struct change *change)
{
	return change->merge && change->merge->has_markers && !selection_content(selection, change);
}

/* A change that only conflicts along with another is not named. */
static const char *undo_conflict_of(const struct change *change)
{
	switch (change->conflict) {
	case CONFLICT_NONE:
	case CONFLICT_CHECKOUT:
		return NULL;
	case CONFLICT_OPEN:
		return conflict_of(change);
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

/* NULL if the objection does not apply to the change, or that is not to be written. */
static const char *reason_of(const struct commit_plan *plan, const struct change *change,
			     enum objection objection)
{
	if (commit_plan_fate(plan, change) != FATE_WRITE)
		return NULL;
	switch (objection) {
	case OBJECT_TO_UNMARKABLE_CONFLICT:
		return commit_can_mark(plan->selection, change) ? NULL : conflict_of(change);
	case OBJECT_TO_UNDO_CONFLICT:
		return undo_conflict_of(change);
	case OBJECT_TO_OPEN_UNIT:
		return change->hold == HOLD_OPEN ? conflict_of(change) : NULL;
	case OBJECT_TO_SENSITIVE:
		return change->sensitive;
	default:
		return conflict_of(change);
	}
}

static size_t count_objections(const struct commit_plan *plan, enum objection objection)
{
	size_t count = 0;

	ARRAY_EACH(change, plan->selection->changes)
		count += reason_of(plan, change, objection) != NULL;
	return count;
}

/* Refuses if any change that would be written has a reason, and names the first few. */
static int refuse_any(const struct commit_plan *plan, enum objection objection, struct error *err)
{
	const struct changes *changes = plan->selection->changes;
	size_t count = count_objections(plan, objection), named = 0;
	bool is_undo = objection == OBJECT_TO_UNDO_CONFLICT;
	bool is_sensitive = objection == OBJECT_TO_SENSITIVE;

	if (count == 0)
		return 0;
	(void)error_refuse(err, "nothing was %s: %zu %s%s", is_undo ? "undone" : "committed", count,
			   is_sensitive ? "sensitive change" : "conflict", count == 1 ? "" : "s");
	ARRAY_EACH(change, changes) {
		const char *reason = reason_of(plan, change, objection);
		bool leaves_room_for_advice = strlen(err->hint) <= sizeof(err->hint) / 3;

		if (named == NAMED_IN_REFUSAL || !leaves_room_for_advice)
			break;
		if (!reason)
			continue;
		error_add_hint(err, "%.300s%s %s", changes_name(changes, change),
			       is_sensitive ? ":" : "", reason);
		named++;
	}
	if (count > named && is_undo) {
		error_add_hint(err, "and %zu more", count - named);
	} else if (count > named) {
		AUTO(mem) char *label = text_format("and %zu more:", count - named);

		advice_add_hint(err, label, "status", changes->session->name, NULL);
	}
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

static const char *sensitive_answer(const struct commit_request *request)
{
	if (request->allow_sensitive)
		return " --allow-sensitive";
	return request->skip_sensitive ? " --skip-sensitive" : "";
}

static bool session_can_win_any(const struct commit_plan *plan)
{
	const struct changes *changes = plan->selection->changes;

	ARRAY_EACH(change, changes)
		if (reason_of(plan, change, OBJECT_TO_CONFLICT) &&
		    commit_session_can_win(changes, change))
			return true;
	return false;
}

static void advise_on_conflict(struct error *err, const char *label, const struct changes *changes,
			       const struct commit_request *request, const char *choice)
{
	AUTO(mem)
	char *answers = text_format("--on-conflict %s%s", choice, sensitive_answer(request));

	advise(err, label, changes, request, answers);
}

static void advise_on_sensitive(struct error *err, const char *label, const struct changes *changes,
				const struct commit_request *request, const char *flag)
{
	static const char *const conflicts[] = {
		[RESOLVE_REFUSE] = "",
		[RESOLVE_HOST] = " --on-conflict host",
		[RESOLVE_SESSION] = " --on-conflict session",
		[RESOLVE_MARKERS] = " --on-conflict markers",
	};
	AUTO(mem) char *answers = text_format("%s%s", flag, conflicts[request->on_conflict]);

	advise(err, label, changes, request, answers);
}

static void advise_on_git(const struct commit_plan *plan, const struct commit_request *request,
			  struct error *err)
{
	const struct changes *changes = plan->selection->changes;
	ARRAY_EACH(change, changes) {
		if (commit_plan_fate(plan, change) != FATE_WRITE || !change->move)
			continue;
		if (change->conflict == CONFLICT_REPOSITORY) {
			advice_add_hint(err, "repair it in a shell:", "resume",
					changes->session->name, "-- sh");
			return;
		}
		if (change->conflict == CONFLICT_REF_MOVED && change->move->saved_aside) {
			AUTO(mem)
			char *options =
				text_format("%s%s", request->options, sensitive_answer(request));
			AUTO(mem)
			char *command = refs_history_command(changes->session,
							     (size_t)change->repository, options);

			error_add_hint(err, "or take only its commits, for git to merge: %s",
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
		needs_all |= change->ignored_from && reason_of(plan, change, OBJECT_TO_CONFLICT);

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
	if (request->allow_sensitive || refuse_any(plan, OBJECT_TO_SENSITIVE, err) == 0)
		return 0;
	advice_add_hint(err, "look:        ", "diff", changes->session->name, request->paths);
	advise_on_sensitive(err, "leave them:  ", changes, request, "--skip-sensitive");
	advise_on_sensitive(err, "let them run:", changes, request, "--allow-sensitive");
	return -1;
}

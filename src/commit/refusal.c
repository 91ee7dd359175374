#include "commit/refusal.h"

#include <string.h>

#include "base/advice.h"
#include "commit/refs.h"

enum {
	NAMED_IN_REFUSAL = 8
};

typedef const char *reason_function(const struct change *change);

static const char *conflict_of(const struct change *change)
{
	return change->conflict ? conflict_describe(change->conflict) : NULL;
}

bool commit_can_mark(const struct change *change)
{
	return change->merge && change->merge->has_markers && !change->taken_content;
}

static const char *unmarkable_conflict_of(const struct change *change)
{
	return commit_can_mark(change) ? NULL : conflict_of(change);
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

static const char *sensitivity_of(const struct change *change)
{
	return change->sensitive;
}

static size_t count_written(const uint8_t *fates, const struct changes *changes,
			    reason_function *reason_of)
{
	size_t count = 0;

	for (size_t i = 0; i < changes->count; i++)
		count += fates[i] == FATE_WRITE && reason_of(&changes->items[i]);
	return count;
}

/* Refuses if any change that would be written has a reason, and names the first few. */
static int refuse_any(const uint8_t *fates, const struct changes *changes,
		      reason_function *reason_of, const char *what, struct error *err)
{
	size_t count = count_written(fates, changes, reason_of), named = 0;

	if (count == 0)
		return 0;
	bool is_undo = reason_of == undo_conflict_of;

	(void)error_refuse(err, "nothing was %s: %zu %s%s", is_undo ? "undone" : "committed", count,
			   what, count == 1 ? "" : "s");
	for (size_t i = 0; i < changes->count && named < NAMED_IN_REFUSAL; i++) {
		const struct change *change = &changes->items[i];

		if (fates[i] != FATE_WRITE || !reason_of(change))
			continue;
		if (named++ > 0 && strlen(err->hint) > sizeof(err->hint) / 3)
			break;
		error_add_hint(err, "%.300s%s %s", changes_name(changes, change),
			       reason_of == sensitivity_of ? ":" : "", reason_of(change));
		count--;
	}
	if (count > 0 && is_undo) {
		error_add_hint(err, "and %zu more", count);
	} else if (count > 0) {
		AUTO(mem) char *label = text_format("and %zu more:", count);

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

static const char *openness_of(const struct change *change)
{
	return change->hold == HOLD_OPEN ? conflict_of(change) : NULL;
}

static bool session_can_win_any(const uint8_t *fates, const struct changes *changes)
{
	ARRAY_EACH(change, changes)
		if (fates[change - changes->items] == FATE_WRITE && change->conflict &&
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

static void advise_on_git(const uint8_t *fates, const struct changes *changes,
			  const struct commit_request *request, struct error *err)
{
	ARRAY_EACH(change, changes) {
		if (fates[change - changes->items] != FATE_WRITE || !change->move)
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

static int refuse_undo(const uint8_t *fates, const struct changes *changes,
		       const struct commit_request *request, struct error *err)
{
	if (refuse_any(fates, changes, undo_conflict_of, "conflict", err) == 0)
		return 0;
	advise_on_conflict(err, "keep yours:      ", changes, request, "host");
	if (session_can_win_any(fates, changes))
		advise_on_conflict(err, "take the old one:", changes, request, "session");
	if (count_written(fates, changes, openness_of) > 0)
		error_add_hint(err,
			       "or end the program that has the database open, and undo again");
	return -1;
}

int refusal_for_conflicts(const uint8_t *fates, const struct changes *changes,
			  const struct commit_request *request, struct error *err)
{
	enum resolution choice = request->on_conflict;
	reason_function *reason_of =
		choice == RESOLVE_MARKERS ? unmarkable_conflict_of : conflict_of;

	if (choice == RESOLVE_HOST || choice == RESOLVE_SESSION)
		return 0;
	if (request->is_undo)
		return refuse_undo(fates, changes, request, err);
	if (refuse_any(fates, changes, reason_of, "conflict", err) == 0)
		return 0;
	if (choice == RESOLVE_MARKERS)
		error_add_hint(err, "markers are only for text files whose base is known");
	advice_add_hint(err, "see both:   ", "diff", changes->session->name, request->paths);
	advise_on_conflict(err, "keep yours: ", changes, request, "host");
	if (session_can_win_any(fates, changes))
		advise_on_conflict(err, "take its:   ", changes, request, "session");
	if (count_written(fates, changes, openness_of) > 0)
		error_add_hint(err,
			       "or end the program that has the database open, and commit again");
	if (count_written(fates, changes, unmarkable_conflict_of) == 0)
		advise_on_conflict(err, "mark both:  ", changes, request, "markers");
	advise_on_git(fates, changes, request, err);
	return -1;
}

int refusal_for_sensitive(const uint8_t *fates, const struct changes *changes,
			  const struct commit_request *request, struct error *err)
{
	if (request->allow_sensitive ||
	    refuse_any(fates, changes, sensitivity_of, "sensitive change", err) == 0)
		return 0;
	advice_add_hint(err, "look:        ", "diff", changes->session->name, request->paths);
	advise_on_sensitive(err, "leave them:  ", changes, request, "--skip-sensitive");
	advise_on_sensitive(err, "let them run:", changes, request, "--allow-sensitive");
	return -1;
}

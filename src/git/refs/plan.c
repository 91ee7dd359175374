#include "git/refs/plan.h"

#include <string.h>

struct ref_planner ref_planner_begin(const struct git_state *state, const struct git_moves *moves)
{
	struct ref_planner planner = {.state = state};

	ARRAY_EACH(move, moves)
		if (!move->new &&text_equal(git_state_ref(state, move->name), move->old))
			strings_add(&planner.deleted, move->name);
	strings_sort(&planner.deleted);
	return planner;
}

void ref_planner_cleanup(struct ref_planner *planner)
{
	strings_cleanup(&planner->deleted);
}

/* refs/heads/a and refs/heads/a/b cannot both exist. */
static bool has_clash(const struct ref_planner *planner, const char *name)
{
	const struct git_state *state = planner->state;
	AUTO(mem) char *prefix = text_format("%s/", name);

	for (size_t i = git_state_rank(state, prefix);
	     i < state->refs.count && text_after(state->refs.items[i].name, prefix); i++)
		if (!strings_search(&planner->deleted, state->refs.items[i].name))
			return true;
	for (const char *slash = name; (slash = strchr(slash + 1, '/'));) {
		AUTO(mem) char *above = text_copy_n(name, (size_t)(slash - name));

		if (git_state_ref(state, above) && !strings_search(&planner->deleted, above))
			return true;
	}
	return false;
}

bool ref_move_is_made(const struct git_move *move, const struct git_state *state)
{
	if (!git_move_is_stash(move))
		return text_equal(git_state_ref(state, move->name), move->new);
	if (move->new)
		return git_state_find_stash(state, move->new) >= 0;
	return git_state_find_stash(state, move->old) < 0;
}

enum ref_verdict ref_planner_judge(const struct ref_planner *planner, const struct git_move *move)
{
	const struct git_state *state = planner->state;

	if (ref_move_is_made(move, state))
		return REF_IS_MADE;
	if (git_move_is_stash(move))
		return REF_FITS;
	if (text_equal(git_state_ref(state, move->name), move->old) &&
	    (move->old || !has_clash(planner, move->name)))
		return git_state_is_busy_elsewhere(state, move->name) ? REF_IS_BUSY : REF_FITS;
	/* A remote-tracking ref only mirrors the remote; the next fetch sets it right. */
	if (text_after(move->name, "refs/remotes/") || git_move_is_note(move))
		return REF_YIELDS;
	return REF_WAS_MOVED;
}

char *ref_name_aside(const struct git_state *state, const char *session, const char *name,
		     const char *id)
{
	const struct ref_planner planner = {.state = state};
	const char *brief = git_brief_name(name);
	const char *top = git_state_ref(state, "refs/ephemeral") ? "ephemeral-saved" : "ephemeral";

	if (text_after(brief, "refs/"))
		brief += strlen("refs/");

	char *aside = text_format("refs/%s/%s/%s", top, session, brief);

	for (unsigned number = 2; number <= state->refs.count + 1; number++) {
		const char *value = git_state_ref(state, aside);

		if (value ? text_equal(value, id) : !has_clash(&planner, aside))
			break;
		free(aside);
		aside = text_format("refs/%s/%s-%u/%s", top, session, number, brief);
	}
	return aside;
}

void ref_find_moves(struct git_moves *moves, const struct git_state *before,
		    const struct git_state *after)
{
	ARRAY_EACH(ref, &before->refs)
		if (!git_state_ref(after, ref->name))
			git_moves_add(moves, ref->name, ref->value, NULL, NULL);
	ARRAY_EACH(ref, &after->refs) {
		const char *old = git_state_ref(before, ref->name);

		if (!text_equal(old, ref->value))
			git_moves_add(moves, ref->name, old, ref->value, NULL);
	}
	ARRAY_EACH(entry, &before->stash)
		if (git_state_find_stash(after, entry->value) < 0)
			git_moves_add(moves, STASH_REF, entry->value, NULL, entry->name);
	for (size_t i = after->stash.count; i-- > 0;) {
		const struct git_ref *entry = &after->stash.items[i];

		if (git_state_find_stash(before, entry->value) < 0)
			git_moves_add(moves, STASH_REF, NULL, entry->value, entry->name);
	}
}

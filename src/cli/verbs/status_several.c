/* ephemeral status A B... */
#include "base/failure.h"
#include "cli/path_arguments.h"
#include "cli/pick_state.h"
#include "cli/ui/check.h"
#include "cli/ui/scan.h"
#include "cli/verbs/verbs.h"
#include "review/json/lineup_json.h"
#include "review/lineup/lineup_text.h"

struct named_state {
	struct session session;
	struct changes changes;
	struct selection selection;
};

struct named_states {
	struct named_state *items; /* never moved, since their parts point to each other */
	size_t count;
};

static void named_states_cleanup(struct named_states *states)
{
	ARRAY_EACH(state, states) {
		selection_cleanup(&state->selection);
		changes_cleanup(&state->changes);
		session_cleanup(&state->session);
	}
	free(states->items);
}

static int open_states(struct named_states *states, struct store *store, struct settings *settings,
		       struct error *err)
{
	enum purpose purpose = settings->check ? FOR_REVIEWING : FOR_LOOKING;

	states->items = mem_zeroed(settings->operands.count, sizeof(*states->items));
	ARRAY_EACH(word, &settings->operands) {
		struct session *session = &states->items[states->count++].session;

		*session = SESSION_INIT;
		if (pick_state(session, store, settings, *word, purpose, err) < 0 ||
		    (settings->check && check_is_possible(session, err) < 0))
			return -1;
		for (size_t earlier = 0; earlier + 1 < states->count; earlier++)
			if (pick_check_comparable(&states->items[earlier].session, session, err) <
			    0)
				return -1;
	}
	return 0;
}

/* It is enough that one of them changed a path. */
static int select_paths(struct named_states *states, const struct settings *settings,
			struct error *err)
{
	AUTO(mem) bool *is_changed = mem_zeroed(settings->rest.count + 1, sizeof(bool));

	ARRAY_EACH(state, states) {
		state->selection = selection_new(&state->changes, settings->rest.count == 0);
		for (size_t i = 0; i < settings->rest.count; i++) {
			AUTO(strings) struct strings paths = {0};
			struct settings one = *settings;
			struct error unchanged;

			one.rest = (struct strings){.items = &settings->rest.items[i], .count = 1};
			path_arguments_find(&one, &state->changes, &paths);
			if (selection_show_paths(&state->selection, &paths, &unchanged) == 0)
				is_changed[i] = true;
		}
	}
	for (size_t i = 0; i < settings->rest.count; i++)
		if (!is_changed[i])
			return error_set(err, "none of the sessions changed %s",
					 settings->rest.items[i]);
	return 0;
}

int cli_status_of_several(struct settings *settings, const struct summary_style *style,
			  struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(named_states) struct named_states states = {0};
	AUTO(lineup) struct lineup lineup = {0};

	if (open_states(&states, &store, settings, err) < 0)
		return -1;
	ARRAY_EACH(state, &states)
		if (scan_changes(&state->changes, &state->session, err) < 0)
			return -1;
	if (select_paths(&states, settings, err) < 0)
		return -1;
	ARRAY_EACH(state, &states)
		lineup_add(&lineup, &state->selection);
	lineup_compare(&lineup);
	if (failure_check(err) < 0)
		return -1;
	for (size_t i = 0; settings->check && i < lineup.count; i++) {
		int status =
			check_run(&lineup.items[i].check, settings, &states.items[i].session, err);

		if (status != 0)
			return status;
	}
	if (settings->json)
		lineup_json_print(&lineup, settings->check, stdout);
	else
		lineup_print(&lineup, style, stdout);
	return 0;
}

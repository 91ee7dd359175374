#include "cli/ui/left_behind.h"

#include <unistd.h>

#include "base/advice.h"
#include "base/path.h"
#include "changes/units/file_units.h"
#include "changes/units/unit_kinds.h"
#include "cli/ui/say.h"

enum {
	NAMED_AT_MOST = 10
};

/* A name beside path that nothing has; or one in $HOME, where nothing can be made there. */
static char *free_name(const struct session *session, const char *path)
{
	AUTO(mem) char *parent = path_parent(path);
	const char *dir = access(parent, W_OK | X_OK) == 0 ? parent : session->layout.home;
	char *name = text_format("%s/%s.%s", dir, path_name(path), session->name);
	struct entry entry;

	for (unsigned number = 2; fs_stat(AT_FDCWD, name, &entry) == 0 && entry.mode; number++) {
		free(name);
		name = text_format("%s/%s.%s-%u", dir, path_name(path), session->name, number);
	}
	return name;
}

static void say_copy(const struct session *session, int layer, const char *path, const char *target)
{
	AUTO(mem) char *source = session_upper_path(session, (size_t)layer, path);
	AUTO(bytes) struct bytes command = {0};

	bytes_add_text(&command, "cp -a");
	advice_add_word(&command, source);
	advice_add_word(&command, target);
	say_more("copy it out: %s", command.data);
}

static bool has_own_files(const struct changes *changes, const struct change *first)
{
	for (const struct change *part = first; part; part = file_unit_next(changes, part))
		if (part->upper.mode)
			return true;
	return false;
}

/* Of a directory, the layer has only the files that the session wrote to. */
static void say_how_to_have(const struct changes *changes, const struct change *first)
{
	const struct session *session = changes->session;
	const struct unit_kind *kind = unit_kind_at(first->unit_kind);
	AUTO(mem) char *path = file_unit_path(first);
	AUTO(mem) char *target = free_name(session, path);
	AUTO(strings) struct strings own = {0};

	if (first->hold == HOLD_PLACE_TAKEN || first->hold == HOLD_IGNORED_DIRECTORY) {
		if (has_own_files(changes, first))
			say_copy(session, first->layer, path, target);
		return;
	}
	file_unit_list_own(changes, first, &own);
	if (!strings_contain(&own, path)) {
		say_advice("to get at the session's, open a shell:", "resume", session->name,
			   "-- sh");
		return;
	}
	ARRAY_EACH(member, &own) {
		AUTO(mem) char *copy = text_format("%s%s", target, *member + first->unit_length);

		if (!unit_is_derived((struct unit_place){kind, first->unit_length}, *member))
			say_copy(session, first->layer, *member, copy);
	}
}

static bool is_asked_for(const struct selection *selection, const struct change *first)
{
	for (const struct change *part = first; part;
	     part = file_unit_next(selection->changes, part))
		if (selection_has(selection, part))
			return true;
	return false;
}

void left_say(const struct commit_plan *plan)
{
	const struct changes *changes = plan->selection->changes;
	size_t count = 0;

	ARRAY_EACH(first, changes) {
		if (!file_unit_starts_at(changes, first) ||
		    commit_plan_fate(plan, first) != FATE_LEAVE)
			continue;
		if (!is_asked_for(plan->selection, first) || count++ >= NAMED_AT_MOST)
			continue;

		AUTO(mem) char *path = file_unit_path(first);
		AUTO(mem) char *why = first->hold ? file_unit_explain(changes, first) : NULL;

		if (!why) {
			say("all of %s stays in the session: its files only go together",
			    changes_name_of(changes, path));
			continue;
		}
		say("%s", why);
		if (first->unit_kind && unit_kind_at(first->unit_kind)->is_store)
			say_more("what the session committed or added there is not on the host");
		else if (first->hold == HOLD_IGNORED_DIRECTORY)
			say_more(
				"build or install again; what the session wrote there stays in it");
		else if (first->hold == HOLD_OPEN)
			say_more("if the session's is wanted, end that program and commit again");
		say_how_to_have(changes, first);
	}
	if (count > NAMED_AT_MOST)
		say_advice("and more like these:", "status", changes->session->name, "--all");
}

void left_say_renames(const struct commit_plan *plan)
{
	const struct changes *changes = plan->selection->changes;
	size_t count = 0;

	ARRAY_EACH(change, changes) {
		enum fate fate = commit_plan_fate(plan, change);
		bool is_plain = !change->conflict && !change->hold && !change->sensitive &&
				!change->unit_length && change->git == GIT_NONE;
		bool is_file = !S_ISDIR(change->host.mode) && !S_ISDIR(change->upper.mode);
		bool came_along = fate == FATE_WRITE && !selection_has(plan->selection, change);
		bool was_spared = fate != FATE_WRITE && selection_has(plan->selection, change) &&
				  is_plain && !change->upper.mode;

		if (!is_file || (!came_along && !was_spared) || count++ >= NAMED_AT_MOST)
			continue;
		say_more(came_along ? "%s went with it, as the other half of a rename"
				    : "%s is not deleted, since its new name was not written",
			 changes_name(changes, change));
	}
	if (count > NAMED_AT_MOST)
		say_more("and likewise %zu more", count - NAMED_AT_MOST);
}

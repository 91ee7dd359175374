#include "session/store_walk.h"

#include "base/failure.h"

struct store_walk store_walk_begin(const struct store *store)
{
	struct store_walk walk = {.session = SESSION_INIT, .store = store};
	struct error err;

	if (store_list(store, &walk.names, &err) < 0)
		failure_note(&err);
	return walk;
}

bool store_walk_next(struct store_walk *walk)
{
	while (walk->next < walk->names.count) {
		const char *name = walk->names.items[walk->next++];
		struct error err;

		session_cleanup(&walk->session);
		if (session_open(&walk->session, walk->store, name, &err) == 0 &&
		    session_load(&walk->session, &err) == 0)
			return true;
		failure_note_fault(&err);
	}
	return false;
}

void store_walk_cleanup(struct store_walk *walk)
{
	session_cleanup(&walk->session);
	strings_cleanup(&walk->names);
}

#include "cli/pick_state.h"

#include <string.h>

#include "config/values.h"
#include "run/lifecycle.h"

int state_name_parse(struct state_name *name, const char *word, struct error *err)
{
	const char *at = word ? strchr(word, '@') : NULL;

	*name = (struct state_name){.has_number = at != NULL};
	if (!at) {
		name->session = text_copy_optional(word);
		return 0;
	}
	if (!at[1] || at[1 + strspn(at + 1, "0123456789")])
		return error_set(err, "'%s' is no checkpoint: a number follows the @, as in @3",
				 word);
	if (!value_count(at + 1, &name->number))
		return error_set(err, "there is no checkpoint %s", at);
	if (at > word)
		name->session = text_copy_n(word, (size_t)(at - word));
	return 0;
}

void state_name_cleanup(struct state_name *name)
{
	free(name->session);
}

int pick_named(struct session *session, struct store *store, struct settings *settings,
	       const struct state_name *name, struct error *err)
{
	AUTO(mem) char *whole = NULL;

	if (pick_open_store(store, settings, err) < 0 ||
	    pick_name(store, settings, name->session, FOR_READING, &whole, err) < 0 ||
	    session_open(session, store, whole, err) < 0)
		return -1;
	return lifecycle_load_even_if_full(session, err);
}

int pick_state(struct session *session, struct store *store, struct settings *settings,
	       const char *word, enum purpose purpose, struct error *err)
{
	AUTO(state_name) struct state_name name = {0};
	AUTO(session) struct session lasting = SESSION_INIT;

	if (state_name_parse(&name, word, err) < 0)
		return -1;
	if (!name.has_number)
		return pick_word(session, store, settings, word, purpose, err);
	if (pick_named(&lasting, store, settings, &name, err) < 0)
		return -1;
	return open_checkpoint(session, &lasting, name.number, NULL, OPENED_WHOLE, err);
}

int pick_check_comparable(const struct session *first, const struct session *second,
			  struct error *err)
{
	if (!text_equal(first->layout.workspace, second->layout.workspace))
		return error_set(err, "sessions %s and %s are of different workspaces: %s and %s",
				 first->name, second->name, first->layout.workspace,
				 second->layout.workspace);
	if (text_equal(first->name, second->name) &&
	    text_equal(first->checkpoint, second->checkpoint))
		return error_set(err, "%s%s is named twice", first->name,
				 first->checkpoint ? first->checkpoint : "");
	return 0;
}

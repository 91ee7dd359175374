#include "session/conversations.h"

#include "session/table.h"

#define KIND "conversations"

int conversations_load(struct conversations *conversations, const struct session *session,
		       struct error *err)
{
	AUTO(table) struct table table = {0};
	int found = table_load(&table, session_lasting(session), KIND, KIND, err);

	if (found <= 0)
		return found;
	conversations->task = table_optional_text(&table);
	table_paths(&table, &conversations->trusted);
	table_paths(&table, &conversations->granted);
	while (table_has_more(&table) && !table.unsound) {
		const char *agent = table_text(&table);
		const char *id = table_text(&table);
		const char *path = table_path(&table);

		conversations_set(conversations, agent, id, path, table_path(&table));
	}
	return table.unsound ? session_damaged(session, KIND, err) : 0;
}

int conversations_save(const struct conversations *conversations, const struct session *session,
		       struct error *err)
{
	AUTO(bytes) struct bytes out = {0};

	table_begin(&out, KIND);
	table_put_text(&out, conversations->task);
	table_put_strings(&out, &conversations->trusted);
	table_put_strings(&out, &conversations->granted);
	ARRAY_EACH(conversation, conversations) {
		table_put_text(&out, conversation->agent);
		table_put_text(&out, conversation->id);
		table_put_text(&out, conversation->path);
		table_put_text(&out, conversation->cwd);
	}
	return table_save(session_lasting(session), KIND, &out, err);
}

struct conversation *conversations_find(const struct conversations *conversations,
					const char *agent)
{
	ARRAY_EACH(conversation, conversations)
		if (text_equal(conversation->agent, agent))
			return conversation;
	return NULL;
}

static void conversation_cleanup(struct conversation *conversation)
{
	free(conversation->agent);
	free(conversation->id);
	free(conversation->path);
	free(conversation->cwd);
}

void conversations_set(struct conversations *conversations, const char *agent, const char *id,
		       const char *path, const char *cwd)
{
	struct conversation latest = {text_copy(agent), text_copy(id), text_copy(path),
				      text_copy(cwd)};
	struct conversation *place = conversations_find(conversations, agent);

	if (place)
		conversation_cleanup(place);
	else
		place = ARRAY_PUSH(conversations);
	*place = latest;
}

void conversations_cleanup(struct conversations *conversations)
{
	ARRAY_EACH(conversation, conversations)
		conversation_cleanup(conversation);
	free(conversations->items);
	free(conversations->task);
	strings_cleanup(&conversations->trusted);
	strings_cleanup(&conversations->granted);
	*conversations = (struct conversations){0};
}
